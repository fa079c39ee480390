"""Change reviews, the trend and reports."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from litestar import Response, get
from litestar.params import Parameter
from msgspec.structs import replace

from quality_studio.changes.store import list_changes, read_change
from quality_studio.changes.verdict import causes
from quality_studio.errors import QualityError
from quality_studio.formats.change import Cause, ChangeReview, ChangeSet, ChangeVerdict
from quality_studio.formats.record import Record
from quality_studio.formats.words import Kind
from quality_studio.reports import rendering
from quality_studio.reports import trend as trends
from quality_studio.reports.building import report_of_run, report_of_today
from quality_studio.reports.report import Selection
from quality_studio.server import history_process
from quality_studio.server.routes.parameters import checked_paths
from quality_studio.server.studio import Studio
from quality_studio.system import git

_RECENT = 15
_ENDINGS = {"markdown": "md", "html": "html", "json": "json", "sarif": "sarif", "gitlab": "json"}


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


@lru_cache(maxsize=1)
def _recent(root: Path, head: str | None) -> list[ChangeReview]:
    """Both this and the trend depend on the commits alone."""
    return history_process.changes(root, _RECENT)


@lru_cache(maxsize=16)
def _trend(root: Path, head: str | None, paths: tuple[str, ...], last: int) -> trends.Trend:
    return history_process.trend(root, paths, last)


def _head(studio: Studio) -> str | None:
    return git.commit_of(studio.root, "HEAD")


def _row(review: ChangeReview, stored: bool) -> ChangeRow:
    delta, judged = review.delta, review.judgement.status == "judged"
    counts = len(review.change_set.files), len(delta.findings.new), len(delta.findings.resolved), len(delta.newly_stale)
    change_set = replace(review.change_set, files=[])
    return ChangeRow(review.key, change_set, review.verdict, stored, judged, *counts, causes(delta))


@get("/changes", sync_to_thread=True)
def changes(studio: Studio) -> list[ChangeRow]:
    """The stored change reviews, and the deltas of the branch's latest transitions. Newest first."""
    rows = {review.key: _row(review, False) for review in _recent(studio.root, _head(studio))}
    rows |= {review.key: _row(review, True) for review in list_changes(studio.repository)}
    return sorted(rows.values(), key=lambda row: row.change_set.committed_at, reverse=True)


@get("/changes/{key:str}", sync_to_thread=True)
def change(studio: Studio, key: str) -> ChangeReview:
    try:
        return read_change(studio.repository, key)
    except QualityError:
        for review in _recent(studio.root, _head(studio)):
            if review.key == key:
                return review
        raise


@get("/trend", sync_to_thread=True)
def trend(studio: Studio, path: str = ".", last: Annotated[int, Parameter(ge=1, le=5000)] = 200) -> trends.Trend:
    paths = tuple(checked_paths(studio.cache.state, [path]))
    return _trend(studio.root, _head(studio), () if paths == (".",) else paths, last)


@get("/report", sync_to_thread=True)
def report(
    studio: Studio,
    format: Literal["markdown", "html", "json", "sarif", "gitlab"] = "html",
    kind: Kind | None = None,
    run: str | None = None,
) -> Response[bytes]:
    """A download: today's state, or one run's snapshot."""
    selection = Selection(kind=kind)
    built = report_of_run(studio.repository, run, selection) if run else report_of_today(studio.cache.state, selection)
    return Response(
        rendering.render(built, format).encode(),
        media_type=rendering.FORMATS[format].media_type.partition(";")[0],
        headers={"content-disposition": f'attachment; filename="quality-report.{_ENDINGS[format]}"'},
    )


ROUTES = (changes, change, trend, report)
