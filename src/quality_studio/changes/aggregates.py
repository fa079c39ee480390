"""Whether a change made a namespace, module or project statement stale, told without reading all its files."""

from collections.abc import Iterable
from functools import cache

from quality_studio.changes import reach
from quality_studio.changes.commit_pair import CommitPair, Held
from quality_studio.formats import hashes, layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import State
from quality_studio.state.committed import CommitState
from quality_studio.system import git_history

_WITNESSES = 200
_NAMED = 5


class Aggregates:
    def __init__(self, change: CommitPair, before: CommitState) -> None:
        self._change, self._before = change, before
        self._changed_since = cache(self._files_changed_since)

    def state_after(self, old: Held, new: Held) -> tuple[State, str | None]:
        """`fresh` stands for all that is not this change's doing."""
        before, after, unit = self._before, self._change.after, new.summary.unit
        differing = _differing(after, new, after.paths)
        recorded = {item.id: item.content_hash for item in new.review.review_inputs.standards}
        files = [member.path for member in new.review.aggregate.members] if new.review.aggregate else []
        changed = reach.changed_guidelines(before, after)
        applying = {
            item.id: item.content_hash
            for item in after.guidelines
            if not item.why_not(new.summary.kind, unit.level, files)
        }
        drifted = sorted({item.id for item in changed if recorded.get(item.id) != applying.get(item.id)})
        if not (differing or drifted) or self._was_stale(old):
            return "fresh", None
        if differing:
            more = f" and {len(differing) - _NAMED} more" * (len(differing) > _NAMED)
            return "stale", f"changed: {', '.join(differing[:_NAMED])}{more}"
        return "policyDrift", f"guidelines changed: {', '.join(drifted)}"

    def _was_stale(self, old: Held) -> bool:
        """By the touched files, and by those that changed between the sidecar's last commit and the base."""
        before = self._before
        if _differing(before, old, before.paths):
            return True
        written = git_history.last_change(self._change.repository.root, before.commit, old.file)
        since = self._changed_since(written) if written and written != before.commit else []
        witnesses = [path for path in since if layout.is_within(path, old.summary.path)][:_WITNESSES]
        if not witnesses:
            return False
        with CommitState(self._change.repository, before.commit, witnesses) as side:
            return bool(_differing(side, old, witnesses))

    def _files_changed_since(self, commit: str) -> list[str]:
        found = git_history.differences(self._change.repository.root, commit, self._before.commit, renames=False)
        return [item.path for item in found if not item.is_own]


def _differing(side: CommitState, held: Held, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that the commit has otherwise than the statement covered them."""
    unit, aggregate = held.summary.unit, held.review.aggregate
    members = {member.path: member for member in aggregate.members} if aggregate else {}
    controls = {path: found for path, selector, found in held.summary.covered if selector == "aggregate-control"}
    its_module = Unit("module", unit.path)

    def differs(path: str) -> bool:
        if path in controls and controls[path] != side.hash_of(path):
            return True
        if path not in controls and unit.level != "namespace" and path in side.hierarchy.manifests_of(its_module):
            return side.hash_of(path) is not None
        source, member = side.hierarchy.files.get(path), members.get(path)
        if not source or not source.content_hash:
            return member is not None
        if member is None:
            return _holds(side, unit, path)
        return not member.subject_hash.endswith(
            hashes.reviewed_hash(member.unit_id, side.hierarchy.inputs(Unit("file", path)))
        )

    return [path for path in paths if layout.is_within(path, unit.path) and differs(path)]


def _holds(side: CommitState, unit: Unit, path: str) -> bool:
    if unit.level != "module":
        return unit.level == "project" or layout.folder_of(path) == unit.path
    modules = (found.path for found in side.aggregates if found.level == "module")
    return unit.path == max((m for m in modules if layout.is_within(path, m)), key=lambda m: (m != ".", len(m)))
