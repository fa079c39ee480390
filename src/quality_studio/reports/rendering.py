"""The formats of a report."""

from collections.abc import Callable
from typing import NamedTuple

from quality_studio.formats.record import to_json
from quality_studio.reports import gitlab, html, markdown, sarif
from quality_studio.reports.report import Report


class Format(NamedTuple):
    render: Callable[[Report], str]
    media_type: str


FORMATS = {
    "markdown": Format(markdown.render, "text/markdown; charset=utf-8"),
    "html": Format(html.render, "text/html; charset=utf-8"),
    "json": Format(lambda report: to_json(report).decode(), "application/json"),
    "sarif": Format(sarif.render, "application/sarif+json"),
    "gitlab": Format(gitlab.render, "application/json"),
}


def render(report: Report, format: str) -> str:
    return FORMATS[format].render(report)
