"""A refutation holds only while the code that the verifier saw stands."""

import pytest

from tests.identity.scripted import (
    Defect,
    commit_and_diff,
    counting,
    id_of,
    ids_in,
    listed,
    padding,
    report_fails_on_high,
    review,
)

pytestmark = pytest.mark.slow

GUARD = "    if not text.isdigit():\n        raise ValueError(text)\n"
CLEAN = f"def clean(text):\n{GUARD}    return text\n"
CALLER = "def run(text):\n    log(text)\n    return eval(clean(text))\n"
EVAL = Defect("eval(", "Arbitrary code is executed", "critical")
# The guard is always in the last file.
LAYOUTS = {
    "same function": {"app.py": padding(60) + f"def run(text):\n    log(text)\n{GUARD}    return eval(text)\n"},
    "same file": {"app.py": CLEAN + "\n\n" + padding(60) + CALLER},
    "other file": {"app.py": "from checks import clean\n\n\n" + padding(60) + CALLER, "checks.py": CLEAN},
}


def refuted(project, layout, level="file"):
    """Commits a finding that was refuted because of the guard, and returns its id."""
    project.write(LAYOUTS[layout])
    review(project, "--level", level, "--verify", reports=[EVAL], refutes=[EVAL])
    assert "isdigit" in project.model.calls[-1].prompt
    assert counting(project) == []
    project.commit()
    return id_of(project, EVAL)


def remove_guard(project, layout):
    project.edit(list(LAYOUTS[layout])[-1], GUARD, "")


@pytest.mark.parametrize("level", ["file", "function"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_refutation_lapses_when_the_guard_is_removed(project, layout, level):
    fingerprint = refuted(project, layout, level)
    remove_guard(project, layout)
    assert counting(project) == [fingerprint]
    assert report_fails_on_high(project)
    review(project, "--level", level)
    assert counting(project) == [fingerprint]
    project.commit()
    assert counting(project.clone("--depth", "1")) == [fingerprint]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_change_that_removes_the_guard_fails_the_gate(project, layout):
    fingerprint = refuted(project, layout)
    remove_guard(project, layout)
    review(project)
    change = commit_and_diff(project)
    assert change["causes"] == {"worse-finding": 1} and ids_in(change, "persisting") == [fingerprint]


@pytest.mark.parametrize("flags", [["--verify"], ["--force", "--verify"]], ids=" ".join)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_lapsed_refutation_is_verified_again(project, layout, flags):
    fingerprint = refuted(project, layout)
    remove_guard(project, layout)
    review(project, *flags)
    assert (counting(project), listed(project, EVAL).get("verdict")) == ([fingerprint], "upheld")


def test_a_refutation_lapses_when_the_file_of_the_guard_is_deleted(project):
    fingerprint = refuted(project, "other file")
    project.git("rm", "-q", "checks.py")
    assert counting(project) == [fingerprint]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_refutation_stands_when_other_code_changes(project, layout):
    fingerprint = refuted(project, layout)
    project.edit("app.py", "value * 30\n", "value * 30 + 1\n")
    for path in LAYOUTS[layout]:
        project.write({path: "import os\n" + project.read(path)})
    assert counting(project) == []
    review(project)
    assert counting(project) == []
    assert (id_of(project, EVAL), listed(project, EVAL)["verdict"]) == (fingerprint, "refuted")


def test_a_refutation_follows_a_renamed_file_and_still_lapses(project):
    fingerprint = refuted(project, "same function")
    project.git("mv", "app.py", "main.py")
    review(project)
    assert counting(project) == []
    project.edit("main.py", GUARD, "")
    assert counting(project) == [fingerprint]


def test_another_defect_on_a_refuted_line_counts(project):
    refuted(project, "same function")
    other = EVAL.but(title="Leading zeros raise SyntaxError", severity="high")
    review(project, "--force", reports=[other])
    assert counting(project) == [id_of(project, other)]
    assert listed(project, EVAL)["verdict"] == "refuted"


def test_a_refuted_finding_can_be_withdrawn(project):
    fingerprint = refuted(project, "same function")
    review(project, "--force", withdraws=[EVAL])
    assert project.findings("--all") == []
    assert fingerprint not in ids_in(commit_and_diff(project), "persisting")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("        return eval(text)", "        log(text)\n    return eval(text)"),
        ("';' in text", "',' in text"),
        ("return text.isdigit()", "return text.isdigit() or text"),
        ("return text.isdigit()\n", "return text.isdigit()\n    return True\n"),
    ],
    ids=["indentation", "a string", "the end of a line", "a line after the last"],
)
def test_the_smallest_edit_to_what_the_verifier_saw_ends_its_refutation(project, old, new):
    guard = "def is_safe(text):\n    if ';' in text:\n        return False\n    return text.isdigit()\n\n\n"
    project.write({"app.py": guard + "def run(text):\n    if is_safe(text):\n        return eval(text)\n"})
    review(project, "--verify", reports=[EVAL], refutes=[EVAL])
    assert counting(project) == []
    project.edit("app.py", old, new)
    assert counting(project) == [id_of(project, EVAL)]
