"""How a check honours decisions on its findings."""

import pytest

from tests.check.running import MEAN, check

pytestmark = pytest.mark.slow


def dismiss(project, finding):
    _, *arguments = finding["dismiss"].replace('"..."', "intended").split()
    assert project.quality(*arguments).code == 0


def test_a_decision_that_the_change_adds_is_honoured_and_listed(unreviewed):
    unreviewed.write({"app/mean.py": MEAN})
    dismiss(unreviewed, check(unreviewed, code=1)["findings"]["new"][0])
    result = check(unreviewed)
    [decision] = result["decisions"]
    assert "false-positive by Test: intended" in decision["description"]
    assert len(unreviewed.model.calls) == 1


def test_on_the_machine_that_checked_the_short_id_is_enough(unreviewed):
    unreviewed.write({"app/mean.py": MEAN})
    [finding] = check(unreviewed, code=1)["findings"]["new"]
    unreviewed.ask("triage", finding["fingerprint"][7:19], "waived", "--reason", "Later.")
    assert check(unreviewed)["findings"]["new"][0]["state"] == "waived"


def test_the_reason_of_such_a_decision_does_not_reach_the_reviewers_of_other_files(unreviewed):
    unreviewed.write({"app/mean.py": MEAN})
    dismiss(unreviewed, check(unreviewed, code=1)["findings"]["new"][0])
    unreviewed.write({"lib/good.py": "A = 1\n"})
    check(unreviewed)
    assert "intended" not in unreviewed.model.calls[-1].prompt


def test_a_decision_on_the_bases_branch_is_honoured_before_a_rebase(unreviewed):
    project = unreviewed
    project.write({"app/mean.py": MEAN})
    project.commit()
    [finding] = check(project, code=1)["findings"]["new"]
    project.git("switch", "-q", "main")
    dismiss(project, finding)
    project.commit()
    project.git("switch", "-q", "topic")
    assert check(project)["findings"]["new"][0]["state"] == "false-positive"
