"""Change reviews, the trend and reports."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated

from litestar import Response, get
from litestar.params import Parameter
from msgspec.structs import replace

from quality_studio.changes.store import list_changes, read_change
from quality_studio.changes.verdict import causes
from quality_studio.errors import QualityError
from quality_studio.formats.change import Cause, ChangeReview, ChangeSet, ChangeVerdict
from quality_studio.formats.record import Record
from quality_studio.formats.words import Kind
from quality_studio.reports import trend as trends
from quality_studio.reports.building import report_of_today
from quality_studio.reports.registry import FORMAT_NAMES, FormatName, load_format
from quality_studio.reports.report import Selection
from quality_studio.reports.run_report import report_of_run
from quality_studio.server import history_process
from quality_studio.server.routes.parameters import checked_paths
from quality_studio.server.shown import ShownChangeReview, shown_change_review
from quality_studio.server.studio import Studio
from quality_studio.system import git

_RECENT = 15


class ChangeRow(Record, frozen=True):
    key: str
    change_set: ChangeSet
    verdict: ChangeVerdict
    stored: bool  # else computed just now, and not written
    judged: bool
    files: int
    new: int
    resolved: int
    newly_stale: int
    causes: dict[Cause, int]  # of a regression


# The recent changes and the trend depend on the commits alone. `head` is there only to be part of the cache's key.
@lru_cache(maxsize=1)
def _recent_changes(root: Path, head: str | None) -> list[ChangeReview]:
    return history_process.compute_recent_changes(root, _RECENT)


@lru_cache(maxsize=16)
def _trend(root: Path, head: str | None, paths: tuple[str, ...], last: int) -> trends.Trend:
    return history_process.compute_trend(root, paths, last)


def _head(studio: Studio) -> str | None:
    return git.commit_of(studio.root, "HEAD")


def _row(review: ChangeReview, *, stored: bool) -> ChangeRow:
    delta = review.delta
    return ChangeRow(
        key=review.key,
        change_set=replace(review.change_set, files=[]),
        verdict=review.verdict,
        stored=stored,
        judged=review.judgement.status == "judged",
        files=len(review.change_set.files),
        new=len(delta.findings.new),
        resolved=len(delta.findings.resolved),
        newly_stale=len(delta.newly_stale),
        causes=causes(delta),
    )


@get("/changes", sync_to_thread=True)
def changes(studio: Studio) -> list[ChangeRow]:
    """The stored change reviews, and the deltas of the branch's latest transitions. Newest first."""
    rows = {}
    for review in _recent_changes(studio.root, _head(studio)):
        rows[review.key] = _row(review, stored=False)
    for review in list_changes(studio.repository):
        rows[review.key] = _row(review, stored=True)
    return sorted(rows.values(), key=lambda row: row.change_set.committed_at, reverse=True)


@get("/changes/{key:str}", sync_to_thread=True)
def change(studio: Studio, key: str) -> ShownChangeReview:
    return shown_change_review(_stored_or_recent_change(studio, key))


def _stored_or_recent_change(studio: Studio, key: str) -> ChangeReview:
    try:
        return read_change(studio.repository, key)
    except QualityError:
        for review in _recent_changes(studio.root, _head(studio)):
            if review.key == key:
                return review
        raise


@get("/trend", sync_to_thread=True)
def trend(studio: Studio, path: str = ".", last: Annotated[int, Parameter(ge=1, le=5000)] = 200) -> trends.Trend:
    paths = tuple(checked_paths(studio.cache.state, [path]))
    if paths == (".",):
        paths = ()
    return _trend(studio.root, _head(studio), paths, last)


@get("/report", sync_to_thread=True)
def report(
    studio: Studio,
    format: FormatName = "html",
    kind: Kind | None = None,
    run: str | None = None,
) -> Response[bytes]:
    """A download: today's state, or one run's snapshot."""
    selection = Selection(kind=kind)
    built = report_of_run(studio.repository, run, selection) if run else report_of_today(studio.cache.state, selection)
    report_format = load_format(format)
    return Response(
        report_format.render(built).encode(),
        media_type=report_format.media_type,
        headers={"content-disposition": f'attachment; filename="quality-report.{report_format.extension}"'},
    )


class ReportFormatRow(Record, frozen=True):
    name: FormatName
    title: str
    purpose: str


@get("/report/formats", sync_to_thread=True)
def report_formats() -> list[ReportFormatRow]:
    """The formats that `/report` can write."""
    rows = []
    for name in FORMAT_NAMES:
        report_format = load_format(name)
        rows.append(ReportFormatRow(name=name, title=report_format.title, purpose=report_format.purpose))
    return rows


ROUTES = (changes, change, trend, report, report_formats)
