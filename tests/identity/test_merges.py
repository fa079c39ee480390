"""Mending a sidecar after a merge, rebase or cherry-pick costs the change, and loses no finding."""

import pytest

from tests.identity.scripted import Defect, counting_titles, line_of, listed, padding, review

pytestmark = pytest.mark.slow

TOP = Defect("top(value)", "Wrong at the top")
BOTTOM = Defect("bottom(value)", "Wrong at the bottom")
BOTH = sorted([TOP.title, BOTTOM.title])


@pytest.fixture
def project(project):
    project.write({"calc.py": padding(80), ".gitignore": ".quality/runs/\n"})
    project.commit()
    return project


def commit_edit(project, step, code, reports=()):
    project.edit("calc.py", f"return value * {step}\n", f"log()\n    return {code}\n")
    review(project, reports=reports)
    project.commit()


def diverge(project):
    """Leaves `main` and the checked-out `topic` with an edit and a finding each, at opposite ends of the file."""
    project.git("branch", "topic")
    commit_edit(project, 1, TOP.code, [TOP])
    project.git("switch", "-q", "topic")
    commit_edit(project, 78, BOTTOM.code, [BOTTOM])


def run_into_conflict(project, *command):
    project.git("-c", "core.editor=:", *command, check=False)
    [sidecar] = project.sidecar_files()
    assert "<<<<<<<" in sidecar.read_text()
    return sidecar


def assert_mended_by_the_change(project):
    review(project)
    [call] = project.model.calls
    assert "step_40" not in call.prompt
    assert project.states()["calc.py"] == "fresh"
    assert counting_titles(project) == BOTH
    assert listed(project, BOTTOM)["line"] == line_of(project, "calc.py", BOTTOM.code)


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize("taken", [None, "--ours", "--theirs"])
def test_the_review_after_a_conflict_is_of_the_change(project, command, taken):
    review(project)
    project.commit()
    diverge(project)
    sidecar = run_into_conflict(project, command, "main")
    if taken:
        project.git("checkout", taken, sidecar)
        project.git("add", "-A")
        project.git("-c", "core.editor=:", command, "--continue")
    assert_mended_by_the_change(project)


@pytest.mark.parametrize("taken", [None, "--ours"])
def test_so_it_is_in_a_clone_after_both_sides_added_the_sidecar(project, taken):
    diverge(project)
    sidecar = run_into_conflict(project, "merge", "main")
    if taken:
        project.git("checkout", taken, sidecar)
    project.commit()
    assert_mended_by_the_change(project.clone())


def test_the_side_that_is_nearer_is_built_on(project):
    project.git("branch", "topic")
    project.write({"calc.py": padding(80) + padding(60, "more")})
    review(project)
    project.commit()
    project.git("switch", "-q", "topic")
    commit_edit(project, 1, TOP.code)
    run_into_conflict(project, "merge", "main")
    review(project)
    assert "more_30" not in project.model.calls[0].prompt


@pytest.mark.parametrize("taken", [None, "--ours"])
def test_no_call_is_made_if_one_side_covers_the_text(project, taken):
    project.edit("calc.py", "value * 78\n", f"{BOTTOM.code}\n")
    project.commit()
    project.git("branch", "topic")
    commit_edit(project, 1, TOP.code, [TOP])
    project.git("switch", "-q", "topic")
    review(project, reports=[BOTTOM])
    project.commit()
    sidecar = run_into_conflict(project, "merge", "main")
    if taken:
        project.git("checkout", taken, sidecar)
    assert project.ask("estimate", "calc.py")["units"]["carried"] == 1
    review(project)
    assert project.model.calls == []
    assert project.states()["calc.py"] == "fresh"
    assert counting_titles(project) == BOTH
    assert listed(project, BOTTOM)["line"] == line_of(project, "calc.py", BOTTOM.code)


def test_a_rebase_of_three_reviewed_commits_pays_for_no_text_again(project):
    project.edit("calc.py", "value * 1\n", f"{TOP.code}\n")
    review(project)
    project.commit()
    project.git("branch", "topic")
    review(project, "--force", reports=[TOP])
    project.commit()
    project.git("switch", "-q", "topic")
    for step in (76, 77, 78):
        commit_edit(project, step, f"other({step})")
    run_into_conflict(project, "rebase", "main")
    for _ in range(3):
        review(project)
        assert project.model.calls == []
        project.git("add", "-A")
        project.git("-c", "core.editor=:", "rebase", "--continue", check=False)
    assert project.git("branch", "--show-current") == "topic"
    assert project.states()["calc.py"] == "fresh"
    assert counting_titles(project) == [TOP.title]


def test_a_finding_that_was_withdrawn_does_not_come_back_from_history(project):
    commit_edit(project, 1, TOP.code, [TOP])
    review(project, "--force", withdraws=[TOP])
    project.commit()
    commit_edit(project, 78, BOTTOM.code)
    assert counting_titles(project) == []
