"""What the module of a report format provides."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from quality_studio.formats.words import Kind
from quality_studio.reports.report import Report


@dataclass(frozen=True, kw_only=True)
class ReportFormat:
    """Everything that differs from one report format to the next."""

    title: str  # its name in the browser's download dialog
    purpose: str  # and the sentence below that name
    media_type: str  # without a charset, since every report is UTF-8
    extension: str  # of a downloaded file, without the dot
    # Secrets in the report are masked already. The renderer must see to it that its text stays text in this format.
    render: Callable[[Report], str]
    # Whether `quality report` fills in `Report.trend`, for which it has to walk the git history.
    shows_trend: bool = False
    # What a reader should know of one kind and the format has no place for. `quality report` prints it to stderr.
    notes: Callable[[Report, Kind], Iterable[str]] | None = None
