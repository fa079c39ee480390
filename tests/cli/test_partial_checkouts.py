"""Tracked files that are not on the disk, or not even downloaded, still exist."""

import json

import pytest

pytestmark = pytest.mark.slow

SCOPE = {"rules": [{"action": "exclude", "pattern": "a/private.py", "reason": "Under a contract."}]}
FILES = {
    "top.py": "top = 1  # BUG\n",
    "a/one.py": "one = 1  # BUG\n",
    "a/private.py": "hidden = 1\n",
    "b/two.py": "two = 2  # BUG\n",
    "b/notes.md": "Notes\n",
    ".quality/scope.json": json.dumps(SCOPE),
    ".quality/config.toml": "max_cost = 7\n",
    ".quality/inputs/team/style.md": "Prefer long names.\n",
    ".quality/.gitattributes": "inputs/** whitespace\n",
}


@pytest.fixture
def origin(project):
    project.git("config", "uploadpack.allowFilter", "true")
    project.write(FILES)
    project.review("--level", "all")
    for finding in project.findings("a/one.py"):
        project.ask("triage", finding["fingerprint"], "waived", "--reason", "Known")
    project.commit()
    project.model.calls.clear()
    return project


@pytest.mark.parametrize("options", [[], ["--filter=blob:none", "--sparse"]])
def test_a_sparse_checkout_keeps_its_rules_reviews_and_ledger(origin, options):
    clone = origin.clone(*options)
    clone.git("sparse-checkout", "set", "a")
    assert not (clone.root / ".quality").exists()
    assert clone.states() == {"a/one.py": "fresh", "top.py": "fresh"}
    assert {finding["path"] for finding in clone.findings() if finding["level"] == "file"} == {"top.py"}
    assert len(clone.ask("runs", "list")["runs"]) == 1
    assert clone.ask("usage") == origin.ask("usage")

    clone.write({"a/new.py": "new = 1\n", "top.py": "top = 2  # BUG\n"})
    assert clone.review()["cap"]["maxCost"] == 7
    assert all("Prefer long names" in call.text and "hidden" not in call.text for call in origin.model.calls)
    assert clone.ledger()[: len(origin.ledger())] == origin.ledger()
    assert "inputs/** whitespace" in clone.read(".quality/.gitattributes")
    clone.git("add", "-A", "--sparse")
    clone.git("commit", "-qm", "Review")
    clone.git("sparse-checkout", "disable")
    assert set(clone.states().values()) == {"fresh"}


def test_coverage_says_what_a_sparse_checkout_lacks_and_no_part_replaces_the_whole(origin):
    clone = origin.clone()
    clone.git("sparse-checkout", "set", "a")
    status = clone.ask("status")
    assert {"path": "b/two.py", "category": "absent", "reason": "not in this sparse checkout"} in status["outOfScope"]
    assert "leaves out 1 source file" in clone.quality("report").out
    assert clone.states("--level", "project") == {".": "unsupported"}
    assert clone.states("--level", "namespace") == {".": "fresh", "a": "fresh"}
    assert not any(finding.get("codeGone") for finding in clone.findings("--all"))
    clone.review("--level", "all")
    assert origin.model.calls == []
    assert "git add --sparse" in clone.quality("review", "--yes", "--force").out


@pytest.mark.parametrize("clone_filter", ["blob:none", "tree:0"])
def test_diff_fetches_what_a_partial_clone_lacks(origin, clone_filter):
    origin.git("mv", "b/two.py", "b/three.py")
    origin.write({"b/three.py": "two = 2  # BUG\nthree = 3\n", "top.py": "top = 1\n"})
    origin.review()
    origin.commit()
    origin.write({"a/one.py": "one = 11\n"})
    origin.commit()
    clone = origin.clone(f"--filter={clone_filter}")
    assert clone.ask("diff", "--last", "2") == origin.ask("diff", "--last", "2")


@pytest.mark.parametrize("clone_filter", ["blob:none", "tree:0"])
def test_a_partial_clone_gets_its_html_report_without_the_trend(origin, clone_filter):
    origin.write({"top.py": "top = 1\n"})
    origin.commit()
    clone = origin.clone(f"--filter={clone_filter}")
    report = clone.quality("report", "--format", "html")
    assert report.code == 0 and "There is no trend" in report.out and "b/two.py" in report.out
    assert clone.ask("trend", code=2)["error"]["code"] == "missing-object"


def test_a_remote_that_cannot_be_reached_is_named(origin):
    origin.write({"top.py": "top = 1\n"})
    origin.commit()
    clone = origin.clone("--filter=blob:none")
    clone.git("remote", "set-url", "origin", (origin.folder / "nowhere").as_uri())
    error = clone.ask("diff", "--last", "1", code=2)["error"]
    assert error["code"] == "missing-object" and "`origin`" in json.dumps(error)
