"""Lets a decision reach a finding that a review here reported before it, under another id."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.findings.code_hashes import lines_with
from quality_studio.findings.likeness import are_of_one_definition, has_title_of
from quality_studio.findings.triage import FindingKey
from quality_studio.formats.decision import CodeHash, Decision
from quality_studio.formats.finding import Finding, Mark
from quality_studio.state.summaries import ReviewSummary

if TYPE_CHECKING:
    from quality_studio.state.tree_state import SidecarReader


def match_decisions(sidecars: "SidecarReader", decisions: list[Decision]) -> dict[FindingKey, Decision]:
    """Returns, by finding, those of the decisions that are on nearly the same code and words. The latest prevails."""
    paths = {decision.path for decision in decisions}
    fingerprints = {decision.fingerprint for decision in decisions}
    summaries_by_topic: dict[str, list[ReviewSummary]] = {}  # by a path or a fingerprint
    for summary in sidecars.index.with_conflict_sides():
        if summary.findings and not summary.unit.is_aggregate:
            topics = paths.intersection([summary.path, *summary.other_files])
            for topic in topics | fingerprints.intersection(summary.fingerprints):
                summaries_by_topic.setdefault(topic, []).append(summary)

    matches = {}
    for decision in sorted(decisions, key=lambda decision: decision.decided_at):
        summaries = summaries_by_topic.get(decision.path, []) + summaries_by_topic.get(decision.fingerprint, [])
        ranked = []
        for finding, mark in _with_its_title(sidecars, decision, summaries):
            distance = _distance(decision, finding, mark)
            if distance is not None:
                ranked.append((distance, finding.fingerprint, mark.claim or ""))
        if ranked:
            _, fingerprint, claim = min(ranked)
            matches[fingerprint, claim or None] = decision
    return matches


def _with_its_title(
    sidecars: "SidecarReader", decision: Decision, summaries: list[ReviewSummary]
) -> Iterator[tuple[Finding, Mark]]:
    for file in {summary.file for summary in summaries if summary.kind == decision.kind}:
        for review in sidecars.unmasked_reviews(file):
            for finding in review.findings:
                if finding.locations and has_title_of(finding, decision.title, decision.claim):
                    yield finding, review.mark(finding)


def _distance(decision: Decision, finding: Finding, mark: Mark) -> tuple[bool, int] | None:
    """Compares their records and not today's text, so that a later edit or rename does not part them."""
    if decision.claim and mark.claim and not are_of_one_definition(decision.claim, mark.claim):
        return None
    if finding.fingerprint == decision.fingerprint:
        return False, 0  # the same code was quoted
    if finding.locations[0].path != decision.path:
        return None
    code = decision.code
    if code is None and finding.range is None:
        return False, 0
    if code is None or finding.range is None or mark.surroundings is None:
        return None
    lines_apart = abs(finding.range.start.line - code.line)
    if mark.surroundings.occurrences > 1 and lines_apart and not _has_same_neighbours(code, mark):
        return None  # it may be on another copy of the code
    if lines_with(code, enumerate((finding.evidence or "").split("\n"))):
        return False, lines_apart
    if not set(code.lines.split()).isdisjoint(mark.surroundings.lines.split()):
        return True, lines_apart
    return None


def _has_same_neighbours(code: CodeHash, mark: Mark) -> bool:
    return code.holder is not None and mark.holder is not None and code.holder.sketch == mark.holder.sketch
