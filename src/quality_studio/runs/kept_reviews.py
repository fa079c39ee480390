"""The file reviews that this machine has paid for, by the text that they cover, so that no text is paid for twice.

They are in the journal's file. A check takes any of them. A run takes only those of a check: whoever deletes a sidecar
that a run wrote wants a new reading.
"""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from quality_studio.calls.call_log import CallLog
from quality_studio.calls.database import Database
from quality_studio.formats.record import Unreadable
from quality_studio.formats.review import Review, read_review
from quality_studio.formats.words import Kind

TABLES = """
CREATE TABLE IF NOT EXISTS kept_reviews (
    id INTEGER PRIMARY KEY, kind TEXT, hash TEXT, path BLOB, base_hash TEXT, branch BLOB, review BLOB,
    UNIQUE (kind, hash, path) ON CONFLICT REPLACE);
CREATE INDEX IF NOT EXISTS kept_by_checks ON kept_reviews (kind, path) WHERE base_hash IS NOT NULL;
"""
NEW_FILE = ""  # the `base_hash` of a file that the base lacks
_MOST_OF_RUNS = 10_000
_MOST_OF_CHECKS = 10_000


class KeptReview(NamedTuple):
    review: Review
    base_hash: str | None = None  # of the text that a check compared it with; None if a run made it
    branch: str = ""  # on which it was checked

    @property
    def is_of_check(self) -> bool:
        return self.base_hash is not None


class KeptReviews:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, reviews: Iterable[KeptReview], call_ids: Iterable[str] = ()) -> None:
        """Keeps reviews in place of the answers of these calls."""
        rows = []
        for review, base_hash, branch in reviews:
            data = zlib.compress(msgspec.json.encode(review), 1)
            rows.append(
                (review.kind, review.own_hash, os.fsencode(review.unit.path), base_hash, os.fsencode(branch), data)
            )
        sql = "INSERT INTO kept_reviews (kind, hash, path, base_hash, branch, review) VALUES (?, ?, ?, ?, ?, ?)"
        self._database.write((sql, rows), CallLog.used_up(call_ids))

    def hashes(self, kind: Kind, *, of_runs_too: bool) -> set[str]:
        """Returns the hashes of the texts that have a review."""
        query = "SELECT hash FROM kept_reviews WHERE kind = ? AND (? OR base_hash IS NOT NULL)"
        return set(self._database.column(query, kind, of_runs_too))

    def of_text(self, kind: Kind, text_hash: str) -> list[KeptReview]:
        """Returns the reviews of this text under any name, latest first."""
        return self._select("kind = ? AND hash = ? ORDER BY id DESC", kind, text_hash)

    def last_check(self, kind: Kind, path: str, base_hash: str, branch: str) -> Review | None:
        """Returns the review from the last check of this file on this branch, against the same text."""
        condition = "kind = ? AND path = ? AND base_hash = ? AND branch = ? ORDER BY id DESC LIMIT 1"
        for kept in self._select(condition, kind, os.fsencode(path), base_hash, os.fsencode(branch)):
            return kept.review
        return None

    def _select(self, condition: str, *values: object) -> list[KeptReview]:
        found = []
        rows = self._database.rows(f"SELECT review, base_hash, branch FROM kept_reviews WHERE {condition}", *values)
        for data, base_hash, branch in rows:
            with suppress(Unreadable):  # a newer version wrote it
                found.append(KeptReview(read_review(zlib.decompress(data).decode()), base_hash, os.fsdecode(branch)))
        return found

    def drop_oldest(self) -> None:
        """Runs and checks each have their own room, so that a sweep pushes out no check."""
        sql = (
            "DELETE FROM kept_reviews WHERE id IN "
            "(SELECT id FROM kept_reviews WHERE (base_hash IS NULL) = ? ORDER BY id DESC LIMIT -1 OFFSET ?)"
        )
        self._database.write((sql, [(True, _MOST_OF_RUNS), (False, _MOST_OF_CHECKS)]))
