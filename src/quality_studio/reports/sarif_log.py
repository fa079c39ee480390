"""The parts of a SARIF 2.1.0 log, within the limits of GitHub code scanning. Reports and checks share them."""

import re
import zlib
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import msgspec

from quality_studio import __version__
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.words import Severity
from quality_studio.reports import markdown_text
from quality_studio.reports.alerts import Alert, plain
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


def encode_log(make_runs: Callable[[int], list[Json]]) -> str:
    """`make_runs` takes the most results for a run. While the log is too large to upload, that is cut by a third."""
    most_results = MAX_RESULTS
    while True:
        runs = make_runs(most_results)
        log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": runs}
        data = msgspec.json.encode(log) + b"\n"
        if most_results == 0 or _fits_in_upload(data):
            return data.decode()
        most_results = min(most_results, max(len(run["results"]) for run in runs)) * 2 // 3


def _fits_in_upload(data: bytes) -> bool:
    return len(data) <= MAX_COMPRESSED_BYTES or len(zlib.compress(data, 1)) <= MAX_COMPRESSED_BYTES


def run_of(all_alerts: list[Alert], category: str, notifications: list[Json], most_results: int) -> Json:
    """Returns a run with results for the first alerts. An error among the notifications makes it unsuccessful."""
    alerts = all_alerts[:most_results]
    if left_out := len(all_alerts) - len(alerts):
        note = f"Left out for GitHub's limits: {count(left_out, 'finding')}."
        notifications = [*notifications, notification("warning", note)]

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

    is_complete = all(one["level"] != "error" for one in notifications)
    return {
        "tool": {"driver": {"name": "Quality Studio", "version": __version__, "rules": rules}},
        "automationDetails": {"id": category},
        "invocations": [{"executionSuccessful": is_complete, "toolExecutionNotifications": notifications}],
        "results": results,
    }


def notification(level: str, text: str) -> Json:
    return {"level": level, "message": {"text": escape(text)}}


def location(path: str, line: int | None, end_line: int | None) -> Json:
    place: Json = {"artifactLocation": {"uri": quote(path)}}
    if line:  # in SARIF, a location with no region is the whole file
        place["region"] = {"startLine": line, "endLine": end_line}
    return {"physicalLocation": place}


def escape(text: str) -> str:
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
    return {
        "ruleId": _rule_id(alert),
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": {"text": _result_message(alert), "markdown": _result_markdown(alert)},
        "locations": [location(finding.path, alert.line, alert.end_line)],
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
        lines.append(escape(alert.title))
    if finding.description and finding.description != finding.title:
        lines.append(escape(finding.description))
    if finding.recommendation:
        lines.append(escape(f"Fix: {finding.recommendation}"))
    return "\n".join(lines) or alert.rule


def _result_markdown(alert: Alert) -> str:
    """Without this, reviewdog would post the plain text as Markdown, with its mentions and quick actions."""
    heading = f"**{alert.finding.severity}:** {markdown_text.text(alert.title, _LONGEST_MESSAGE)}"
    return "\n\n".join([heading, *markdown_text.problem_and_fix(alert.finding, _LONGEST_MESSAGE)])
