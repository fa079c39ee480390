"""Finds the words, which are the description and the fix, that a finding had in a run.

They are most of its bytes, so a snapshot does not repeat those of the sidecars. A run that ends or rewords a finding
keeps the earlier words in its own snapshot.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from msgspec.structs import replace

from quality_studio.errors import QualityError
from quality_studio.findings.listed import ListedFinding, list_as_recorded, list_moved, without_quote
from quality_studio.formats.layout import sidecar_path
from quality_studio.formats.record import Unreadable
from quality_studio.formats.review import read_review
from quality_studio.formats.words import Level
from quality_studio.runs.history import snapshot_path, snapshots_after
from quality_studio.runs.snapshot import Snapshot
from quality_studio.state.working import WorkingState
from quality_studio.system import git, git_history
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode

_LOST = "This clone no longer has the description of this finding."
_Key = tuple[str, Level]  # a function and its file may both have reported a finding, each in its own words


def _key(finding: ListedFinding) -> _Key:
    return finding.fingerprint, finding.level


def run_with_words(repository: Repository, run: Snapshot) -> Snapshot:
    findings = []
    for unit in run.units:
        findings += unit.findings
    completed = iter(with_words(repository, run, findings))
    units = []
    for unit in run.units:
        units.append(replace(unit, findings=[next(completed) for _ in unit.findings]))
    return replace(run, units=units)


def with_words(repository: Repository, run: Snapshot, findings: list[ListedFinding]) -> list[ListedFinding]:
    """Returns these findings of the run, in the same order, each with its words."""
    missing = {_key(finding) for finding in findings if not finding.description}
    found: dict[_Key, ListedFinding] = {}
    for source in (_in_later_runs, _in_sidecars, _in_commit_of_run):
        if not missing:
            break
        with suppress(QualityError):  # another source may have them
            for copy in source(repository, run, frozenset(missing)):
                if _key(copy) in missing:
                    missing.remove(_key(copy))
                    found[_key(copy)] = copy

    completed = []
    for finding in findings:
        if finding.description:
            completed.append(finding)
        elif worded := found.get(_key(finding)):
            completed.append(replace(finding, description=worded.description, recommendation=worded.recommendation))
        else:
            completed.append(replace(finding, description=_LOST))
    return completed


def _in_later_runs(repository: Repository, run: Snapshot, wanted: Collection[_Key]) -> Iterator[ListedFinding]:
    for later in snapshots_after(repository, run):
        for unit in later.units:
            yield from unit.reworded
            yield from unit.resolved


def _in_sidecars(repository: Repository, run: Snapshot, wanted: Collection[_Key]) -> Iterator[ListedFinding]:
    state = WorkingState(repository)
    holders = []
    for summary in state.reviews.with_conflict_sides():
        is_holder = any((fingerprint, summary.level) in wanted for fingerprint in summary.fingerprints)
        if is_holder and summary.kind == run.kind:
            holders.append(summary)
    state.tree.prefetch({summary.path for summary in holders})
    for summary in holders:
        for review in state.reviews_in(summary.file):
            yield from map(without_quote, list_as_recorded(review) + list_moved(review))


def _in_commit_of_run(repository: Repository, run: Snapshot, wanted: Collection[_Key]) -> Iterator[ListedFinding]:
    """A sidecar that was deleted since is in the commit that brought the snapshot."""
    commit = git_history.last_change(repository.root, "HEAD", snapshot_path(run.run_id))
    if commit is None:
        return
    names = []
    for unit in run.units:
        if any(_key(finding) in wanted for finding in unit.findings):
            names.append(f"{commit}:{sidecar_path(unit.unit, run.kind)}")
    for blob in git.read_blobs(repository.root, names):
        with suppress(Unreadable):
            yield from map(without_quote, list_as_recorded(read_review(decode(blob or b""))))
