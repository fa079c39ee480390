"""What a run says of each of its units."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from quality_studio.formats.layout import Unit
from quality_studio.formats.run import ListedFinding, OutcomeName, UnitOutcome
from quality_studio.formats.statement import Statement
from quality_studio.formats.words import Kind
from quality_studio.standing.heads import Head, head_of
from quality_studio.standing.listing import as_recorded, recorded_in
from quality_studio.standing.survey import Survey


def bare_outcome(unit: Unit, name: OutcomeName, reason: str | None = None) -> UnitOutcome:
    return UnitOutcome(unit.level, unit.path, name, unit.symbol, reason)


def outcome_of(survey: Survey, statement: Statement, name: OutcomeName, before: Statement | None = None) -> UnitOutcome:
    findings = as_recorded(statement, survey.triage)
    outcome = _graded(survey, head_of("", statement), name, findings)
    earlier = as_recorded(before, survey.triage) if before else []
    if before and before.unit.path != statement.unit.path:
        outcome = replace(outcome, renamed_from=before.unit.path)
    if name != "reviewed":
        return outcome
    had, has = {item.fingerprint for item in earlier}, {item.fingerprint for item in findings}
    resolved = [item for item in earlier if item.fingerprint not in has and not item.unverified]
    return replace(
        outcome, new=[item.fingerprint for item in findings if item.fingerprint not in had], resolved=resolved
    )


def fresh_outcomes(survey: Survey, units: Iterable[Unit], kind: Kind) -> Iterator[UnitOutcome]:
    heads = [survey.index.heads[unit, kind] for unit in units]
    findings = recorded_in(survey, (file for file, head in heads if head.fingerprints))
    return (_graded(survey, head, "skippedFresh", findings.get(file, [])) for file, head in heads)


def _graded(survey: Survey, head: Head, name: OutcomeName, findings: list[ListedFinding]) -> UnitOutcome:
    scored = survey.score(head)
    return replace(
        bare_outcome(head.unit, name, scored.cap),
        score=scored.score,
        recorded_score=head.score if head.fingerprints else None,
        share_seen=head.share_seen,
        unavailable=head.unavailable,
        findings=findings,
    )
