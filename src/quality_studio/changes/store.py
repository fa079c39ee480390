"""The change reviews that are stored in the working tree."""

import re
from contextlib import suppress

from msgspec.structs import replace

from quality_studio.errors import QualityError
from quality_studio.formats.change import FOLDER, VERSION, ChangeReview, change_path
from quality_studio.formats.judgement import Judgement
from quality_studio.formats.record import Unreadable, read_versioned, to_json
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode

MAX_BYTES = 256_000_000
NOT_ASKED = Judgement.not_run("No agent was asked.")
_KEY = re.compile(r"[0-9a-f]{40,64}(-[0-9a-f]{40,64})?")


def _read(repository: Repository, key: str) -> ChangeReview | None:
    """Raises `Unreadable`."""
    data = repository.read(change_path(key), MAX_BYTES) if _KEY.fullmatch(key) else None
    return None if data is None else read_versioned(decode(data), ChangeReview, VERSION)


def read_change(repository: Repository, key: str) -> ChangeReview:
    try:
        review = _read(repository, key)
    except Unreadable as error:
        raise QualityError("unreadable-change", f"{change_path(key)} {error}.", "Run `quality diff` again.") from None
    if review is None:
        raise QualityError("no-such-change", f"No change review has the key `{key}`.", f"They are in {FOLDER}.")
    return review


def list_changes(repository: Repository) -> list[ChangeReview]:
    """The readable ones, newest commit first."""
    found = []
    for name in repository.names_in(FOLDER):
        with suppress(Unreadable):
            if name.endswith(".json") and (review := _read(repository, name.removesuffix(".json"))):
                found.append(review)
    return sorted(found, key=lambda review: (review.change_set.committed_at, review.key), reverse=True)


def with_stored(repository: Repository, review: ChangeReview) -> ChangeReview:
    """The review with what an earlier run on the same commits paid for or dated. A stored delta is never believed."""
    try:
        stored = _read(repository, review.key)
    except Unreadable:
        return review
    if stored is None or review.judgement.status == "judged" or _ends(stored) != _ends(review):
        return review
    if stored.judgement.status == "judged":
        return replace(review, judgement=stored.judgement, economy=stored.economy)
    same = replace(stored.economy, measured_on=review.economy.measured_on) == review.economy
    return replace(review, economy=stored.economy) if same else review


def unjudged(review: ChangeReview) -> ChangeReview:
    return replace(review, judgement=NOT_ASKED, economy=replace(review.economy, characters_sent=0))


def _ends(review: ChangeReview) -> tuple[str | None, str]:
    return review.change_set.base_commit, review.change_set.result_commit


def write_change(repository: Repository, review: ChangeReview) -> ChangeReview:
    """Returns what is now stored. A judgement is never lost to one that did not run."""
    review, file = with_stored(repository, review), change_path(review.key)
    repository.refuse_links(file)
    try:
        if _read(repository, review.key) == review:
            return review
    except Unreadable as error:
        if not error.replaceable:
            raise QualityError("unreadable-change", f"{file} {error}.", "It was left alone; pass --no-write.") from None
    repository.write(file, to_json(review))
    return review
