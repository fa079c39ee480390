"""A check that leaves work undone is no pass."""

import pytest

from tests.check.running import MEAN, check, outcomes
from tests.support.reviewer import review

pytestmark = pytest.mark.slow


def test_with_no_agent_a_change_is_not_checked(unreviewed):
    unreviewed.remove_key()
    unreviewed.write({"app/good.py": "A = 1\n"})
    result = check(unreviewed, "--allow-unreviewed", code=3)
    assert (result["verdict"], outcomes(result)) == ("not-checked", {"app/good.py": "not-checked"})


def test_a_model_and_a_cost_cap_for_an_agent_that_is_not_there_are_no_error(unreviewed):
    unreviewed.remove_key()
    del unreviewed.env["QUALITY_AGENT"]
    unreviewed.write({"app/good.py": "A = 1\n"})
    assert check(unreviewed, "--max-cost", 1, "--thinking", "low", code=3)["verdict"] == "not-checked"


def test_nothing_more_is_sent_once_git_has_checked_out_another_commit(unreviewed):
    project = unreviewed
    project.write({"a/one.py": "A = 1\n", "b/two.py": "B = 1\n"})
    project.commit()
    project.git("switch", "-qc", "other", "main")
    project.write({"a/one.py": "PRIVATE = 1\n", "b/two.py": "PRIVATE = 2\n"})
    project.commit()
    project.git("switch", "-q", "topic")

    def switch_meanwhile(call):
        project.git("switch", "-q", "other")
        return review(call)

    project.model.answer = switch_meanwhile
    assert "another commit" in str(check(project, "--jobs", 1, code=3)["files"])
    assert len(project.model.calls) == 1


def test_a_cap_that_leaves_a_file_unread_is_no_pass(unreviewed):
    unreviewed.write({"app/good.py": "A = 1\n"})
    [failure] = check(unreviewed, "--max-tokens", 10, code=3)["failures"]
    assert "The token cap of 10 leaves no room" in failure["message"]


def test_source_that_cannot_be_read_fails_unless_that_is_allowed(unreviewed):
    unreviewed.write({"app/odd.py": b"A = 1\0\n"})
    assert "is binary" in check(unreviewed, code=1)["failures"][0]["message"]
    assert outcomes(check(unreviewed, "--allow-unreviewed")) == {"app/odd.py": "not-checked"}


def test_a_file_that_is_edited_during_its_call_is_not_checked(unreviewed):
    def edit_meanwhile(call):
        unreviewed.write({"app/good.py": MEAN})
        return review(call)

    unreviewed.model.answer = edit_meanwhile
    unreviewed.write({"app/good.py": "A = 1\n"})
    assert "edited while" in check(unreviewed, code=3)["failures"][0]["message"]
