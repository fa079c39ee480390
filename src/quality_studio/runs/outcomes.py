"""What a run says of each of its units."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind
from quality_studio.runs.snapshot import OutcomeName, UnitOutcome
from quality_studio.state.listing import as_recorded, recorded_in
from quality_studio.state.summaries import ReviewSummary, summary_of
from quality_studio.state.working import WorkingState


def bare_outcome(unit: Unit, name: OutcomeName, reason: str | None = None) -> UnitOutcome:
    return UnitOutcome(unit.level, unit.path, name, unit.symbol, reason)


def outcome_of(state: WorkingState, review: Review, name: OutcomeName, before: Review | None = None) -> UnitOutcome:
    findings = as_recorded(review, state.triage)
    outcome = _graded(state, summary_of("", review), name, findings)
    earlier = as_recorded(before, state.triage) if before else []
    if before and before.unit.path != review.unit.path:
        outcome = replace(outcome, renamed_from=before.unit.path)
    if name != "reviewed":
        return outcome
    had, has = {item.fingerprint for item in earlier}, {item.fingerprint for item in findings}
    resolved = [item for item in earlier if item.fingerprint not in has and not item.unverified]
    return replace(
        outcome, new=[item.fingerprint for item in findings if item.fingerprint not in had], resolved=resolved
    )


def fresh_outcomes(state: WorkingState, units: Iterable[Unit], kind: Kind) -> Iterator[UnitOutcome]:
    summaries = [state.index.summaries[unit, kind] for unit in units]
    findings = recorded_in(state, (file for file, summary in summaries if summary.fingerprints))
    return (_graded(state, summary, "skippedFresh", findings.get(file, [])) for file, summary in summaries)


def _graded(
    state: WorkingState, summary: ReviewSummary, name: OutcomeName, findings: list[ListedFinding]
) -> UnitOutcome:
    scored = state.score(summary)
    return replace(
        bare_outcome(summary.unit, name, scored.cap),
        score=scored.score,
        recorded_score=summary.score if summary.fingerprints else None,
        share_seen=summary.share_seen,
        unavailable=summary.unavailable,
        findings=findings,
    )
