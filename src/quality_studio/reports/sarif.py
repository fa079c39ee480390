"""SARIF 2.1.0 within the rules of GitHub code scanning: one run for each kind.

An upload closes the alerts of its category that it does not repeat. So a narrowed report has a category of its own,
and a run that may lack findings says that it was not successful, which GitHub refuses without closing anything.
"""

import re
import zlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import msgspec

from quality_studio import __version__
from quality_studio.formats.hashes import digest
from quality_studio.formats.words import Kind, Severity
from quality_studio.reports import wording
from quality_studio.reports.alerts import Alert, alerts_of, plain
from quality_studio.reports.report import Report, ReportState
from quality_studio.system.text import count

Json = dict[str, Any]
MAX_RESULTS = 25_000  # in one run
MAX_COMPRESSED_BYTES = 9_500_000  # of 10 MB; the upload action adds to the file
_LEVELS: dict[Severity, str] = {
    "critical": "error",
    "high": "error",
    "medium": "warning",
    "low": "note",
    "info": "note",
}
_UNKNOWN: dict[ReportState, str] = {"invalid": "cannot be read", "failed": "failed", "notStarted": "did not start"}
_SECURITY: dict[Severity, str] = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0", "info": "0.0"}


def render(report: Report) -> str:
    most = MAX_RESULTS
    while True:
        runs = [_run(report, kind, most) for kind in report.kinds]
        log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": runs}
        data = msgspec.json.encode(log) + b"\n"
        if len(data) <= MAX_COMPRESSED_BYTES or not most or len(zlib.compress(data, 1)) <= MAX_COMPRESSED_BYTES:
            return data.decode()
        most = max(len(run["results"]) for run in runs) * 2 // 3


def why_incomplete(report: Report, kind: Kind) -> Iterator[str]:
    """The reasons why an alert that is absent from the report may still hold."""
    sections = report.sections_of(kind)
    if not any(section.fresh for section in sections):
        yield f"No {kind} statement is fresh."
    for state, words in _UNKNOWN.items():
        if number := sum(section.states.get(state, 0) for section in sections):
            yield f"The {kind} review of {count(number, 'unit')} {words}."
    if kind == "security":  # in other kinds, sensors only inform the reviewer
        yield from (wording.unavailable(item) for item in report.unavailable_sensors if item.kind == kind)


def _run(report: Report, kind: Kind, most: int) -> Json:
    findings = [finding for finding in report.findings if finding.kind == kind]
    placed = alerts_of(findings)
    alerts = placed[:most]
    rules = {_rule_id(alert): alert for alert in alerts}
    index = {name: number for number, name in enumerate(sorted(rules))}
    errors = list(why_incomplete(report, kind))
    warnings = [note for note in (*wording.caveats(report, kind), *report.notes) if note not in errors]
    for left, why in ((len(findings) - len(placed), "no line"), (len(placed) - len(alerts), "GitHub's limits")):
        warnings += [f"Left out for {why}: {count(left, 'finding')}."] * bool(left)
    notifications = [
        {"level": level, "message": {"text": _message(note, 1000)}}
        for level, notes in (("error", errors), ("warning", warnings))
        for note in notes
    ]
    driver = {"name": "Quality Studio", "version": __version__, "rules": [_rule(rules[name]) for name in index]}
    return {
        "tool": {"driver": driver},
        "automationDetails": {"id": _category(report, kind)},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notifications}],
        "results": [_result(alert, index[_rule_id(alert)]) for alert in alerts],
        "properties": {
            "scores": {section.level: wording.mean(section) for section in report.sections_of(kind)},
            "gates": [gate for gate in report.gates if gate.kind == kind],
        },
    }


def _category(report: Report, kind: Kind) -> str:
    paths, run = [path for path in report.selection.paths if path != "."], report.run
    narrowed = [paths, report.selection.level, run and run.scope]
    return f"quality-studio/{kind}" + f"-{digest(narrowed)[:12]}" * any(narrowed) + "/"


def _message(text: str, limit: int) -> str:
    """In a SARIF message, `[text](target)` is a link."""
    return re.sub(r"\\(?=[\\\[\]])|[\[\]]", r"\\\g<0>", plain(text, limit))


def _rule_id(alert: Alert) -> str:
    """GitHub takes a security severity from the rule alone, so each severity has its own."""
    return f"{alert.rule}/{alert.finding.severity}" if alert.finding.kind == "security" else alert.rule


def _rule(alert: Alert) -> Json:
    finding = alert.finding
    source = f"the sensor {plain(finding.sensor, 100)}" if finding.sensor else "a model"
    about = f"Reported by {source} in a {finding.kind} review, under {alert.rule}."
    properties: Json = {"tags": [finding.kind]}
    if finding.kind == "security":
        properties["security-severity"] = _SECURITY[finding.severity]
    return {
        "id": _rule_id(alert),
        "shortDescription": {"text": alert.rule},
        "fullDescription": {"text": about},
        "help": {"text": f"{about} To dismiss it in the repository, run `quality triage` with its fingerprint."},
        "properties": properties,
    }


def _result(alert: Alert, rule_index: int) -> Json:
    finding = alert.finding
    problem = finding.description if finding.description != finding.title else ""
    parts = (alert.title, problem, finding.recommendation and f"Fix: {finding.recommendation}")
    place = {
        "artifactLocation": {"uri": quote(finding.path)},
        "region": {"startLine": alert.line, "endLine": alert.end_line},
    }
    return {
        "ruleId": _rule_id(alert),
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": {"text": "\n".join(_message(part, 1000) for part in parts if part) or alert.rule},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"primaryLocationLineHash": alert.identity},
        "properties": {
            "fingerprint": finding.fingerprint,
            "severity": finding.severity,
            "stale": finding.from_earlier_version,
        },
    }
