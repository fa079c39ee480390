"""States, scores and what an edit affects, on trees in memory."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quality_studio.formats.layout import Unit
from quality_studio.guidelines.parsing import parse_guideline
from quality_studio.state.affected import affected_between
from tests.support.in_memory import TODAY, MemoryTree, decision_on, reported, review_of, state_of

FILES = {"a.py": "x = 1 / 0\n", "lib/b.py": "y = 2\n", "lib/package.json": "{}"}
FILE, PROJECT = Unit("file", "a.py"), Unit("project", ".")
RULE = parse_guideline("lib.md", "---\npaths: [lib/]\n---\nBe brief.", MemoryTree({}))


def test_stale_wins_over_drift():
    unit = Unit("file", "lib/b.py")
    review = review_of(FILES, unit)

    def state(files, guidelines):
        return state_of(files, [review], guidelines=guidelines).status(unit, "code").state

    edited = FILES | {"lib/b.py": "y = 3\n"}
    assert [state(FILES, []), state(FILES, [RULE]), state(edited, [RULE])] == ["fresh", "policyDrift", "stale"]


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (FILES | {"a.py": "x = 1\n"}, "changed: a.py"),
        (FILES | {"c.py": "z = 3\n"}, "changed: c.py"),
        (FILES | {"lib/package.json": "[]"}, "changed: lib/package.json"),
        ({"a.py": FILES["a.py"]}, "changed: lib/b.py"),
    ],
)
def test_a_stale_aggregate_names_what_changed(files, reason):
    files = {"lib/package.json": "{}"} | files
    status = state_of(files, [review_of(FILES, PROJECT)]).status(PROJECT, "code")
    assert (status.state, status.reason) == ("stale", reason)


@pytest.mark.parametrize(
    ("decision", "days_left", "expected"),
    [("accepted", 1, (65, 1)), ("waived", 0, (90, 0)), ("waived", -1, (65, 1)), ("false-positive", 1, (90, 0))],
)
def test_a_decision_moves_the_score_while_it_holds(decision, days_left, expected):
    review = review_of(FILES, FILE, reported("x = 1 / 0"))
    decided = decision_on(review.findings[0], decision, until=TODAY + timedelta(days_left))
    status = state_of(FILES, [review], [decided]).status(FILE, "code")
    assert (status.score, status.findings) == expected


def test_a_tree_masks_what_it_returns_and_hashes_what_is_there():
    one, other = (MemoryTree({"a.py": f'token = "ghp_{letter * 36}"\n', ".env": "KEY=1\n"}) for letter in "ab")
    assert one.text("a.py") == other.text("a.py") and "ghp_" not in one.text("a.py")
    assert one.hash_of("a.py") != other.hash_of("a.py")
    assert one.text(".env") is one.unmasked_text(".env") is None


@st.composite
def states(draw):
    files, reviews, decisions = {}, [], []
    for path in ("a.py", "b.py", "lib/c.py"):
        files[path] = draw(st.sampled_from(["x = 1 / 0\n", "x = 1 / 0\ny = 2\n"]))
        if draw(st.booleans()):
            reviews.append(REVIEWS[path])
        if draw(st.booleans()):
            decisions.append(decision_on(REVIEWS[path].findings[0], "waived"))
    return state_of(files, reviews, decisions, draw(st.sampled_from([[], [RULE]])))


REVIEWS = {
    path: review_of({path: "x = 1 / 0\n"}, Unit("file", path), reported("x = 1 / 0"))
    for path in ("a.py", "b.py", "lib/c.py")
}


@given(states(), states())
def test_a_file_that_an_edit_does_not_affect_keeps_its_status(before, after):
    for path in REVIEWS.keys() - affected_between(before, after):
        assert before.status(Unit("file", path), "code") == after.status(Unit("file", path), "code")
    assert affected_between(after, after) == set()
