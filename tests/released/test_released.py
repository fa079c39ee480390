"""What a release stored opens whole. The fixture holds every stored format, and is never written again."""

import copy
import json
import subprocess
from pathlib import Path

import msgspec
import pytest

from quality_studio.formats.boundary import Inventory
from quality_studio.formats.change import ChangeReview
from quality_studio.formats.decision import Decision
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.review import Review
from quality_studio.runs.snapshot import Snapshot

FOLDER = Path(__file__).parent
PRINTED = json.loads((FOLDER / "24937fb.json").read_bytes())
DOCUMENTS = {
    "**/*.review-meta.*.json": Review,
    ".quality/findings/*.json": Decision,
    ".quality/reports/runs/*.json": Snapshot,
    ".quality/changes/*.json": ChangeReview,
    ".quality/boundaries/inventory.json": Inventory,
}

STATUS = "status --kind all --level all"

# Where a command deliberately prints something else than the release: the way to each value, and today's value.
DIFFERENCES = {
    "an unanchored finding counts: size.py has one in two kinds": {
        (STATUS, "summaries", 3, "findings"): 3,
        (STATUS, "units", 21, "findings"): 1,
        ("findings --all", "coverage", 0, "findings"): 3,
        ("trend", "points", 1, "coverage", "code", "findings"): 3,
        ("trend", "points", 1, "coverage", "security", "findings"): 7,
        ("trend", "points", 2, "coverage", "code", "findings"): 4,
        ("trend", "points", 3, "coverage", "code", "findings"): 3,
    },
    "a score is held to the findings that count: a function in shop/prices.py has none left": {
        (STATUS, "summaries", 4, "meanOfFresh"): 65.0,
        (STATUS, "units", 27, "score"): 90,
        (STATUS, "units", 27, "band"): "A",
    },
}


def with_differences(printed):
    printed = copy.deepcopy(printed)
    for name, values in DIFFERENCES.items():
        for (*way, field), value in values.items():
            record = printed
            for step in way:
                record = record[step]
            assert record[field] != value, name
            record[field] = value
    return printed


@pytest.fixture
def released(project):
    stream = (FOLDER / "24937fb.git").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=project.root, env=project.env, check=True)
    project.git("reset", "-q", "--hard")
    return project


def like(actual, expected):
    """`actual` without the fields that `expected` lacks: later releases may add some."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {name: like(actual[name], expected[name]) for name in actual if name in expected}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return [like(one, other) for one, other in zip(actual, expected, strict=True)]
    return actual


def assert_read_whole(data, record):
    stored = json.loads(data)
    read = json.loads(msgspec.json.encode(msgspec.json.decode(data, type=record)))
    assert like(read, stored) == stored


def test_every_command_prints_what_the_release_printed(released):
    for command, expected in with_differences(PRINTED).items():
        assert like(released.ask(*command.split()), expected) == expected, command
    assert released.git("status", "--porcelain") == ""


def test_no_field_of_any_document_is_lost(released):
    for pattern, record in DOCUMENTS.items():
        files = list(released.root.glob(pattern))
        assert files, pattern
        for file in files:
            assert_read_whole(file.read_bytes(), record)
    [ledger] = released.root.glob(".quality/usage/*.jsonl")
    for line in ledger.read_bytes().splitlines():
        assert_read_whole(line, LedgerLine)


def test_a_stored_judgement_is_not_bought_again(released, model):
    [stored] = [json.loads(file.read_bytes()) for file in released.root.glob(".quality/changes/*.json")]
    [change] = released.ask("diff", "--yes", "--no-write", "--head", "HEAD~", "--last", "1")["changes"]
    assert model.calls == []
    assert like(change["judgement"], stored["judgement"]) == stored["judgement"]
    assert like(change["delta"], stored["delta"]) == stored["delta"]


def test_a_review_pays_only_for_the_edit_and_keeps_fingerprints_and_decisions(released):
    def identities():
        return {(found["fingerprint"], found["state"]) for found in released.findings("--all")}

    before = identities()
    run = released.review()
    assert [unit["path"] for unit in run["units"] if unit["outcome"] == "reviewed"] == ["shop/routes.py"]
    assert identities() == before


def test_a_review_rewrites_only_its_own_sidecar_which_is_folded_and_compares_with_the_old_baseline(released):
    released.review()
    [sidecar] = released.git("diff", "--name-only", "--", "*.review-meta.*").split()
    assert released.git("check-attr", "gitlab-generated", sidecar).endswith(": set")
    result = released.ask("runs", "compare")
    assert result["compared"] > 1 and result["unknown"] == 0
