"""What changed between two sets of findings. A run, `runs compare` and `diff` all ask here."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import Kind

# A finding that is missing later is `resolved` only if its code is deleted, or whoever reported it has withdrawn it.
# Otherwise it is `unreviewed` (no review covers the later text), `unscanned` (its sensor did not check it), or
# `dropped` (a review lacks it and does not say that it ended, as when someone edits or deletes a sidecar).
Fate = Literal["new", "kept", "resolved", "unreviewed", "unscanned", "dropped"]


def _code_gone(finding: ListedFinding) -> bool:
    return finding.code_gone


@dataclass(frozen=True, kw_only=True)
class UnitFindings:
    """The findings of one unit in one kind at two times, and what is known of the later one."""

    unit: Unit
    kind: Kind
    before: Sequence[ListedFinding]
    after: Sequence[ListedFinding]
    is_reviewed: bool  # a review covers the later text
    checked_by: Collection[str]  # the sensors that checked the later text
    ended: Collection[str] | None = None  # the short ids that the later review records as ended, if it keeps a record
    is_code_gone: Callable[[ListedFinding], bool] = _code_gone  # asked only of a finding that is missing later


@dataclass(frozen=True)
class FindingChange:
    fate: Fate
    holder: UnitFindings
    finding: ListedFinding  # its later form, if it has one
    before: ListedFinding | None = None  # the earlier form of a finding that was kept


def compare_findings(units: Sequence[UnitFindings]) -> list[FindingChange]:
    """Returns the fate of each finding. One that has moved from one of the units to another is kept."""
    before: dict[tuple[Kind, str], ListedFinding] = {}
    after: set[tuple[Kind, str]] = set()
    ended: set[tuple[Kind, str]] = set()
    for unit in units:
        ended.update((unit.kind, short_id) for short_id in unit.ended or ())
        for finding in unit.before:
            before[unit.kind, finding.fingerprint] = finding
        for finding in unit.after:
            after.add((unit.kind, finding.fingerprint))

    changes = []
    for unit in units:
        for finding in unit.after:
            earlier = before.get((unit.kind, finding.fingerprint))
            changes.append(FindingChange("kept" if earlier else "new", unit, finding, earlier))
        for finding in unit.before:
            if (unit.kind, finding.fingerprint) in after:
                continue
            fate: Fate = "resolved" if (unit.kind, finding.short_id) in ended else _fate_of_missing(finding, unit)
            changes.append(FindingChange(fate, unit, finding))
    return changes


def with_fate(changes: list[FindingChange], fate: Fate) -> list[ListedFinding]:
    return [change.finding for change in changes if change.fate == fate]


def _fate_of_missing(finding: ListedFinding, unit: UnitFindings) -> Fate:
    if unit.is_code_gone(finding):
        return "resolved"
    if not unit.is_reviewed:
        return "unreviewed"
    if finding.sensor and finding.sensor not in unit.checked_by:
        return "unscanned"
    if not finding.sensor and unit.ended is not None:
        return "dropped"
    return "resolved"
