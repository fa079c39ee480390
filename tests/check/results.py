"""Results of checks that no repository is needed for, and readers of their formats."""

import json
import re

from markdown_it import MarkdownIt
from msgspec.structs import asdict

from quality_studio.changes.check.result import (
    CheckedFile,
    CheckedFinding,
    CheckedFindings,
    CheckFailure,
    CheckResult,
    Spent,
)
from quality_studio.cli.views.check import as_document
from quality_studio.findings.listed import ListedFinding
from quality_studio.findings.long_ids import dismissal_command
from quality_studio.formats.boundary import BoundaryDelta
from quality_studio.formats.hashes import hex_of

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def a_finding(title, *, gates=True, note=None, **fields):
    usual = {
        "fingerprint": f"sha256:{hex_of(title)}",
        "path": "app/a.py",
        "line": 2,
        "severity": "high",
        "state": "open",
        "kind": "code",
        "level": "file",
        "aspect": "correctness",
        "rule_id": "built-in:code",
        "quote": "x = 1 / 0",
        "description": "It divides by zero.",
        "recommendation": "Do not.",
    }
    listed = ListedFinding(title=title, **usual | fields)
    dismiss = dismissal_command(listed) if listed.counts else None
    return CheckedFinding(**asdict(listed), gates=gates, note=note, dismiss=dismiss)


def a_failure(cause, message, path="app/a.py", **fields):
    return CheckFailure(cause=cause, count=1, message=message, next_step="Mend that.", path=path, **fields)


def a_check(new=(), persisting=(), resolved=(), gone=(), **fields):
    failures = []
    for finding in new:
        if finding.gates:
            failures = [a_failure("new-finding", "A new finding.", fingerprint=finding.fingerprint)]
    usual = {
        "verdict": "failed" if failures else "passed",
        "kind": "code",
        "fail_on": "high",
        "paths": [],
        "base_commit": "a" * 40,
        "head_commit": "b" * 40,
        "has_uncommitted_work": False,
        "failures": failures,
        "findings": CheckedFindings(
            new=list(new), persisting=list(persisting), resolved=list(resolved), gone_since_last_check=list(gone)
        ),
        "files": [CheckedFile("app/a.py", "reviewed")],
        "decisions": [],
        "ignored_rules": [],
        "worse_sensor_verdicts": [],
        "sensor_gaps": [],
        "boundaries": BoundaryDelta([], [], []),
        "lost_authentication": [],
        "models": ["gpt-5"],
        "spent": Spent(
            calls=1, input_tokens=None, output_tokens=None, cost=None, calls_without_usage=1, calls_without_price=1
        ),
        "ledger": [],
        "notes": [],
    }
    return CheckResult(**usual | fields)


def written(check, format):
    return as_document(check, format).decode()


def annotations(document):
    """Reads workflow commands as GitHub's runner does: each as its level, its properties and its message."""

    def unescaped(text, codes):
        for code in codes:
            text = text.replace(f"%{code}", chr(int(code, 16)))
        return text

    read = []
    for line in document.splitlines():
        level, pairs, message = re.fullmatch(r"::(error|warning|notice) (.*?)::(.*)", line).groups()
        properties = {}
        for pair in pairs.split(","):
            name, _, value = pair.partition("=")
            properties[name] = unescaped(value, ["0D", "0A", "3A", "2C", "25"])
        read.append((level, properties, unescaped(message, ["0D", "0A", "25"])))
    return read


def alarms(document, format):
    """Returns the text of each entry in a format that is a list of findings."""
    if format == "github":
        return [message for level, _, message in annotations(document) if level != "notice"]
    parsed = json.loads(document)
    if format == "sarif":
        return [result["message"]["text"] for result in parsed["runs"][0]["results"]]
    if format == "gitlab":
        return [issue["description"] for issue in parsed]
    return [diagnostic["message"] for diagnostic in parsed["diagnostics"]]
