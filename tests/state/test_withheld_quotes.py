"""What becomes of the quotes of a file that is excluded or ignored after its review."""

import json
import os
from unittest import mock

import pytest

from quality_studio.formats.layout import Unit
from quality_studio.runs.outcomes import bare_outcome
from quality_studio.runs.sidecar_writer import prepare_write
from quality_studio.state.ignored_reviews import bring_back, set_aside_ignored
from quality_studio.state.working import WorkingState
from quality_studio.system.repository import Repository
from tests.support.reviewer import finding, review

pytestmark = pytest.mark.slow

SECRET = "tr0ub4dor-x"  # passed by position, so that masking cannot know it
LINE = f'return db.open("orders", "{SECRET}")'
SCOPE = ".quality/scope.json"
EXCLUDED = {SCOPE: json.dumps({"rules": [{"action": "exclude", "pattern": "db.py", "reason": "Private."}]})}
HIDING = pytest.mark.parametrize("rule", [EXCLUDED, {".gitignore": "db.py\n"}], ids=["excluded", "ignored"])


def on_the_line(unit):
    if SECRET not in unit.body:
        return []
    words = {"title": f"{SECRET} is hard-coded", "problem": f"See {LINE}", "fix": f"Rotate `{SECRET}`."}
    return [finding(LINE, 2, path="src/db.py") | words]


@pytest.fixture
def project(project):
    project.write({"src/db.py": f"def connect(db):\n    {LINE}\n", "src/other.py": "x = 1\n"})
    project.model.answer = lambda call: review(call, on_the_line, summary=f"One file holds {SECRET}.")
    project.review("--level", "all")
    project.model.answer = review
    project.model.calls.clear()
    return project


def quoting(project):
    """The levels of the sidecars that have findings and hold the secret."""
    return sorted(one["unit"]["level"] for one in project.sidecars() if one["findings"] and SECRET in json.dumps(one))


def held(project):
    return [(one["unit"]["level"], [found["fingerprint"] for found in one["findings"]]) for one in project.sidecars()]


def without_rules(project):
    project.write({SCOPE: '{"rules": []}', ".gitignore": ""})


@HIDING
def test_no_reader_gets_the_quotes_even_before_the_next_review(project, rule):
    project.write(rule)
    assert project.findings()
    assert SECRET not in project.quality("findings", "--json").out
    assert SECRET not in project.quality("report", "--format", "json").out
    assert SECRET not in project.quality("estimate", "--level", "all", "--show-prompts").out


@HIDING
def test_a_review_takes_the_quotes_out_and_they_come_back(project, rule):
    assert quoting(project) == ["file", "function", "module", "namespace", "project"]
    before = project.sidecars()
    project.write(rule)
    assert "Some reviews quote" in project.quality("status").out
    project.review()
    assert quoting(project) == []
    assert "Some reviews quote" not in project.quality("status").out

    without_rules(project)
    assert project.review("--level", "all")["operations"] == 0
    assert project.sidecars() == before


@HIDING
def test_a_reviewer_who_cannot_see_the_file_ends_none_of_its_findings(project, rule):
    before = held(project)
    project.write(rule)
    project.model.answer = lambda call: review(call, withdrawn=["f1"])
    project.review("--level", "all")
    assert project.model.calls and not any("hard-coded" in call.prompt for call in project.model.calls)
    assert quoting(project) == []

    without_rules(project)
    project.review()
    assert held(project) == before
    assert len(quoting(project)) == 5


def test_another_clone_has_the_reviews_when_the_exclusion_goes(project):
    project.write(EXCLUDED)
    project.review()
    project.commit()
    clone = project.clone()
    without_rules(clone)
    assert set(clone.states("--level", "all").values()) == {"fresh"}
    assert held(clone) == held(project)

    clone.write({"src/db.py": "import os\n" + clone.read("src/db.py")})
    clone.review()
    [found] = clone.sidecar("src/db.py")["findings"]
    assert (found["locations"][0]["range"]["start"]["line"], found["evidence"]) == (3, LINE)


def test_the_quotes_of_one_file_come_back_while_another_stays_excluded(project):
    project.model.answer = lambda call: review(call, lambda unit: [finding("x = 1", 1, path="src/other.py")])
    project.review("--level", "project", "--force")
    rules = [{"action": "exclude", "pattern": name, "reason": "Private."} for name in ("db.py", "other.py")]
    project.write({"main.py": "y = 2\n"})
    project.model.answer = review
    for excluded, quotes in [(rules[:1], [None, "x = 1"]), (rules, [None, None]), (rules[1:], [LINE, None])]:
        project.write({SCOPE: json.dumps({"rules": excluded})})
        project.review()
        assert [one.get("evidence") for one in project.sidecar(".", level="project")["findings"]] == quotes


def test_no_quote_comes_back_when_an_ignored_file_becomes_an_excluded_one(project):
    before = project.sidecars()
    project.write({".gitignore": "db.py\n"})
    project.review()
    project.write({".gitignore": ""} | EXCLUDED)
    with mock.patch.dict(os.environ, project.env):
        bring_back(Repository(project.root))
    assert len(project.sidecars()) == len(before) and quoting(project) == []
    without_rules(project)
    project.review("--level", "all")
    assert project.sidecars() == before


def test_a_check_shows_no_quote_of_an_excluded_file(project):
    project.commit()
    project.write(EXCLUDED | {"src/db.py": "import os\n" + project.read("src/db.py")})
    shown = project.quality("check", "--yes", "--json").out
    assert "is hard-coded" in shown and SECRET not in shown


def test_a_review_that_is_written_again_with_no_call_brings_no_quote_back(project):
    project.write(EXCLUDED)
    with mock.patch.dict(os.environ, project.env, clear=True):
        state = WorkingState(Repository(project.root))
        summary = state.reviews.summaries[Unit("namespace", "src"), "code"]
        stored = state.sidecars.read_unmasked(summary.file)
        sidecar = prepare_write(state, stored, bare_outcome(summary.unit, "carried"), summary.file)
    assert SECRET in stored.findings[0].evidence
    assert SECRET.encode() not in sidecar.data


def test_code_that_another_tool_has_only_in_an_evidence_item_leaves_the_prose(project):
    for file in project.sidecar_files():
        sidecar = json.loads(file.read_bytes())
        for found in sidecar["findings"]:
            claim = {"id": "e1", "class": "legacyClaim", "status": "unverified", "summary": found.pop("evidence")}
            found["evidenceItems"] = [claim]
        file.write_text(json.dumps(sidecar))
    project.write(EXCLUDED)
    project.review()
    assert quoting(project) == []


def test_a_sidecar_that_went_since_the_scan_does_not_come_back_empty(project):
    project.write({".gitignore": "db.py\n"})
    with mock.patch.dict(os.environ, project.env, clear=True):
        state = WorkingState(Repository(project.root))
        file = project.root / state.reviews.summaries[Unit("file", "src/db.py"), "code"].file
        file.unlink()
        set_aside_ignored(state)
        without_rules(project)
        bring_back(Repository(project.root))
    assert not file.exists()
