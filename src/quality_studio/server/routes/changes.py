"""Change reviews."""

from functools import lru_cache
from pathlib import Path

from litestar import get
from msgspec.structs import replace

from quality_studio.changes.store import list_changes, read_change
from quality_studio.changes.verdict import causes
from quality_studio.errors import QualityError
from quality_studio.formats.change import Cause, ChangeReview, ChangeSet, ChangeVerdict
from quality_studio.formats.record import Record
from quality_studio.server import history_process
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


# The recent changes depend on the commits alone. `head` is there only to be part of the cache's key.
@lru_cache(maxsize=1)
def _recent_changes(root: Path, head: str | None) -> list[ChangeReview]:
    return history_process.compute_recent_changes(root, _RECENT)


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
    for review in _recent_changes(studio.root, git.commit_of(studio.root, "HEAD")):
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
        for review in _recent_changes(studio.root, git.commit_of(studio.root, "HEAD")):
            if review.key == key:
                return review
        raise


ROUTES = (changes, change)
