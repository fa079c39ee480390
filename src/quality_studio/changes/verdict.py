"""The verdict on a change, and its gate. Neither looks at the agent's judgement."""

from quality_studio.formats.change import Cause, ChangeVerdict, Delta, TouchedFile


def causes(delta: Delta, *, allow_unreviewed: bool = False, new_boundaries: bool = False) -> dict[Cause, int]:
    """Why the change fails the gate, and how often. Empty if it passes."""
    counts: dict[Cause, int] = {
        "lower-grade": sum(move.regression for move in delta.grades),
        "new-finding": sum(finding.gates for finding in delta.findings.new),
        "unreviewed": 0 if allow_unreviewed else len({item.unit_path for item in delta.unreviewed}),
        "new-boundary": len(delta.boundaries.new) if new_boundaries else 0,
    }
    return {cause: count for cause, count in counts.items() if count}


def verdict_of(files: list[TouchedFile], delta: Delta) -> ChangeVerdict:
    """Triage is no improvement. A move outdates the aggregates above it, and is still no change in quality."""
    if causes(delta):
        return "regression"
    findings, boundaries = delta.findings, delta.boundaries
    earned = (move for move in delta.grades if move.note is None)
    if findings.resolved or any((move.after or 0) > (move.before or 0) for move in earned):
        return "improvement"
    told = (delta.grades, delta.policy, findings.new, boundaries.new, boundaries.changed, boundaries.removed)
    stale = any(item.level in ("file", "function") for item in delta.newly_stale)
    return "neutral" if any(told) or stale or any(file.text_changed for file in files) else "no-quality-delta"
