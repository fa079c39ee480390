"""GitLab Code Quality: a list of findings, with no place for anything else."""

from quality_studio.formats.record import to_json
from quality_studio.formats.words import Kind, Severity
from quality_studio.reports import wording
from quality_studio.reports.alerts import Alert, alerts_of
from quality_studio.reports.contract import ReportFormat
from quality_studio.reports.report import Report

_SEVERITIES: dict[Severity, str] = {
    "critical": "blocker",
    "high": "critical",
    "medium": "major",
    "low": "minor",
    "info": "info",
}


def render(report: Report) -> str:
    issues = [_issue(alert) for alert in alerts_of(report.findings)]
    return to_json(issues).decode()


def _notes(report: Report, kind: Kind) -> list[str]:
    notes = list(wording.caveats(report, kind))
    if kind == report.kinds[-1]:  # the scope is the same in every kind
        notes += wording.out_of_scope(report)
    return notes


def _issue(alert: Alert) -> dict[str, object]:
    # GitLab drops an issue that has no line. The description of one on a whole unit says that its line is not known.
    lines = {"begin": alert.line or 1, "end": alert.end_line or 1}
    return {
        "description": alert.title,
        "check_name": alert.rule,
        "fingerprint": alert.identity,
        "severity": _SEVERITIES[alert.finding.severity],
        "location": {"path": alert.finding.path, "lines": lines},
    }


FORMAT = ReportFormat(
    title="GitLab",
    purpose="For GitLab's code quality widget.",
    media_type="application/json",
    extension="json",
    render=render,
    notes=_notes,
)
