"""Findings outlive what happens to their sidecars: another tool's writing, merges, and edits by hand."""

import json

import pytest

from tests.identity.scripted import (
    Defect,
    commit_and_diff,
    counting,
    counting_titles,
    dismiss,
    id_of,
    ids_in,
    line_of,
    listed,
    padding,
    report_fails_on_high,
    review,
)

pytestmark = pytest.mark.slow

LINE = "    total = evaluate(expression)[0]"
SOURCE = padding(30) + f"def calculate(expression):\n    log(expression)\n{LINE}\n    return total\n"
EVAL = Defect("evaluate(expression)[0]", "Arbitrary code is executed")
INDEX_ERROR = EVAL.but(title="IndexError for an empty result")


@pytest.fixture
def project(project):
    project.write({"calc.py": SOURCE})
    project.commit()
    return project


def rewrite_as_upstream(project, first_column, last_column):
    """Leaves the one finding as upstream stores it: with a range, but without a quote or any field of ours."""
    [file] = project.sidecar_files()
    sidecar = {}
    for name, value in json.loads(file.read_bytes()).items():
        if not name.startswith("x-"):
            sidecar[name] = value
    [finding] = sidecar["findings"]
    del finding["evidence"]
    finding["locations"][0]["range"]["start"]["column"] = first_column
    finding["locations"][0]["range"]["end"]["column"] = last_column
    file.write_text(json.dumps(sidecar))


@pytest.mark.parametrize("shift", ["", "import os\n"], ids=["same text", "shifted"])
@pytest.mark.parametrize(
    "covered",
    ["total = evaluate(expr", "luate(expression)[0]", "luate(expr", "valu"],
    ids=["ends in a word", "starts in a word", "both", "within one word"],
)
def test_an_upstream_range_that_cuts_a_word_outlives_a_review(project, covered, shift):
    review(project, reports=[EVAL])
    first_column = LINE.index(covered) + 1
    rewrite_as_upstream(project, first_column, first_column + len(covered))
    project.commit()
    clone = project.clone()
    fingerprint = id_of(clone, EVAL)

    clone.write({"calc.py": shift + SOURCE})
    assert counting(clone) == [fingerprint]
    review(clone, "--force")
    assert counting(clone) == [fingerprint]
    finding = listed(clone, EVAL)
    assert finding["line"] == line_of(clone, "calc.py", LINE) and not finding.get("toRecheck")
    assert ids_in(commit_and_diff(clone), "resolved") == []


def review_on_branch(project, branch, defect, level="file"):
    project.git("switch", "-qc", branch, "main")
    review(project, "--level", level, "--force", reports=[defect])
    project.commit()
    return id_of(project, defect)


def merge_with_conflict(project, branch, style="merge"):
    project.git("-c", f"merge.conflictStyle={style}", "merge", branch, check=False)
    assert any("<<<<<<<" in file.read_text() for file in project.sidecar_files())


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("base", ["reviewed", "not reviewed"])
def test_the_findings_of_both_sides_count_while_a_sidecar_has_merge_markers(project, base, style):
    if base == "reviewed":
        review(project)
        project.commit()
    other = Defect("log(expression)", "Secrets reach the log")
    ids = sorted([review_on_branch(project, "left", EVAL), review_on_branch(project, "right", other)])
    merge_with_conflict(project, "left", style)
    assert counting(project) == ids
    assert listed(project, EVAL)["line"] == line_of(project, "calc.py", LINE)
    assert report_fails_on_high(project)

    assert ids_in(commit_and_diff(project), "resolved") == []
    assert counting(project.clone()) == ids
    dismiss(project, other)
    review(project)
    assert counting(project) == [id_of(project, EVAL)]
    assert sorted([id_of(project, EVAL), id_of(project, other)]) == ids


@pytest.mark.parametrize("level", ["file", "function"])
@pytest.mark.parametrize("waived_side", ["ours", "theirs"])
def test_two_defects_that_two_branches_found_on_one_line_stay_two(project, waived_side, level):
    review_on_branch(project, "open", EVAL, level)
    review_on_branch(project, "waived", INDEX_ERROR, level)
    dismiss(project, INDEX_ERROR)
    project.commit()
    if waived_side == "ours":
        merge_with_conflict(project, "open")
    else:
        project.git("switch", "-q", "open")
        merge_with_conflict(project, "waived")
    assert counting_titles(project) == [EVAL.title]
    assert listed(project, INDEX_ERROR)["state"] == "waived"

    review(project, "--level", level)
    assert counting_titles(project) == [EVAL.title]
    assert listed(project, INDEX_ERROR)["state"] == "waived"
    assert id_of(project, EVAL) != id_of(project, INDEX_ERROR)


def test_a_waiver_from_a_branch_does_not_reach_another_defect_when_our_sidecar_is_kept(project):
    review_on_branch(project, "waived", INDEX_ERROR)
    dismiss(project, INDEX_ERROR)
    project.commit()
    fingerprint = review_on_branch(project, "open", EVAL)
    merge_with_conflict(project, "waived")
    project.git("checkout", "--ours", "--", *project.sidecar_files())
    project.commit()
    assert counting(project) == [fingerprint]


def test_one_defect_that_two_branches_found_is_one_finding(project):
    review_on_branch(project, "left", EVAL)
    fingerprint = review_on_branch(project, "right", EVAL.but(problem="Anybody can run code."))
    merge_with_conflict(project, "left")
    assert counting(project) == [fingerprint]
    review(project)
    assert counting(project) == [fingerprint]


@pytest.mark.parametrize("deleted", ["finding", "finding and its mark", "sidecar"])
def test_what_is_deleted_by_hand_is_neither_resolved_nor_withdrawn(project, deleted):
    review(project, reports=[EVAL])
    fingerprint = id_of(project, EVAL)
    project.commit()
    [file] = project.sidecar_files()
    sidecar = json.loads(file.read_bytes()) | {"findings": []}
    if deleted == "finding and its mark":
        del sidecar["x-findings"]
    file.write_text(json.dumps(sidecar))
    if deleted == "sidecar":
        file.unlink()

    change = commit_and_diff(project)
    assert (ids_in(change, "resolved"), ids_in(change, "persisting")) == ([], [fingerprint])
    assert "withdrawn by" not in json.dumps(change["delta"])
    assert change["verdict"] != "improvement"


def test_a_withdrawal_is_still_resolved_after_further_reviews_on_the_branch(project):
    review(project, reports=[EVAL])
    fingerprint = id_of(project, EVAL)
    project.commit()
    project.git("switch", "-qc", "fix")
    review(project, "--force", withdraws=[EVAL])
    project.commit()
    project.edit("calc.py", "value * 7\n", "value * 7 + 1\n")
    review(project)
    project.commit()
    [change] = project.clone().ask("diff", "--base", "origin/main", "--no-agent", "--no-write")["changes"]
    assert ids_in(change, "resolved") == [fingerprint]


@pytest.mark.parametrize("level", ["file", "function"])
@pytest.mark.parametrize("names", [["sums.py"], ["sums.py", "totals.py"]], ids=["once", "twice"])
def test_runs_compare_finds_a_resolved_finding_of_a_file_that_an_earlier_run_renamed(project, names, level):
    review(project, "--level", level, reports=[EVAL])
    fingerprint = id_of(project, EVAL)
    project.ask("runs", "pin")
    path = "calc.py"
    for name in names:
        project.commit()
        project.git("mv", path, name)
        path = name
        review(project, "--level", level)
    project.edit(path, EVAL.code, "int(expression)")
    review(project, "--level", level, withdraws=[EVAL])
    comparison = project.ask("runs", "compare")
    assert [finding["fingerprint"] for finding in comparison["resolved"]] == [fingerprint]
    assert comparison["new"] == []
