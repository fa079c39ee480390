"""Change reviews."""

from functools import lru_cache
from pathlib import Path

from litestar import get
from msgspec.structs import asdict, replace

from quality_studio.changes.store import list_changes, read_change
from quality_studio.changes.verdict import causes
from quality_studio.errors import QualityError
from quality_studio.formats.change import Cause, ChangeReview, ChangeSet, ChangeVerdict, Delta
from quality_studio.formats.record import Record
from quality_studio.server import history_process
from quality_studio.server.shown import ShownChangeReview, shown_change_review
from quality_studio.server.studio import Studio
from quality_studio.system import git, git_history
from quality_studio.system.checkout import paths_between
from quality_studio.system.text import printable

_RECENT = 15


class ChangeRow(Record, frozen=True):
    key: str
    change_set: ChangeSet
    verdict: ChangeVerdict
    stored: bool  # else computed just now, and not written
    in_history: bool  # of the branch that is checked out; a stored one may be of any
    judged: bool
    files: int
    new: int
    resolved: int
    newly_stale: int
    causes: dict[Cause, int]  # of a regression


class ChangeToday(ShownChangeReview, frozen=True, kw_only=True):
    """A change review, and what has become of the places that it names."""

    in_history: bool
    removed_since: list[str]
    edited_since: list[str]  # or not known to be the same, so that its lines may not be today's


# The recent changes depend on the commits alone. `head` is there only to be part of the cache's key.
@lru_cache(maxsize=1)
def _recent_changes(root: Path, head: str | None) -> list[ChangeReview]:
    return history_process.compute_recent_changes(root, _RECENT)


def _row(review: ChangeReview, *, stored: bool, in_history: bool) -> ChangeRow:
    delta = review.delta
    return ChangeRow(
        key=review.key,
        change_set=replace(review.change_set, files=[]),
        verdict=review.verdict,
        stored=stored,
        in_history=in_history,
        judged=review.judgement.status == "judged",
        files=len(review.change_set.files),
        new=len(delta.findings.new),
        resolved=len(delta.findings.resolved),
        newly_stale=len(delta.newly_stale),
        causes=causes(delta),
    )


@get("/changes", sync_to_thread=True)
def changes(studio: Studio) -> list[ChangeRow]:
    """The stored change reviews, and the deltas of the branch's latest transitions.

    Newest first, with those of other branches after all of this one's.
    """
    head = git.commit_of(studio.root, "HEAD")
    rows = {}
    for review in _recent_changes(studio.root, head):
        rows[review.key] = _row(review, stored=False, in_history=True)
    stored = list_changes(studio.repository)
    in_history = _in_history(studio.root, stored, head)
    for review in stored:
        rows[review.key] = _row(review, stored=True, in_history=review.change_set.result_commit in in_history)
    return sorted(rows.values(), key=lambda row: (row.in_history, row.change_set.committed_at), reverse=True)


def _in_history(root: Path, reviews: list[ChangeReview], head: str | None) -> set[str]:
    if head is None:
        return set()
    return git_history.in_history(root, [review.change_set.result_commit for review in reviews], head)


@get("/changes/{key:str}", sync_to_thread=True)
def change(studio: Studio, key: str) -> ChangeToday:
    review = _stored_or_recent_change(studio, key)
    head = git.commit_of(studio.root, "HEAD")
    tree = studio.cache.state.tree
    paths = _paths_in(review.delta)
    removed = {path for path in paths if path != "." and path not in tree.listed and not tree.has_files_below(path)}
    edited = _edited_since(studio.root, review.change_set.result_commit, head, paths - removed)
    return ChangeToday(
        **asdict(shown_change_review(review)),
        in_history=bool(_in_history(studio.root, [review], head)),
        removed_since=sorted(removed),
        edited_since=sorted(edited),
    )


def _paths_in(delta: Delta) -> set[str]:
    findings = delta.findings
    boundaries = delta.boundaries
    paths = {finding.path for finding in (*findings.new, *findings.resolved, *findings.persisting)}
    for entry_points in (boundaries.new, boundaries.changed, boundaries.removed, delta.lost_authentication):
        paths.update(entry_point.path for entry_point in entry_points)
    for units in (delta.grades, delta.newly_stale, delta.unreviewed, delta.worse_sensor_verdicts):
        paths.update(unit.unit_path for unit in units)
    return paths


def _edited_since(root: Path, revision: str, head: str | None, paths: set[str]) -> set[str]:
    """Returns those of the paths that differ today from what a commit has. If git lacks the commit, that is all."""
    commit = git.commit_of(root, revision) if revision.isalnum() else None
    committed = paths_between(root, commit, head) if paths and commit and head else None
    if committed is None:
        return paths
    return paths & {printable(path) for path in (*committed, *git.uncommitted(root))}


def _stored_or_recent_change(studio: Studio, key: str) -> ChangeReview:
    try:
        return read_change(studio.repository, key)
    except QualityError:
        for review in _recent_changes(studio.root, git.commit_of(studio.root, "HEAD")):
            if review.key == key:
                return review
        raise


ROUTES = (changes, change)
