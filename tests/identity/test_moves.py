"""A finding follows its function to another file, with its id and its triage."""

import textwrap

import pytest

from tests.identity.scripted import (
    Defect,
    commit_and_diff,
    counting,
    dismiss,
    id_of,
    ids_in,
    line_of,
    listed,
    padding,
    review,
)

pytestmark = pytest.mark.slow

FUNCTION = """\
def restore(path, owner):
    audit.record('restore', owner)
    handle = open(path, 'rb')
    settings = pickle.load(handle)
    settings.owner = owner
    return settings
"""
PICKLE = Defect("pickle.load(handle)", "Untrusted data is unpickled", "critical")
LEAK = Defect("open(path, 'rb')", "A handle is never closed")
REVIEWS = {
    "none": [],
    "source": [["old/source.py"]],
    "target": [["new/target.py"]],
    "both": [[]],
    "source then target": [["old/source.py"], ["new/target.py"]],
    "target then source": [["new/target.py"], ["old/source.py"]],
}


def reviewed(project, level="file"):
    """Commits a function with a waived and an open finding. Returns their ids by title."""
    project.write({"old/source.py": padding(8) + FUNCTION, "new/target.py": padding(5, "stage")})
    review(project, "--level", level, reports=[PICKLE, LEAK])
    ids = {PICKLE.title: dismiss(project, PICKLE), LEAK.title: id_of(project, LEAK)}
    project.commit()
    return ids


def move(project, text=FUNCTION):
    project.edit("old/source.py", FUNCTION, "")
    project.write({"new/target.py": project.read("new/target.py") + text})


def assert_both_are_in(project, path, ids):
    expected = [
        (ids[PICKLE.title], "waived", path, line_of(project, path, "pickle.load(")),
        (ids[LEAK.title], "open", path, line_of(project, path, "open(")),
    ]
    findings = project.findings("--all")
    assert [(one["fingerprint"], one["state"], one["path"], one["line"]) for one in findings] == expected
    assert counting(project) == [ids[LEAK.title]]


@pytest.mark.parametrize("level", ["file", "function"])
@pytest.mark.parametrize("reviews", REVIEWS)
def test_findings_follow_a_moved_function_whatever_is_reviewed(project, reviews, level):
    ids = reviewed(project, level)
    move(project)
    for paths in REVIEWS[reviews]:
        review(project, "--level", level, *paths)
        assert_both_are_in(project, "new/target.py", ids)
    project.ask("prune", "--yes")
    assert_both_are_in(project, "new/target.py", ids)
    change = commit_and_diff(project)
    assert (ids_in(change, "new"), ids_in(change, "resolved")) == ([], [])
    assert_both_are_in(project.clone("--depth", "1"), "new/target.py", ids)


@pytest.mark.parametrize("level", ["file", "function"])
def test_a_move_passes_the_gate_when_the_reviewer_reports_the_findings_again(project, level):
    ids = reviewed(project, level)
    move(project)
    review(project, "--level", level, reports=[PICKLE, LEAK])
    change = commit_and_diff(project)
    assert (ids_in(change, "new"), ids_in(change, "resolved")) == ([], [])
    assert_both_are_in(project, "new/target.py", ids)
    flags = ["--allow-unreviewed"] if level == "function" else []  # the gate asks for reviews of files
    assert project.quality("diff", "--last", 1, "--no-agent", "--no-write", "--fail-on-regression", *flags).code == 0


@pytest.mark.parametrize("level", ["file", "function"])
@pytest.mark.parametrize(
    "text",
    [
        FUNCTION.replace("def restore", "def load_settings"),
        FUNCTION.replace("'", '"'),
        FUNCTION.replace("pickle.load(handle)", "pickle.load(handle, fix_imports=False)"),
        "class Store:\n" + textwrap.indent(FUNCTION.replace("(path, owner)", "(self, path, owner)"), "    "),
    ],
    ids=["renamed", "formatted", "edited", "made a method"],
)
def test_findings_follow_a_function_that_changes_as_it_moves(project, text, level):
    ids = reviewed(project, level)
    move(project, text)
    assert_both_are_in(project, "new/target.py", ids)
    review(project, "--level", level)
    assert_both_are_in(project, "new/target.py", ids)


@pytest.mark.parametrize("level", ["file", "function"])
@pytest.mark.parametrize("source", ["stays", "is deleted"])
def test_findings_follow_a_function_into_a_new_file(project, source, level):
    ids = reviewed(project, level)
    project.edit("old/source.py", FUNCTION, "")
    if source == "is deleted":
        (project.root / "old/source.py").unlink()
    project.write({"store.py": padding(12, "phase") + FUNCTION})
    assert_both_are_in(project, "store.py", ids)
    project.ask("prune", "--yes")
    assert_both_are_in(project, "store.py", ids)
    review(project, "--level", level)
    project.ask("prune", "--yes")
    assert_both_are_in(project, "store.py", ids)


@pytest.mark.parametrize("level", ["file", "function"])
def test_findings_follow_a_function_there_and_back(project, level):
    ids = reviewed(project, level)
    move(project)
    review(project, "--level", level)
    assert_both_are_in(project, "new/target.py", ids)
    project.edit("new/target.py", FUNCTION, "")
    project.write({"old/source.py": FUNCTION + "\n\n" + padding(8)})
    assert_both_are_in(project, "old/source.py", ids)
    review(project, "--level", level)
    assert_both_are_in(project, "old/source.py", ids)


def test_a_module_finding_follows_a_moved_function(project):
    ids = reviewed(project, "module")
    move(project)
    assert_both_are_in(project, "new/target.py", ids)
    review(project, "--level", "module")
    assert_both_are_in(project, "new/target.py", ids)


def test_a_moved_finding_that_is_withdrawn_does_not_come_back_from_its_old_file(project):
    ids = reviewed(project)
    move(project)
    review(project, "new/target.py", withdraws=[LEAK])
    assert counting(project) == []
    review(project)
    assert [finding["fingerprint"] for finding in project.findings("--all")] == [ids[PICKLE.title]]


@pytest.mark.parametrize("level", ["file", "function"])
def test_a_copy_of_a_function_does_not_get_its_waiver(project, level):
    ids = reviewed(project, level)
    project.write({"new/target.py": project.read("new/target.py") + FUNCTION})
    review(project, "--level", level, reports=[PICKLE])
    findings = [finding for finding in project.findings("--all") if finding["title"] == PICKLE.title]
    states = {finding["path"]: finding["state"] for finding in findings}
    assert states == {"old/source.py": "waived", "new/target.py": "open"}
    assert id_of(project, LEAK) == ids[LEAK.title]


def test_the_waiver_of_a_deleted_function_does_not_pass_to_the_same_line_elsewhere(project):
    reviewed(project)
    move(project, "def receive(request):\n    handle = request.stream\n    return pickle.load(handle)\n")
    review(project, reports=[PICKLE])
    [finding] = project.findings()
    assert (finding["title"], finding["path"]) == (PICKLE.title, "new/target.py")
    assert listed(project, PICKLE)["state"] == "open"
