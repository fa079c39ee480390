"""The verdict on a change, and its gate. Neither looks at the agent's judgement."""

from collections import Counter

from quality_studio.formats.change import Cause, ChangeVerdict, Delta, TouchedFile


def causes(delta: Delta, *, allow_unreviewed: bool = False, new_boundaries: bool = False) -> dict[Cause, int]:
    """Counts the reasons why the change fails the gate. The result is empty if it passes."""
    counts: Counter[Cause] = Counter()
    for move in delta.grades:
        if move.regression:
            counts["lower-grade"] += 1
    for finding in delta.findings.new:
        if finding.gates:
            counts["new-finding"] += 1
    if delta.unreviewed and not allow_unreviewed:
        counts["unreviewed"] = len({unit.unit_path for unit in delta.unreviewed})
    if new_boundaries and delta.boundaries.new:
        counts["new-boundary"] = len(delta.boundaries.new)
    return dict(counts)


def verdict_of(files: list[TouchedFile], delta: Delta) -> ChangeVerdict:
    if causes(delta):
        return "regression"
    if _improves(delta):
        return "improvement"
    if _touches_quality(files, delta):
        return "neutral"
    return "no-quality-delta"


def _improves(delta: Delta) -> bool:
    """Whether a finding was resolved or a score rose. A rise that has a note, as one by triage does, is not earned."""
    if delta.findings.resolved:
        return True
    for move in delta.grades:
        score_rose = (move.after or 0) > (move.before or 0)
        if score_rose and move.note is None:
            return True
    return False


def _touches_quality(files: list[TouchedFile], delta: Delta) -> bool:
    if delta.grades or delta.policy or delta.findings.new:
        return True
    if delta.boundaries.new or delta.boundaries.changed or delta.boundaries.removed:
        return True
    # Moving a file outdates the reviews of the aggregates above it, and is still no change in quality.
    if any(unit.level in ("file", "function") for unit in delta.newly_stale):
        return True
    return any(file.text_changed for file in files)
