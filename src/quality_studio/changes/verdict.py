"""The verdict on a change. It rests on findings: neither on points, nor on the agent's judgement."""

from collections import Counter

from quality_studio.formats.change import Cause, ChangeVerdict, Delta, TouchedFile


def causes(delta: Delta) -> dict[Cause, int]:
    """Counts the reasons why the change is a regression. The result is empty if it is none."""
    counts: Counter[Cause] = Counter()
    for finding in delta.findings.new:
        if finding.gates:
            counts["new-finding"] += 1
    for finding in delta.findings.persisting:
        if finding.gates:
            counts["worse-finding"] += 1
    if delta.worse_sensor_verdicts:
        counts["worse-sensor-verdict"] = len(delta.worse_sensor_verdicts)
    if delta.lost_authentication:
        counts["lost-authentication"] = len(delta.lost_authentication)
    if delta.unreviewed:
        counts["unreviewed"] = len({unit.unit_path for unit in delta.unreviewed})
    return dict(counts)


def verdict_of(files: list[TouchedFile], delta: Delta, *, resolves_counted_finding: bool) -> ChangeVerdict:
    if causes(delta):
        return "regression"
    if resolves_counted_finding:
        return "improvement"
    if _touches_quality(files, delta):
        return "neutral"
    return "no-quality-delta"


def _touches_quality(files: list[TouchedFile], delta: Delta) -> bool:
    if delta.grades or delta.policy or delta.findings.new or delta.findings.resolved:
        return True
    if delta.boundaries.new or delta.boundaries.changed or delta.boundaries.removed:
        return True
    # Moving a file outdates the reviews of the aggregates above it, and is still no change in quality.
    if any(unit.level in ("file", "function") for unit in delta.newly_stale):
        return True
    return any(file.text_changed for file in files)
