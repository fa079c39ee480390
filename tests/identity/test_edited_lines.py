"""A finding whose line is edited counts until a reviewer withdraws it or its definition is deleted."""

import pytest

from tests.identity.prompts import withdrawable_ids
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
    place_of,
    report_fails_on_high,
    review,
    shown_earlier,
)

pytestmark = pytest.mark.slow

FUNCTION = """\
def calculate(name, text):
    started = clock.now()
    audit.record('calculate', started)
    result = eval(name)
    audit.finish(started, result)
    return result
"""
EVAL = Defect("eval(name)", "Arbitrary code is executed", "critical")


def reviewed(project, level="file", functions=2):
    """Commits a file with its review, and returns the id of its one finding."""
    project.write({"calc.py": padding(functions) + FUNCTION})
    review(project, "--level", level, reports=[EVAL])
    project.commit()
    return id_of(project, EVAL)


@pytest.mark.parametrize("level", ["file", "function", "module"])
def test_an_edit_without_a_review_leaves_the_finding_to_be_rechecked(project, level):
    fingerprint = reviewed(project, level)
    project.edit("calc.py", "eval(name)", "eval(text)")
    project.write({"calc.py": "import audit\nimport clock\n" + project.read("calc.py")})
    assert counting(project) == [fingerprint]
    finding = listed(project, EVAL)
    assert (finding["line"], finding["quote"]) == (line_of(project, "calc.py", "eval(text)"), "eval(name)")
    assert finding["toRecheck"] and not finding.get("codeGone")
    assert report_fails_on_high(project)


def test_sarif_keeps_the_alert_of_an_edited_line(project):
    reviewed(project)
    [before] = project.quality("report", "--format", "sarif").json["runs"][0]["results"]
    project.edit("calc.py", "eval(name)", "eval(text)")
    [after] = project.quality("report", "--format", "sarif").json["runs"][0]["results"]
    assert after["partialFingerprints"] == before["partialFingerprints"]
    assert not after.get("suppressions")


@pytest.mark.parametrize(("level", "functions"), [("file", 2), ("file", 60), ("function", 2), ("module", 2)])
def test_a_silent_review_of_the_edit_resolves_nothing(project, level, functions):
    fingerprint = reviewed(project, level, functions)
    project.edit("calc.py", "eval(name)", "eval(text)")
    review(project, "--level", level)
    assert counting(project) == [fingerprint]
    change = commit_and_diff(project)
    assert (ids_in(change, "new"), ids_in(change, "resolved")) == ([], [])
    assert change["verdict"] != "improvement"

    review(project, "--level", level, "--force")
    assert counting(project) == [fingerprint]
    assert place_of(project, EVAL) == ("calc.py", line_of(project, "calc.py", "eval(text)"))


def test_a_committed_edit_without_a_review_resolves_nothing(project):
    fingerprint = reviewed(project)
    project.edit("calc.py", "eval(name)", "eval(text)")
    change = commit_and_diff(project)
    assert (ids_in(change, "resolved"), ids_in(change, "persisting")) == ([], [fingerprint])


def test_a_file_read_in_parts_reminds_the_reviewer_of_an_edited_finding(project):
    fingerprint = reviewed(project, functions=1500)
    project.edit("calc.py", "eval(name)", "eval(text)")
    review(project, "--full")
    assert len(project.model.calls) > 2
    call, earlier = shown_earlier(project, EVAL)
    assert "eval(text)" in call.prompt and earlier.id in withdrawable_ids(call)
    assert counting(project) == [fingerprint]

    review(project, "--force", withdraws=[EVAL])
    assert project.findings("--all") == []


@pytest.mark.parametrize("level", ["file", "function"])
@pytest.mark.parametrize(
    "edits",
    [
        [("    result = eval(name)\n", "")],
        [("    result = eval(name)\n", "    code = compile(text, 'input', 'exec')\n    result = run(code)\n")],
        [("eval(name)", "eval(text)"), ("def calculate", "def compute")],
        [(FUNCTION, "def calculate(source):\n    return sandbox.evaluate(source)\n")],
    ],
    ids=["line deleted", "line rewritten", "function renamed too", "body replaced"],
)
def test_a_finding_counts_while_its_function_stands(project, level, edits):
    fingerprint = reviewed(project, level)
    for old, new in edits:
        project.edit("calc.py", old, new)
    assert counting(project) == [fingerprint]
    review(project, "--level", level)
    assert counting(project) == [fingerprint]
    assert listed(project, EVAL)["line"] > padding(2).count("\n")


def test_a_finding_outside_any_definition_counts_while_its_file_stands(project):
    project.write({"script.py": "import sys\n\nname = text = sys.argv[1]\nprint(eval(name))\n"})
    review(project, reports=[EVAL])
    fingerprint = id_of(project, EVAL)
    project.edit("script.py", "eval(name)", "eval(text)")
    assert counting(project) == [fingerprint]
    review(project)
    assert (counting(project), place_of(project, EVAL)) == ([fingerprint], ("script.py", 4))


def test_a_file_that_is_renamed_and_edited_keeps_the_finding(project):
    fingerprint = reviewed(project)
    project.git("mv", "calc.py", "formulas.py")
    project.edit("formulas.py", "eval(name)", "eval(text)")
    place = ("formulas.py", line_of(project, "formulas.py", "eval(text)"))
    assert (counting(project), place_of(project, EVAL)) == ([fingerprint], place)
    review(project)
    assert (counting(project), place_of(project, EVAL)) == ([fingerprint], place)


def test_a_shallow_clone_keeps_an_edited_finding_without_the_reviewed_text(project):
    fingerprint = reviewed(project)
    project.edit("calc.py", "eval(name)", "eval(text)")
    project.commit()
    clone = project.clone("--depth", "1")
    assert counting(clone) == [fingerprint]
    review(clone)
    assert counting(clone) == [fingerprint]


def test_a_reviewer_who_keeps_an_edited_finding_gives_it_todays_code(project):
    fingerprint = reviewed(project)
    dismiss(project, EVAL)
    project.edit("calc.py", "eval(name)", "eval(text)")
    assert listed(project, EVAL)["state"] == "waived"
    review(project, reports=[EVAL.but(code="eval(text)", same_as=EVAL.title)])
    finding = listed(project, EVAL)
    assert (finding["fingerprint"], finding["state"], finding["quote"]) == (fingerprint, "waived", "eval(text)")
    assert not finding.get("toRecheck")


def test_undoing_the_edit_anchors_the_finding_again(project):
    fingerprint = reviewed(project)
    project.edit("calc.py", "eval(name)", "eval(text)")
    review(project)
    project.edit("calc.py", "eval(text)", "eval(name)")
    assert counting(project) == [fingerprint]
    assert not listed(project, EVAL).get("toRecheck")


@pytest.mark.parametrize("level", ["file", "function", "module"])
def test_a_withdrawal_ends_an_edited_finding(project, level):
    fingerprint = reviewed(project, level)
    project.edit("calc.py", "eval(name)", "int(name)")
    review(project, "--level", level, withdraws=[EVAL])
    assert project.findings("--all") == []
    assert ids_in(commit_and_diff(project), "resolved") == [fingerprint]


@pytest.mark.parametrize("level", ["file", "function"])
@pytest.mark.parametrize("deleted", ["function", "file"])
def test_deleting_its_code_ends_a_finding(project, level, deleted):
    fingerprint = reviewed(project, level)
    if deleted == "function":
        project.edit("calc.py", FUNCTION, "")
    else:
        project.git("rm", "-q", "calc.py")
    assert counting(project) == []
    assert not report_fails_on_high(project)
    assert ids_in(commit_and_diff(project), "resolved") == [fingerprint]


def test_the_finding_of_a_deleted_function_is_listed_as_gone_until_the_next_review(project):
    reviewed(project)
    project.edit("calc.py", FUNCTION, "")
    assert listed(project, EVAL)["codeGone"]
    review(project)
    assert project.findings("--all") == []
