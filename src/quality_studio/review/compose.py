"""From the answers of one or more calls to a statement."""

from dataclasses import replace

import msgspec

from quality_studio.formats import review as stored
from quality_studio.formats.evidence import Dismissed
from quality_studio.formats.finding import Finding, Location
from quality_studio.formats.grades import grade
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import timestamp
from quality_studio.formats.review import Aspect, Reading, Review, Reviewer, SubjectInput
from quality_studio.formats.words import SEVERITIES, Kind
from quality_studio.review.answers import UnitAnswer, read_object, read_unit_answer
from quality_studio.review.contract import unit_keys
from quality_studio.review.identity import Marked, reconcile
from quality_studio.review.prompts import withdrawable
from quality_studio.review.questions import aspect_title, aspects_of, prompt_reference
from quality_studio.review.sizes import BYTES_PER_TOKEN, PromptLimits
from quality_studio.review.subject import Piece, Subject
from quality_studio.system.text import clip, one_line


def read_unit_answers(text: str, pieces: list[Piece], kind: Kind) -> list[UnitAnswer | None]:
    """One verdict for each piece of a call, with its withdrawals as fingerprints; None where none can be read."""
    keys = unit_keys(len(pieces))
    answer = read_object(text, keys)
    ids = withdrawable(pieces)
    verdicts = [read_unit_answer(answer.get(key), aspects_of(kind, pieces[0].subject.unit.level)) for key in keys]
    return [
        verdict
        and replace(
            verdict, withdrawn=frozenset(ids[name].finding.fingerprint for name in verdict.withdrawn & ids.keys())
        )
        for verdict in verdicts
    ]


def closing_piece(subject: Subject, parts: list[UnitAnswer], kind: Kind, limits: PromptLimits) -> Piece:
    """The notes from which a unit that was read in parts is graded as a whole."""
    notes = [f"Part {number}: {part.score}. {one_line(part.summary, 300)}" for number, part in enumerate(parts, 1)]
    findings = sorted(
        (finding for finding, _ in _findings(subject, parts, kind) if finding.range),
        key=lambda finding: SEVERITIES.index(finding.severity),
    )
    room = max(1, (int(limits.shared * BYTES_PER_TOKEN) - sum(map(len, notes))) // 150)
    notes += (f"- {finding.severity} {finding.aspect}: {one_line(finding.title, 120)}" for finding in findings[:room])
    if len(findings) > room:
        notes.append(f"and {len(findings) - room} more findings, none above {findings[room].severity}")
    return Piece(subject, "\n".join(notes), [], [], closing=True)


def _findings(subject: Subject, verdicts: list[UnitAnswer], kind: Kind) -> list[Marked]:
    reported = [finding for verdict in verdicts for finding in verdict.findings]
    return reconcile(subject, kind, reported, frozenset().union(*(verdict.withdrawn for verdict in verdicts)))


def compose(
    subject: Subject, verdicts: list[UnitAnswer], kind: Kind, reviewer: Reviewer, reading: Reading, dismissed: Dismissed
) -> Review:
    """All verdicts bring findings, and the last one sums up. A unit scores no higher than any of its parts."""
    marked = _findings(subject, verdicts, kind)
    summary = clip(verdicts[-1].summary, 2000) or "The reviewer gave no summary."

    def rationale(aspect: str | None) -> str:
        severities = [finding.severity for finding, _ in marked if aspect in (None, finding.aspect)]
        counts = [f"{severities.count(severity)} {severity}" for severity in SEVERITIES if severity in severities]
        return f"Findings: {', '.join(counts) or 'none'}."

    aspects = [
        Aspect(name, aspect_title(name), grade(min(scores), rationale(name)))
        for name in aspects_of(kind, subject.unit.level)
        if (scores := [verdict.aspects[name] for verdict in verdicts if name in verdict.aspects])
    ]
    overall = grade(min(verdict.score for verdict in verdicts), rationale(None))
    standards = sorted((guideline.standard for guideline in subject.guidelines), key=lambda standard: standard.id)
    review = Review(
        schema=stored.SCHEMA,
        schema_version=stored.VERSION,
        unit=stored.unit_reference(subject.unit, subject.unit_id),
        reviewed_at=timestamp(),
        kind=kind,
        reviewer=reviewer,
        reviewed_hash=stored.subject_hash(subject.unit_id, subject.inputs),
        subject_inputs=subject.inputs,
        review_inputs=stored.review_inputs(standards, prompt_reference(kind, subject.unit.level)),
        grade=overall,
        summary=summary,
        aspects=aspects or [Aspect("overall", "Overall", overall)],
        findings=[finding for finding, _ in marked],
        threads=subject.previous.threads if subject.previous else None,
        aggregate=subject.aggregate,
        reading=reading,
        marks={finding.fingerprint: mark for finding, mark in marked},
    )
    return stored.with_evidence(review, subject.evidence, dismissed)


def renamed(review: Review, unit: Unit, unit_id: str, inputs: list[SubjectInput]) -> Review:
    """The same statement under its file's new name. Its findings keep their fingerprints."""
    change, old = msgspec.structs.replace, review.unit.path

    def moved(location: Location) -> Location:
        return change(location, path=unit.path) if location.path == old else location

    def all_moved(findings: list[Finding]) -> list[Finding]:
        return [change(finding, locations=list(map(moved, finding.locations))) for finding in findings]

    evidence = [
        change(item, findings=all_moved(item.findings), provenance=change(item.provenance, target=unit.path))
        for item in review.deterministic_evidence or ()
    ]
    return change(
        review,
        deterministic_evidence=evidence or None,
        unit=stored.unit_reference(unit, unit_id),
        reviewed_hash=stored.subject_hash(unit_id, inputs),
        subject_inputs=inputs,
        findings=all_moved(review.findings),
        reading=change(review.reading or Reading("full"), renamed_from=old),
    )
