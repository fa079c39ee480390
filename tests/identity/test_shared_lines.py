"""Findings that share a line are told apart, and so are the decisions on them."""

import pytest

from tests.identity.scripted import (
    Defect,
    commit_and_diff,
    counting,
    counting_titles,
    dismiss,
    id_of,
    ids_in,
    listed,
    padding,
    report_fails_on_high,
    review,
)

pytestmark = pytest.mark.slow

QUERY = "db.execute('SELECT * FROM users WHERE name = ' + name)[0]"
SOURCE = f"def find_user(db, name):\n    db.connect()\n    row = {QUERY}\n    db.close()\n    return row\n"
INJECTION = Defect(QUERY, "SQL injection through the name", "critical")
INDEX_ERROR = Defect(QUERY, "IndexError when nobody matches", "medium")
LEVELS = ["file", "function", "namespace", "module", "project"]


@pytest.fixture
def project(project):
    project.write({"app/users.py": SOURCE})
    project.commit()
    return project


@pytest.mark.parametrize("level", LEVELS)
def test_another_defect_on_the_line_does_not_replace_a_finding(project, level):
    review(project, "--level", level, reports=[INJECTION])
    critical = id_of(project, INJECTION)
    review(project, "--level", level, "--force", reports=[INDEX_ERROR])
    assert counting_titles(project) == [INDEX_ERROR.title, INJECTION.title]
    assert (id_of(project, INJECTION), listed(project, INJECTION)["severity"]) == (critical, "critical")
    assert id_of(project, INDEX_ERROR) != critical
    assert report_fails_on_high(project)


def test_two_defects_on_a_line_in_one_answer_keep_their_ids_in_any_order(project):
    review(project, reports=[INJECTION, INDEX_ERROR])
    ids = (id_of(project, INJECTION), id_of(project, INDEX_ERROR))
    assert len(set(ids)) == 2
    review(project, "--force", reports=[INDEX_ERROR, INJECTION])
    assert (id_of(project, INJECTION), id_of(project, INDEX_ERROR)) == ids


@pytest.mark.parametrize("state", ["waived", "false-positive"])
@pytest.mark.parametrize("level", ["file", "function", "module"])
def test_a_new_defect_on_a_dismissed_line_is_born_open(project, level, state):
    review(project, "--level", level, reports=[INDEX_ERROR.but(severity="high")])
    dismissed = dismiss(project, INDEX_ERROR, state)
    review(project, "--level", level, "--force", reports=[INJECTION.but(severity="high")])
    assert counting_titles(project) == [INJECTION.title]
    assert (id_of(project, INDEX_ERROR), listed(project, INDEX_ERROR)["state"]) == (dismissed, state)
    assert report_fails_on_high(project)


@pytest.mark.parametrize("ending", ["withdrawn", "sidecar deleted"])
def test_a_decision_that_outlives_its_finding_does_not_pass_to_the_next_on_that_line(project, ending):
    review(project, reports=[INDEX_ERROR.but(severity="high")])
    dismiss(project, INDEX_ERROR)
    if ending == "withdrawn":
        review(project, "--force", withdraws=[INDEX_ERROR])
    else:
        project.sidecar_files()[0].unlink()
    review(project, "--force", reports=[INJECTION.but(severity="high")])
    assert counting_titles(project) == [INJECTION.title]


@pytest.mark.parametrize("file_first", [True, False])
@pytest.mark.parametrize("level", ["function", "namespace", "module", "project"])
def test_a_remark_of_another_level_is_waived_and_copied_alone(project, level, file_first):
    remark = Defect(QUERY, "Data access belongs in its own layer", "low")
    reviews = [("file", INJECTION), (level, remark)]
    if not file_first:
        reviews.reverse()
    for reviewed_level, defect in reviews:
        review(project, "--level", reviewed_level, reports=[defect])
    critical = id_of(project, INJECTION)
    assert id_of(project, remark) != critical

    task = project.quality("findings", "--id", id_of(project, remark), "--format", "prompt").out
    assert remark.title in task and INJECTION.title not in task
    dismiss(project, remark)
    assert counting(project) == [critical]


def test_a_waiver_does_not_reach_a_defect_of_another_kind_on_the_line(project):
    review(project, reports=[INDEX_ERROR.but(severity="high")])
    dismiss(project, INDEX_ERROR)
    slow = Defect(QUERY, "Every column is fetched")
    review(project, "--kind", "performance", reports=[slow])
    assert counting_titles(project) == [slow.title]


def test_a_file_and_its_function_that_say_the_same_have_one_finding(project):
    review(project, reports=[INJECTION])
    waived = dismiss(project, INJECTION)
    review(project, "--level", "function", reports=[INJECTION])
    assert (id_of(project, INJECTION), counting(project)) == (waived, [])


def test_nearly_the_same_words_are_the_same_finding(project):
    review(project, reports=[INJECTION])
    waived = dismiss(project, INJECTION)
    review(project, "--force", reports=[INJECTION.but(title="SQL injection through `name`.")])
    [finding] = project.findings("--all")
    assert (finding["fingerprint"], finding["state"]) == (waived, "waived")


@pytest.mark.parametrize("code", [QUERY, "return row"], ids=["same line", "other line"])
def test_other_words_are_the_same_finding_when_the_reviewer_says_so(project, code):
    review(project, reports=[INJECTION])
    waived = dismiss(project, INJECTION)
    reworded = INJECTION.but(code=code, title="Unescaped text reaches a query", same_as=INJECTION.title)
    review(project, "--force", reports=[reworded])
    [finding] = project.findings("--all")
    assert (finding["fingerprint"], finding["state"]) == (waived, "waived")


def test_a_finding_that_is_said_to_be_worse_keeps_its_id_and_reopens(project):
    review(project, reports=[INDEX_ERROR])
    waived = dismiss(project, INDEX_ERROR)
    review(project, "--force", reports=[INDEX_ERROR.but(severity="critical", same_as=INDEX_ERROR.title)])
    assert counting(project) == [waived]


@pytest.mark.parametrize("other", ["is left alone", "is reported as the same", "is repeated"])
@pytest.mark.parametrize(("level", "functions"), [("file", 0), ("file", 60), ("function", 0)])
def test_fixing_one_of_two_findings_on_a_line_leaves_the_other_its_id(project, level, functions, other):
    project.write({"app/users.py": padding(functions) + SOURCE})
    review(project, "--level", level, reports=[INJECTION, INDEX_ERROR])
    fixed = id_of(project, INJECTION)
    remaining = id_of(project, INDEX_ERROR)
    project.commit()

    safe_query = "db.execute('SELECT * FROM users WHERE name = ?', [name])[0]"
    project.edit("app/users.py", QUERY, safe_query)
    reports = {
        "is left alone": [],
        "is reported as the same": [Defect(safe_query, "An empty result crashes", "medium", same_as=INDEX_ERROR.title)],
        "is repeated": [INDEX_ERROR.but(code=safe_query)],
    }
    review(project, "--level", level, reports=reports[other], withdraws=[INJECTION])
    assert counting(project) == [remaining]
    change = commit_and_diff(project)
    assert (ids_in(change, "new"), ids_in(change, "resolved")) == ([], [fixed])
