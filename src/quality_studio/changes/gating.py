"""Whether a finding fails the gate of a change."""

from msgspec.structs import replace

from quality_studio.changes.commit_pair import CommitPair, ReviewPair
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats import layout
from quality_studio.formats.change import ChangedFinding
from quality_studio.formats.layout import Unit


class Gating:
    def __init__(self, change: CommitPair) -> None:
        self._change = change

    def decide(
        self, pair: ReviewPair, stored: ChangedFinding, finding: ListedFinding, earlier: ListedFinding | None
    ) -> ChangedFinding:
        """Returns `stored` with `gates` and `baseline` filled in.

        `finding` is at its place in the later commit. `earlier` is its form before the change, or None if it is new.
        """
        if earlier:
            return stored
        is_baseline = pair.old is None and not self._is_changed(pair.unit, finding.path)
        return replace(stored, baseline=is_baseline, gates=finding.counts and not is_baseline)

    def _is_changed(self, unit: Unit, path: str) -> bool:
        """Whether the change touched the code of a unit. For an aggregate, that is the file of the finding."""
        change = self._change
        if unit.is_aggregate:
            return any(layout.is_within(changed, path) for changed in change.changed_code)
        if unit.path not in change.changed_code:
            return False
        if not unit.symbol or not change.before:
            return True
        old = change.before.hierarchy.functions(change.old_path(unit.path)).get(unit.symbol)
        new = change.after.hierarchy.function(unit)
        return old is None or new is None or old.content_hash != new.content_hash
