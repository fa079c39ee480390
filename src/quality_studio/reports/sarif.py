"""SARIF 2.1.0 within the rules of GitHub code scanning: one run for each kind.

An upload closes the alerts of its category that it does not repeat. So a narrowed report has a category of its own,
and a run that may lack findings says that it was not successful, which GitHub refuses without closing anything.
"""

import re
import zlib
from typing import Any
from urllib.parse import quote

import msgspec

from quality_studio import __version__
from quality_studio.formats.hashes import digest
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.words import Kind, Severity
from quality_studio.reports import wording
from quality_studio.reports.alerts import Alert, alerts_of, plain
from quality_studio.reports.contract import ReportFormat
from quality_studio.reports.report import Report, ReportState
from quality_studio.system.text import count

Json = dict[str, Any]
MAX_RESULTS = 25_000  # in one run
MAX_COMPRESSED_BYTES = 9_500_000  # of 10 MB; the upload action adds to the file
_LONGEST_MESSAGE = 1000
_LINK_SYNTAX = re.compile(r"\\(?=[\\\[\]])|[\[\]]")
_LEVELS: dict[Severity, str] = {
    "critical": "error",
    "high": "error",
    "medium": "warning",
    "low": "note",
    "info": "note",
}
_SECURITY_SEVERITIES: dict[Severity, str] = {
    "critical": "9.5",
    "high": "8.0",
    "medium": "5.5",
    "low": "2.0",
    "info": "0.0",
}
_STATES_WITH_UNKNOWN_FINDINGS: dict[ReportState, str] = {
    "invalid": "cannot be read",
    "failed": "failed",
    "notStarted": "did not start",
}


def render(report: Report) -> str:
    """Returns the SARIF log. While it is too large to upload, the least severe third of the results is dropped."""
    most_results = MAX_RESULTS
    while True:
        runs = [_run(report, kind, most_results) for kind in report.kinds]
        log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": runs}
        data = msgspec.json.encode(log) + b"\n"
        if most_results == 0 or _fits_in_upload(data):
            return data.decode()
        most_results = max(len(run["results"]) for run in runs) * 2 // 3


def _fits_in_upload(data: bytes) -> bool:
    return len(data) <= MAX_COMPRESSED_BYTES or len(zlib.compress(data, 1)) <= MAX_COMPRESSED_BYTES


def _notes(report: Report, kind: Kind) -> list[str]:
    notes = list(wording.caveats(report, kind))
    if _why_incomplete(report, kind):
        notes.append(f"The {kind} run is marked unsuccessful, so that an upload closes no alert.")
    return notes


def _why_incomplete(report: Report, kind: Kind) -> list[str]:
    """Returns the reasons why an alert that is absent from the report may still hold."""
    reasons = []
    sections = report.sections_of(kind)
    if not any(section.fresh for section in sections):
        reasons.append(f"No {kind} review is fresh.")
    for state, words in _STATES_WITH_UNKNOWN_FINDINGS.items():
        units = sum(section.states.get(state, 0) for section in sections)
        if units:
            reasons.append(f"The {kind} review of {count(units, 'unit')} {words}.")
    if left_out := wording.left_out_of_run(report):
        reasons.append(left_out)
    if KIND_SPECS[kind].graded_by_sensors:  # in other kinds, sensors only inform the reviewer
        for sensor in report.unavailable_sensors:
            if sensor.kind == kind:
                reasons.append(wording.unavailable(sensor))
    return reasons


def _run(report: Report, kind: Kind, most_results: int) -> Json:
    findings = [finding for finding in report.findings if finding.kind == kind]
    all_alerts = alerts_of(findings)
    alerts = all_alerts[:most_results]
    invocation = _invocation(report, kind, over_limit=len(all_alerts) - len(alerts))

    alert_by_rule = {_rule_id(alert): alert for alert in alerts}
    rules: list[Json] = []
    rule_indexes = {}
    for rule_id in sorted(alert_by_rule):
        rule_indexes[rule_id] = len(rules)
        rules.append(_rule(alert_by_rule[rule_id]))

    results = []
    places = set()
    for alert in alerts:
        rule_id = _rule_id(alert)
        place = (rule_id, alert.finding.path, alert.line)
        results.append(_result(alert, rule_indexes[rule_id], shares_line=place in places))
        places.add(place)

    return {
        "tool": {"driver": {"name": "Quality Studio", "version": __version__, "rules": rules}},
        "automationDetails": {"id": _category(report, kind)},
        "invocations": [invocation],
        "results": results,
        "properties": {
            "scores": {section.level: wording.mean(section) for section in report.sections_of(kind)},
            "outOfScope": report.out_of_scope,
            "gates": [gate for gate in report.gates if gate.kind == kind],
        },
    }


def _invocation(report: Report, kind: Kind, *, over_limit: int) -> Json:
    """Says whether the run is complete and what it lacks. `over_limit` counts the findings that were left out."""
    errors = _why_incomplete(report, kind)
    notifications = []
    for error in errors:
        notifications.append(_notification("error", error))
    for note in (*wording.caveats(report, kind), *report.notes):
        if note not in errors:
            notifications.append(_notification("warning", note))
    for sentence in wording.out_of_scope(report):
        notifications.append(_notification("note", sentence))
    if over_limit:
        notifications.append(_notification("warning", f"Left out for GitHub's limits: {count(over_limit, 'finding')}."))
    return {"executionSuccessful": not errors, "toolExecutionNotifications": notifications}


def _notification(level: str, text: str) -> Json:
    return {"level": level, "message": {"text": _escape(text)}}


def _category(report: Report, kind: Kind) -> str:
    paths = [path for path in report.selection.paths if path != "."]
    level = report.selection.level
    run_scope = None
    if report.run:
        run_scope = report.run.scope
    if paths or level or run_scope:
        return f"quality-studio/{kind}-{digest([paths, level, run_scope])[:12]}/"
    return f"quality-studio/{kind}/"


def _escape(text: str) -> str:
    """Makes a text safe for a SARIF message, where `[text](target)` would be a link."""
    return _LINK_SYNTAX.sub(r"\\\g<0>", plain(text, _LONGEST_MESSAGE))


def _rule_id(alert: Alert) -> str:
    if KIND_SPECS[alert.finding.kind].reports_vulnerabilities:
        # GitHub takes a security severity from the rule alone, so each severity has its own.
        return f"{alert.rule}/{alert.finding.severity}"
    return alert.rule


def _rule(alert: Alert) -> Json:
    finding = alert.finding
    reporter = "a model"
    if finding.sensor:
        reporter = f"the sensor {plain(finding.sensor, 100)}"
    description = f"Reported by {reporter} in a {finding.kind} review, under {alert.rule}."
    properties: Json = {"tags": [finding.kind]}
    if KIND_SPECS[finding.kind].reports_vulnerabilities:
        properties["security-severity"] = _SECURITY_SEVERITIES[finding.severity]
    return {
        "id": _rule_id(alert),
        "shortDescription": {"text": alert.rule},
        "fullDescription": {"text": description},
        "help": {"text": f"{description} To dismiss it in the repository, run `quality triage` with its fingerprint."},
        "properties": properties,
    }


def _fingerprints(alert: Alert, *, shares_line: bool) -> Json:
    """GitHub tells alerts apart by `primaryLocationLineHash`. Its upload action computes that from the line, and warns
    of any other value. So ours goes there only if there is no line, or if the line's hash would merge two findings.
    """
    fingerprints = {"qualityStudioFinding/v1": alert.identity}
    if shares_line or not alert.line:
        fingerprints["primaryLocationLineHash"] = alert.identity
    return fingerprints


def _result(alert: Alert, rule_index: int, *, shares_line: bool) -> Json:
    finding = alert.finding
    location: Json = {"artifactLocation": {"uri": quote(finding.path)}}
    if alert.line:  # in SARIF, a location with no region is the whole file
        location["region"] = {"startLine": alert.line, "endLine": alert.end_line}
    return {
        "ruleId": _rule_id(alert),
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": {"text": _result_message(alert)},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": _fingerprints(alert, shares_line=shares_line),
        "properties": {
            "fingerprint": finding.fingerprint,
            "severity": finding.severity,
            "stale": finding.from_earlier_version,
            "unanchored": finding.unverified,
            "toRecheck": finding.to_recheck,
        },
    }


def _result_message(alert: Alert) -> str:
    finding = alert.finding
    lines = []
    if alert.title:
        lines.append(_escape(alert.title))
    if finding.description and finding.description != finding.title:
        lines.append(_escape(finding.description))
    if finding.recommendation:
        lines.append(_escape(f"Fix: {finding.recommendation}"))
    return "\n".join(lines) or alert.rule


FORMAT = ReportFormat(
    title="SARIF",
    purpose="For code scanning and editors.",
    media_type="application/sarif+json",
    extension="sarif",
    render=render,
    notes=_notes,
)
