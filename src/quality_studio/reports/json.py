"""The whole report as one JSON document."""

from quality_studio.formats.record import to_json
from quality_studio.reports.contract import ReportFormat
from quality_studio.reports.report import Report


def render(report: Report) -> str:
    return to_json(report).decode()


FORMAT = ReportFormat(
    title="JSON",
    purpose="For your own scripts.",
    media_type="application/json",
    extension="json",
    render=render,
)
