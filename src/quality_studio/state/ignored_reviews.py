"""Keeps out of the repository the quotes of a file that is withheld, or that was deleted uncommitted.

Every sidecar loses such quotes to the cache. The sidecars of a file that no other clone has go there whole. Those of an
excluded file stay, so that every clone has its reviews again when the exclusion goes.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from quality_studio.formats.hashes import hex_of
from quality_studio.formats.record import Record, Unreadable
from quality_studio.formats.review import MAX_BYTES, read_review
from quality_studio.formats.sidecar import encode_review
from quality_studio.source.working_tree import WorkingTree
from quality_studio.state.orphans import find_orphans
from quality_studio.state.sidecars import WorkingSidecars
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.withheld import (
    is_withheld,
    paths_quoted_in,
    with_quotes_from,
    withheld_among,
    without_quotes_of,
)
from quality_studio.state.working import WorkingState
from quality_studio.system import git
from quality_studio.system.atomic import write_atomically
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode

_FOLDER = "set-aside"  # in the cache
_QUOTES_FOLDER = "set-aside-quotes"


class _SetAside(Record, frozen=True):
    path: str  # of the unit
    file: str
    data: bytes


class _Original(Record, frozen=True):
    """A sidecar as it would be with its quotes of these `paths`."""

    file: str
    paths: list[str]
    data: bytes


def set_aside_ignored(state: WorkingState) -> None:
    """Moves the sidecars of ignored and of discarded files to the cache, and takes withheld code out of the others."""
    repository = state.repository
    for summary in _reviews_of_ignored(state) + _reviews_of_discarded(state):
        with suppress(Unreadable):
            data = repository.read(summary.file, MAX_BYTES)
            if data is None:  # it has gone since the scan
                continue
            kept = msgspec.msgpack.encode(_SetAside(path=summary.path, file=summary.file, data=data))
            write_atomically(repository.cache / _FOLDER / hex_of(summary.file), kept)
            repository.remove(summary.file)
    for summary in (*state.reviews.summaries.values(), *state.reviews.duplicates):
        if withheld_among(state.tree, summary.quoted):
            _rewrite_quotes(state.tree, state.sidecars, summary.file)


def _reviews_of_ignored(state: WorkingState) -> list[ReviewSummary]:
    summaries = [*state.reviews.summaries.values(), *state.reviews.duplicates]
    return [summary for summary in summaries if state.tree.is_ignored(summary.path)]


def _reviews_of_discarded(state: WorkingState) -> list[ReviewSummary]:
    """Returns the uncommitted reviews that quote a deleted file which the last commit lacks, such as a scratch script.

    One that a renamed file or moved code will take over is not among them.
    """
    of_deleted = []
    for summary in state.reviews.summaries.values():
        if summary.fingerprints and not summary.unit.is_aggregate and state.tree.is_gone(summary.path):
            of_deleted.append(summary)
    if not of_deleted:
        return []
    uncommitted = set(git.uncommitted(state.repository.root))
    discarded = [summary for summary in of_deleted if summary.file in uncommitted and summary.path not in uncommitted]
    if not discarded:
        return []
    unclaimed = {orphan.sidecar for orphan in find_orphans(state) if not orphan.renamed_to}
    return [summary for summary in discarded if summary.file in unclaimed and not summary.moved]


def bring_back(repository: Repository) -> None:
    """Restores the sidecars and the quotes that were set aside, as far as their files are there and not withheld."""
    removed = list((repository.cache / _FOLDER).glob("*"))
    unquoted = list((repository.cache / _QUOTES_FOLDER).glob("*"))
    if not removed and not unquoted:
        return
    tree = WorkingTree(repository)
    sidecars = WorkingSidecars(repository)
    for cache_file in removed:
        with suppress(OSError, msgspec.DecodeError):
            sidecar = msgspec.msgpack.decode(cache_file.read_bytes(), type=_SetAside)
            if sidecar.path in tree.listed or tree.has_files_below(sidecar.path):
                if not repository.statuses([sidecar.file]):
                    repository.write(sidecar.file, sidecar.data)
                    _rewrite_quotes(tree, sidecars, sidecar.file)  # its file may be excluded by now
                cache_file.unlink()
    for cache_file in unquoted:
        original = _read_original(cache_file)
        if original and _hidden_among(tree, original.paths) != set(original.paths):
            _rewrite_quotes(tree, sidecars, original.file)


def _rewrite_quotes(tree: WorkingTree, sidecars: WorkingSidecars, file: str) -> None:
    """Leaves in a sidecar the quotes that it may hold today. The cache has the others."""
    repository = tree.repository
    cache_file = repository.cache / _QUOTES_FOLDER / hex_of(file)
    with suppress(Unreadable):
        stored = sidecars.read_unmasked(file)
        whole = stored
        hidden: set[str] = set()
        if original := _read_original(cache_file):
            whole = with_quotes_from(stored, read_review(decode(original.data)))
            hidden = _hidden_among(tree, paths_quoted_in(whole).intersection(original.paths))
        hidden |= withheld_among(tree, paths_quoted_in(whole))
        if hidden:
            original = _Original(file=file, paths=sorted(hidden), data=encode_review(whole))
            write_atomically(cache_file, msgspec.msgpack.encode(original))
        allowed = without_quotes_of(whole, hidden)
        if allowed != stored:
            repository.write(file, sidecars.encode(allowed, file))
        if not hidden:
            cache_file.unlink(missing_ok=True)


def _hidden_among(tree: WorkingTree, paths: Iterable[str]) -> set[str]:
    """The quotes of a withheld file do not come back when that file is deleted."""
    return {path for path in paths if path not in tree.listed or is_withheld(tree, path)}


def _read_original(cache_file: Path) -> _Original | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(cache_file.read_bytes(), type=_Original)
    return None
