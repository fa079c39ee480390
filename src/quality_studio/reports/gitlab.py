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
    issues = [issue_of(alert) for alert in alerts_of(report.findings)]
    return to_json(issues).decode()


def _notes(report: Report, kind: Kind) -> list[str]:
    notes = list(wording.caveats(report, kind))
    if kind == report.kinds[-1]:  # the scope is the same in every kind
        notes += wording.out_of_scope(report)
    return notes


def issue_of(alert: Alert) -> dict[str, object]:
    return issue(
        title=alert.title,
        rule=alert.rule,
        identity=alert.identity,
        severity=alert.finding.severity,
        path=alert.finding.path,
        line=alert.line,
        end_line=alert.end_line,
    )


def issue(
    *, title: str, rule: str, identity: str, severity: Severity, path: str, line: int | None, end_line: int | None
) -> dict[str, object]:
    # GitLab drops an issue that has no line. The title of one on a whole unit says that its line is not known.
    lines = {"begin": line or 1, "end": end_line or 1}
    return {
        "description": title,
        "check_name": rule,
        "fingerprint": identity,
        "severity": _SEVERITIES[severity],
        "location": {"path": path, "lines": lines},
    }


FORMAT = ReportFormat(
    title="GitLab",
    purpose="For GitLab's code quality widget.",
    media_type="application/json",
    extension="json",
    render=render,
    notes=_notes,
)
