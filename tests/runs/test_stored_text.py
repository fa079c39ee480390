"""Under `.quality`, only a sidecar holds source text, and only while its finding stands."""

import pytest

from tests.support.reviewer import marked, review
from tests.support.stand_in import Fault, instance_of

pytestmark = pytest.mark.slow

SECRET = "tr0ub4dor-x"  # passed by position, so that masking cannot know it
LEAKY = f'def connect(db):\n    return db.open("orders", "{SECRET}")  # BUG\n'
MENDED = 'import os\n\n\ndef connect(db):\n    return db.open("orders", os.environ["ORDERS"])\n'


def repeating(unit):
    """Findings whose every field repeats the code."""
    findings = []
    for finding in marked(unit):
        words = {"title": f"{SECRET} is hard-coded", "problem": f"See {finding['quote']}", "fix": f"Rotate `{SECRET}`."}
        findings.append(finding | words)
    return findings


@pytest.fixture
def project(project):
    project.write({"src/db.py": LEAKY, "src/other.py": "x = 1\n"})
    project.model.answer = lambda call: review(call, repeating)
    return project


def holding_the_secret(project):
    files = [file for file in project.root.rglob("*") if file.is_file() and ".quality" in file.parts]
    return sorted(file.name for file in files if SECRET in file.read_text(encoding="utf-8"))


def test_a_password_that_was_never_committed_does_not_reach_git(project):
    first = project.review()
    [finding] = project.findings()
    assert SECRET in finding["quote"]
    project.ask("triage", finding["fingerprint"], "accepted", "--reason", "To be moved")
    assert holding_the_secret(project) == [file.name for file in project.sidecar_files() if SECRET in file.read_text()]

    project.write({"src/db.py": MENDED})
    project.model.answer = lambda call: review(call, withdrawn=["f1"], find=lambda unit: [])
    second = project.review()
    project.commit()
    assert SECRET not in project.git("log", "-p", "--all")

    clone = project.clone()
    [shown] = clone.quality("report", "--run", first["runId"], "--format", "json").json["findings"]
    assert (shown["title"], shown["line"], shown.get("quote")) == ("… is hard-coded", 2, None)
    comparison = clone.ask("runs", "compare", second["runId"], "--baseline", first["runId"])
    assert [one["fingerprint"] for one in comparison["resolved"]] == [finding["fingerprint"]]


def test_a_decision_with_a_cleared_title_holds_when_the_finding_is_reported_anew(project):
    project.review()
    [finding] = project.findings()
    project.ask("triage", finding["fingerprint"], "waived", "--reason", "A test database")
    for sidecar in project.sidecar_files():
        sidecar.unlink()
    project.review()
    assert [(one["fingerprint"], one["state"]) for one in project.findings("--all")] == [
        (finding["fingerprint"], "waived")
    ]


def test_a_change_review_and_the_inventory_hold_no_source(project):
    project.commit()
    app = "const app = require('express')();\napp.get('/a', basicAuth({users: {admin: '%s'}}), (q, s) => s.end());\n"
    project.write({"app.js": app % SECRET})
    project.review()
    project.review("--kind", "security")
    project.ask("triage", project.findings()[0]["fingerprint"], "waived", "--reason", "A test database")
    project.commit()
    project.quality("diff", "--last", "1")
    [stored] = project.root.glob(".quality/changes/*.json")
    assert "basicAuth" in stored.read_text() and "is hard-coded" in stored.read_text()
    assert all(".review-meta." in name for name in holding_the_secret(project))


def test_the_reviews_of_a_file_that_is_ignored_later_are_not_left_to_commit(project):
    project.review("--level", "all")
    before = project.sidecar("src/db.py")
    project.write({".gitignore": "db.py\n", "src/db.example.py": LEAKY.replace(SECRET, "").replace("BUG", "")})
    assert any("git ignores" in note for note in project.ask("status")["notes"])
    project.model.calls.clear()
    project.review()
    project.commit()
    assert SECRET not in project.git("log", "-p", "--all")
    assert not any(SECRET in call.prompt for call in project.model.calls)

    project.write({".gitignore": ""})
    assert project.review()["operations"] == 0
    assert project.sidecar("src/db.py") == before


def test_the_review_of_a_file_that_is_deleted_before_any_commit_is_not_left_to_commit(project):
    project.review()
    before = project.sidecar("src/db.py")
    (project.root / "src/db.py").unlink()
    project.review()
    project.commit()
    assert SECRET not in project.git("log", "-p", "--all")

    project.write({"src/db.py": LEAKY})
    assert project.review()["operations"] == 0
    assert project.sidecar("src/db.py") == before


def test_a_refusal_that_quotes_the_code_is_stored_without_it(project):
    message = "Flagged by our content policy: " + LEAKY
    project.model.answer = lambda call: Fault(400, message=message) if SECRET in call.prompt else review(call)
    [failed] = [unit for unit in project.review(code=3)["units"] if unit["outcome"] == "failed"]
    assert "content policy" in failed["reason"]
    assert holding_the_secret(project) == []


def test_a_judgement_is_stored_without_the_code_that_it_repeats(project):
    project.git("commit", "--allow-empty", "-m", "Start")
    project.commit()
    project.model.answer = lambda call: instance_of(call.schema) | {"summary": f"It adds {SECRET} to src/db.py."}
    judgement = project.ask("diff", "--last", "1", "--yes")["changes"][0]["judgement"]
    assert judgement["summary"] == "It adds … to src/db.py."
    assert holding_the_secret(project) == []
