"""The deterministic part of a change review. Nothing here writes a file or calls a model."""

from quality_studio.changes import transitions, units
from quality_studio.changes.boundaries import boundary_delta
from quality_studio.changes.commit_pair import CommitPair, compare
from quality_studio.changes.findings import Findings
from quality_studio.changes.policy import policy_changes
from quality_studio.changes.store import NOT_ASKED, with_stored
from quality_studio.changes.transitions import Transition
from quality_studio.changes.verdict import verdict_of
from quality_studio.formats.change import FOLDER, VERSION, ChangeReview, ChangeSet, Delta, TouchedFile
from quality_studio.formats.judgement import Economy
from quality_studio.formats.layout import LEDGER, is_within
from quality_studio.state.decisions import today
from quality_studio.system import git
from quality_studio.system.git_history import Difference
from quality_studio.system.git_objects import SUBMODULE
from quality_studio.system.repository import Repository
from quality_studio.system.text import printable

_OUR_OWN = (FOLDER, LEDGER, ".quality/.gitattributes", ".quality/.npmignore")


def review_change(repository: Repository, transition: Transition) -> ChangeReview:
    """With the judgement that is stored for the same commits, if there is one."""
    with compare(repository, transition) as change:
        files = [_touched(change, item) for item in change.files]
        delta = Delta(
            grades=list(units.grade_moves(change)),
            findings=Findings(change).delta(),
            newly_stale=list(units.newly_stale(change)),
            unreviewed=list(units.unreviewed(change)),
            boundaries=boundary_delta(change),
            policy=policy_changes(change),
        )
        characters = sum(_characters(change, item) for item in change.files)
    result = transition.result
    change_set = ChangeSet(
        base_commit=transition.base,
        head_commit=transition.merged or result.id,
        merge_commit=result.id if transition.merged else None,
        title=units.shown(result.subject),
        committed_at=result.time,
        files=files,
    )
    review = ChangeReview(
        schema_version=VERSION,
        key=transition.key,
        change_set=change_set,
        delta=delta,
        judgement=NOT_ASKED,
        economy=Economy(today().isoformat(), 0, characters),
        verdict=verdict_of(files, delta),
    )
    return with_stored(repository, review)


def recent_changes(repository: Repository, count: int) -> list[ChangeReview]:
    """The last transitions of the current branch, newest first, as far as the clone has them."""
    head = git.commit_of(repository.root, "HEAD")
    steps = transitions.steps(repository.root, head, count, as_far_as_fetched=True) if head else []
    return [review_change(repository, step) for step in steps]


def uncommitted_work(repository: Repository) -> list[str]:
    """Without what a change review itself leaves behind."""
    paths = git.uncommitted(repository.root)
    return [printable(path) for path in paths if not any(is_within(path, own) for own in _OUR_OWN)]


def _touched(change: CommitPair, item: Difference) -> TouchedFile:
    old, new = item
    entry = item.versions[-1].entry
    source = change.after.listed[item.path] if new else change.source_before(item.path)
    return TouchedFile(
        status="added" if not old else "deleted" if not new else "modified" if old.path == new.path else "renamed",
        type="file" if entry.is_file else "submodule" if entry.mode == SUBMODULE else "link",
        old_path=printable(old.path) if old else None,
        new_path=printable(new.path) if new else None,
        old_blob=old.entry.id if old else None,
        new_blob=new.entry.id if new else None,
        text_changed=change.text_changed(item),
        out_of_scope=units.shown(source.reason or "") if source and source.category else None,
    )


def _characters(change: CommitPair, item: Difference) -> int:
    side = change.after if item.new else change.before
    assert side  # a root commit deletes nothing
    if side.listed[item.path].content_hash:
        return side.listed[item.path].characters
    text = side.text(item.path) or ""
    return 0 if "\0" in text else len(text)
