"""Comparing with a baseline that is newer, and unpinning."""

import pytest

PIN = ".quality/reports/baseline.code.json"


@pytest.fixture
def runs(project):
    """The second fixes one defect, and finds one in a file that the first did not have."""
    project.write({"a.py": "x = 1  # BUG\n"})
    older = project.review()["runId"]
    project.write({"a.py": "x = 1\n", "b.py": "y = 2  # BUG(low)\n"})
    return older, project.review()["runId"]


def test_a_comparison_goes_from_the_older_run_to_the_newer(project, runs):
    older, newer = runs
    forward = project.ask("runs", "compare", newer, "--baseline", older)
    backward = project.ask("runs", "compare", older, "--baseline", newer)
    assert (forward["baselineIsNewer"], backward["baselineIsNewer"]) == (False, True)
    assert [[finding["path"] for finding in backward[name]] for name in ("new", "resolved")] == [["b.py"], ["a.py"]]
    for name in ("new", "resolved", "grades"):
        assert backward[name] == forward[name]
    assert (backward["onlyInBaseline"], backward["onlyInRun"]) == (1, 0)

    printed = project.quality("runs", "compare", older, "--baseline", newer).out
    assert f"against the baseline {newer}" in printed and "The baseline is newer than this run." in printed
    assert "only in the baseline; their findings count as new" in printed
    assert "newer" not in project.quality("runs", "compare", newer, "--baseline", older).out


def test_unpin_removes_the_baseline_of_one_kind(project, runs):
    project.ask("runs", "pin")
    assert project.ask("runs", "unpin", "--kind", "security", code=2)["error"]["code"] == "no-baseline"
    assert project.ask("runs", "unpin") == {"unpinned": "code"}
    assert project.ask("runs", "compare", code=2)["error"]["code"] == "no-baseline"


def test_a_baseline_of_a_newer_version_is_not_overwritten_but_can_be_unpinned(project, runs):
    project.write({PIN: '{"schemaVersion": 99}'})
    assert "`quality runs unpin --kind code`" in project.ask("runs", "pin", code=2)["error"]["nextStep"]
    project.ask("runs", "unpin")
    project.ask("runs", "pin")
