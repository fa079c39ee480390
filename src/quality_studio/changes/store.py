"""The change reviews that are stored in the working tree."""

import re

from msgspec.structs import replace

from quality_studio.errors import QualityError
from quality_studio.formats.boundary import BoundaryDelta, ChangedBoundary
from quality_studio.formats.change import FOLDER, VERSION, ChangeReview, Delta, change_path
from quality_studio.formats.judgement import Judgement
from quality_studio.formats.record import Unreadable, read_versioned, to_json
from quality_studio.state.boundaries import storable_boundary
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode

MAX_BYTES = 256_000_000
NOT_ASKED = Judgement.not_run("No agent was asked.")
_KEY = re.compile(r"[0-9a-f]{40,64}(-[0-9a-f]{40,64})?")


def _read(repository: Repository, key: str) -> ChangeReview | None:
    """Returns the change review with this key, or None if there is none. Raises `Unreadable` for a broken one."""
    if not _KEY.fullmatch(key):
        return None
    data = repository.read(change_path(key), MAX_BYTES)
    if data is None:
        return None
    return read_versioned(decode(data), ChangeReview, VERSION)


def read_change(repository: Repository, key: str) -> ChangeReview:
    try:
        review = _read(repository, key)
    except Unreadable as error:
        raise QualityError("unreadable-change", f"{change_path(key)} {error}.", "Run `quality diff` again.") from None
    if review is None:
        raise QualityError("no-such-change", f"No change review has the key `{key}`.", f"They are in {FOLDER}.")
    return review


def list_changes(repository: Repository) -> list[ChangeReview]:
    """Returns the stored change reviews that can be read, newest commit first."""
    reviews = []
    for name in repository.names_in(FOLDER):
        if not name.endswith(".json"):
            continue
        try:
            review = _read(repository, name.removesuffix(".json"))
        except Unreadable:
            continue
        if review is not None:
            reviews.append(review)
    return sorted(reviews, key=lambda review: (review.change_set.committed_at, review.key), reverse=True)


def with_stored(repository: Repository, review: ChangeReview) -> ChangeReview:
    """Adds what an earlier run on the same commits stored: the judgement that it paid for, or the date of its figures.

    A stored delta is never believed.
    """
    try:
        stored = _read(repository, review.key)
    except Unreadable:
        return review
    if stored is None or review.judgement.status == "judged" or not _same_commits(stored, review):
        return review
    if stored.judgement.status == "judged":
        return replace(review, judgement=stored.judgement, economy=stored.economy)
    # Figures that are the same keep their date, so that another day alone does not change the file.
    if replace(stored.economy, measured_on=review.economy.measured_on) == review.economy:
        return replace(review, economy=stored.economy)
    return review


def _same_commits(one: ChangeReview, other: ChangeReview) -> bool:
    return (
        one.change_set.base_commit == other.change_set.base_commit
        and one.change_set.result_commit == other.change_set.result_commit
    )


def unjudged(review: ChangeReview) -> ChangeReview:
    """Returns the review as it would be if no agent had been asked."""
    return replace(review, judgement=NOT_ASKED, economy=replace(review.economy, characters_sent=0))


def write_change(repository: Repository, review: ChangeReview) -> ChangeReview:
    """Stores the review and returns it, with a stored judgement, which is never lost to one that did not run."""
    review = with_stored(repository, review)
    storable = replace(review, delta=_storable_delta(review.delta))
    path = change_path(review.key)
    repository.refuse_links(path)
    try:
        if _read(repository, review.key) == storable:
            return review
    except Unreadable as error:
        if not error.replaceable:
            raise QualityError("unreadable-change", f"{path} {error}.", "It was left alone; pass --no-write.") from None
    repository.write(path, to_json(storable))
    return review


def _storable_delta(delta: Delta) -> Delta:
    boundaries = BoundaryDelta(
        new=[storable_boundary(boundary) for boundary in delta.boundaries.new],
        changed=[_storable_change(boundary) for boundary in delta.boundaries.changed],
        removed=[storable_boundary(boundary) for boundary in delta.boundaries.removed],
    )
    lost = [_storable_change(boundary) for boundary in delta.lost_authentication]
    return replace(delta, boundaries=boundaries, lost_authentication=lost)


def _storable_change(boundary: ChangedBoundary) -> ChangedBoundary:
    if boundary.before:
        boundary = replace(boundary, before=storable_boundary(boundary.before))
    return storable_boundary(boundary)
