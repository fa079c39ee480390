"""The deterministic part of a change review. Nothing here writes a file or calls a model."""

from collections.abc import Collection
from typing import Literal

from quality_studio.changes import transitions, units
from quality_studio.changes.boundaries import boundary_delta, lost_authentication
from quality_studio.changes.commit_pair import CommitPair, open_commits
from quality_studio.changes.earlier_findings import EarlierFindings
from quality_studio.changes.findings import findings_delta
from quality_studio.changes.gating import Gating
from quality_studio.changes.origin import Origins
from quality_studio.changes.policy import policy_changes
from quality_studio.changes.sensor_verdicts import worse_verdicts
from quality_studio.changes.store import NOT_ASKED, with_stored
from quality_studio.changes.transitions import Transition
from quality_studio.changes.verdict import causes, verdict_of
from quality_studio.formats.change import DEFAULT_FAIL_ON, FOLDER, VERSION, ChangeReview, ChangeSet, Delta, TouchedFile
from quality_studio.formats.judgement import Economy
from quality_studio.formats.layout import LEDGER, selects
from quality_studio.formats.words import Kind, Severity
from quality_studio.state.decisions import today
from quality_studio.system import git
from quality_studio.system.git_history import Difference
from quality_studio.system.git_objects import SUBMODULE, GitEntry
from quality_studio.system.repository import Repository
from quality_studio.system.text import printable

_WRITTEN_BY_DIFF = (FOLDER, LEDGER, ".quality/.gitattributes", ".quality/.npmignore")


def review_change(repository: Repository, transition: Transition, fail_on: Severity = DEFAULT_FAIL_ON) -> ChangeReview:
    """Returns the review of a change, with the judgement that is stored for the same commits, if there is one."""
    with open_commits(repository, transition) as change:
        files = [_touched_file(change, difference) for difference in change.files]
        delta = delta_of(change, fail_on)
        resolves_counted_finding = EarlierFindings(change).any_counted(delta.findings.resolved)
        characters = sum(_characters(change, difference) for difference in change.files)
    result = transition.result
    change_set = ChangeSet(
        base_commit=transition.base,
        head_commit=transition.merged or result.id,
        merge_commit=result.id if transition.merged else None,
        title=units.storable_line(result.subject),
        committed_at=result.time,
        files=files,
    )
    review = ChangeReview(
        schema_version=VERSION,
        key=transition.key,
        change_set=change_set,
        delta=delta,
        judgement=NOT_ASKED,
        economy=Economy(measured_on=today().isoformat(), characters_sent=0, touched_characters=characters),
        verdict=verdict_of(files, delta, resolves_counted_finding=resolves_counted_finding),
        fail_on=fail_on,
        causes=causes(delta),
    )
    return with_stored(repository, review)


def delta_of(
    change: CommitPair, fail_on: Severity, *, kinds: Collection[Kind] | None = None, unasked: Collection[str] = ()
) -> Delta:
    """For `kinds` see `units.unreviewed`, and for `unasked` see `Origins`."""
    earlier_findings = EarlierFindings(change)
    boundaries = boundary_delta(change)
    return Delta(
        grades=units.grade_moves(change),
        findings=findings_delta(change, Gating(Origins(change, unasked), earlier_findings, fail_on)),
        newly_stale=units.newly_stale(change),
        unreviewed=units.unreviewed(change, kinds),
        boundaries=boundaries,
        policy=policy_changes(change),
        worse_sensor_verdicts=worse_verdicts(change, earlier_findings),
        lost_authentication=lost_authentication(change, boundaries),
    )


def recent_changes(repository: Repository, count: int) -> list[ChangeReview]:
    """Returns the last changes of the current branch, newest first, as far as the clone has them."""
    head = git.commit_of(repository.root, "HEAD")
    if head is None:
        return []
    steps = transitions.steps(repository.root, head, count, as_far_as_fetched=True)
    return [review_change(repository, step) for step in steps]


def uncommitted_work(repository: Repository) -> list[str]:
    """Returns the uncommitted paths, without those that a change review itself leaves behind."""
    return [printable(path) for path in git.uncommitted(repository.root) if not selects(_WRITTEN_BY_DIFF, path)]


def _touched_file(change: CommitPair, difference: Difference) -> TouchedFile:
    old_path = old_blob = new_path = new_blob = out_of_scope = None
    info = change.info_before(difference.path)
    if difference.old:
        old_path = printable(difference.old.path)
        old_blob = difference.old.entry.id
    if difference.new:
        new_path = printable(difference.new.path)
        new_blob = difference.new.entry.id
        info = change.after.tree.listed[difference.path]
    if info and info.category:
        out_of_scope = units.storable_line(info.reason or "")
    return TouchedFile(
        status=_status_of(difference),
        type=_type_of(difference.versions[-1].entry),
        old_path=old_path,
        new_path=new_path,
        old_blob=old_blob,
        new_blob=new_blob,
        text_changed=change.text_changed(difference),
        out_of_scope=out_of_scope,
    )


def _status_of(difference: Difference) -> Literal["added", "modified", "deleted", "renamed"]:
    if difference.old is None:
        return "added"
    if difference.new is None:
        return "deleted"
    if difference.old.path == difference.new.path:
        return "modified"
    return "renamed"


def _type_of(entry: GitEntry) -> Literal["file", "link", "submodule"]:
    if entry.is_file:
        return "file"
    if entry.mode == SUBMODULE:
        return "submodule"
    return "link"


def _characters(change: CommitPair, difference: Difference) -> int:
    """Returns the length of a text file after the change, or before it if it was deleted."""
    side = change.after if difference.new else change.before
    assert side  # a root commit deletes nothing
    info = side.tree.listed[difference.path]
    if info.content_hash:
        return info.characters
    text = side.tree.unmasked_text(difference.path) or ""
    if "\0" in text:
        return 0
    return len(text)
