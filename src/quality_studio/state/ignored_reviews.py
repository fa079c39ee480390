"""Keeps out of the repository the reviews that quote a file which git ignores, or which was deleted uncommitted."""

from contextlib import suppress

import msgspec
from msgspec.structs import replace

from quality_studio.formats.finding import Finding
from quality_studio.formats.hashes import hex_of
from quality_studio.formats.record import Record, Unreadable
from quality_studio.formats.review import MAX_BYTES, Review
from quality_studio.source.quotations import without_source
from quality_studio.source.working_tree import WorkingTree
from quality_studio.state.orphans import find_orphans
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.working import WorkingState
from quality_studio.system import git
from quality_studio.system.atomic import write_atomically
from quality_studio.system.repository import Repository

_FOLDER = "set-aside"  # in the cache


class _SetAside(Record, frozen=True):
    path: str  # of the unit
    file: str
    data: bytes


def set_aside_ignored(state: WorkingState) -> None:
    """Moves the sidecars of ignored and of discarded files to the cache, and takes ignored code out of the others."""
    repository = state.repository
    for summary in reviews_of_ignored(state) + _reviews_of_discarded(state):
        with suppress(Unreadable):
            data = repository.read(summary.file, MAX_BYTES) or b""
            kept = msgspec.msgpack.encode(_SetAside(path=summary.path, file=summary.file, data=data))
            write_atomically(repository.cache / _FOLDER / hex_of(summary.file), kept)
            repository.remove(summary.file)
    _drop_quotes_of_ignored(state)


def reviews_of_ignored(state: WorkingState) -> list[ReviewSummary]:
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
    """Restores the sidecars that were set aside, for the units that are there and that git ignores no more."""
    cache_files = list((repository.cache / _FOLDER).glob("*"))
    if not cache_files:
        return
    tree = WorkingTree(repository)
    for cache_file in cache_files:
        with suppress(OSError, msgspec.DecodeError):
            sidecar = msgspec.msgpack.decode(cache_file.read_bytes(), type=_SetAside)
            if sidecar.path in tree.listed or tree.has_files_below(sidecar.path):
                if not repository.statuses([sidecar.file]):
                    repository.write(sidecar.file, sidecar.data)
                cache_file.unlink()


def _drop_quotes_of_ignored(state: WorkingState) -> None:
    """A namespace, module or project review quotes many files, and any finding may stand in another one."""
    for summary in state.reviews.summaries.values():
        if not (summary.moved or summary.dependencies or (summary.findings and summary.unit.is_aggregate)):
            continue
        with suppress(Unreadable):
            review = state.sidecars.read_unmasked(summary.file)
            ignored = {path for path in review.quoted_paths if state.tree.is_ignored(path)}
            without_quotes = _without_quotes_of(review, ignored)
            if without_quotes != review:
                state.repository.write(summary.file, state.sidecars.encode(without_quotes, summary.file))


def _without_quotes_of(review: Review, paths: set[str]) -> Review:
    def cleared(finding: Finding) -> Finding:
        if not finding.evidence or paths.isdisjoint(location.path for location in finding.locations):
            return finding
        topic = f"{finding.title} {finding.description}"
        return replace(
            finding,
            evidence=None,
            title=without_source(finding.title, finding.evidence, topic),
            description=without_source(finding.description, finding.evidence, topic),
            recommendation=without_source(finding.recommendation, finding.evidence, topic),
        )

    findings = [cleared(finding) for finding in review.findings]
    return replace(review, findings=findings, moved=[cleared(finding) for finding in review.moved])
