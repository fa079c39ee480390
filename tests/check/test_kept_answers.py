"""Checks and reviews share their answers, so that nothing is paid for twice."""

from copy import copy
from functools import partial

import pytest

from tests.check.running import FILLER, MEAN, check, gating, outcomes
from tests.support.reviewer import review

pytestmark = pytest.mark.slow


def test_a_repeated_check_and_a_later_review_take_the_kept_answer_and_the_ledger_gets_its_line(reviewed):
    project = reviewed
    project.edit("app/other.py", "1", "1 / 0  # BUG")
    first = check(project, code=1)
    project.model.answer = partial(review, find=lambda unit: [])
    project.commit()

    again = check(project, code=1)
    assert (again["findings"], outcomes(again)) == (first["findings"], {"app/other.py": "kept"})
    assert project.ask("usage")["callsNotInLedger"] == 1
    assert "wait for the ledger (of checks" in project.quality("usage").out

    project.git("switch", "-q", "main")
    project.git("merge", "--squash", "topic")
    assert project.ask("estimate")["units"]["kept"] == 1
    project.review()
    assert len(project.model.calls) == 1
    assert set(project.states().values()) == {"fresh"}
    assert first["findings"]["new"][0]["fingerprint"] in [one["fingerprint"] for one in project.findings()]
    assert first["ledger"][0] in project.ledger()


def test_a_check_takes_what_a_review_on_this_machine_paid_for(project):
    project.write({"app/steps.py": FILLER + MEAN})
    project.commit()
    project.edit("app/steps.py", "value + 3", "value / 0  # BUG")
    project.review()

    result = check(project, code=1)

    assert len(project.model.calls) == 1
    assert gating(result) == [("app/steps.py", 14)]  # that reviewer could not say that the other one is old
    [note] = result["notes"]
    assert "whether the change caused 1 finding" in note and "--force" in note


def test_the_working_trees_of_a_clone_share_their_answers_and_lose_no_ledger_line(reviewed):
    project = reviewed
    linked = copy(project)
    linked.root = project.folder / "linked"
    project.edit("app/other.py", "1", "1 / 0  # BUG")
    project.commit()
    in_main = check(project, code=1)
    project.git("worktree", "add", "-qb", "more", linked.root)
    linked.write({"app/more.py": "SHARE = 2 / 0  # BUG\n"})
    linked.commit()
    in_linked = check(linked, code=1)
    assert outcomes(in_linked) == {"app/more.py": "reviewed", "app/other.py": "kept"}

    project.git("worktree", "remove", linked.root)
    project.git("merge", "-q", "more")
    assert project.ask("usage")["callsNotInLedger"] == 2
    project.review()

    assert len(project.model.calls) == 2 and len(project.findings()) == 3
    assert [project.ledger().count(line) for line in in_main["ledger"] + in_linked["ledger"]] == [1, 1]
    assert project.ask("usage")["callsNotInLedger"] == 0


def test_force_asks_again(unreviewed):
    unreviewed.write({"app/good.py": "A = 1\n"})
    check(unreviewed)
    check(unreviewed, "--force")
    assert len(unreviewed.model.calls) == 2


def test_a_kept_answer_loses_no_finding_that_the_standing_review_has_gained(project):
    project.write({"app/steps.py": FILLER + MEAN})
    project.commit()
    project.model.answer = partial(review, find=lambda unit: [])
    project.edit("app/steps.py", "value + 3", "value - 3")
    check(project)
    project.git("stash")
    project.model.answer = review
    project.review()
    project.commit()
    project.git("stash", "pop")

    assert len(check(project)["findings"]["persisting"]) == 1
    project.review()
    assert (len(project.findings()), len(project.model.calls)) == (1, 2)


def test_the_next_check_knows_the_findings_of_the_last(unreviewed):
    project = unreviewed
    project.write({"app/mean.py": MEAN})
    [first] = check(project, code=1)["findings"]["new"]

    project.model.answer = partial(review, find=lambda unit: [])  # silence ends no finding on an unchanged line
    project.write({"app/mean.py": "import os\n\n\n" + MEAN})
    [second] = check(project, code=1)["findings"]["new"]
    assert (second["fingerprint"], second["line"]) == (first["fingerprint"], 5)

    project.edit("app/mean.py", "len(items)  # BUG", "max(1, len(items))")
    [gone] = check(project)["findings"]["goneSinceLastCheck"]
    assert gone["fingerprint"] == first["fingerprint"]


def test_a_formatter_run_after_a_check_makes_no_call_and_keeps_its_findings(unreviewed, model):
    unreviewed.write({"app/other.py": "LIMIT = max( 1,2 )\n" + MEAN})
    [before] = check(unreviewed, code=1)["findings"]["new"]
    unreviewed.write({"app/other.py": "LIMIT = max(1, 2)\n\n\n" + MEAN})
    result = check(unreviewed, code=1)
    assert gating(result) == [("app/other.py", 5)] and len(model.calls) == 1
    assert result["findings"]["new"][0]["fingerprint"] == before["fingerprint"]
    unreviewed.edit("app/other.py", "max", "min")
    assert outcomes(check(unreviewed, code=1)) == {"app/other.py": "reviewed"}
