"""Makes a review from the answers of one or more calls."""

from dataclasses import replace

import msgspec

from quality_studio.findings.holders import bodies_of, holder_at
from quality_studio.findings.identity import KnownFindings, reconcile
from quality_studio.findings.listed import short_id
from quality_studio.findings.placement import PlacedFinding
from quality_studio.formats.evidence import Dismissed
from quality_studio.formats.finding import Ending, Finding
from quality_studio.formats.grades import grade
from quality_studio.formats.record import timestamp
from quality_studio.formats.review import (
    SCHEMA,
    VERSION,
    Aspect,
    Reading,
    Review,
    Reviewer,
    review_inputs,
    subject_hash,
    unit_reference,
)
from quality_studio.formats.review_updates import with_evidence
from quality_studio.formats.words import SEVERITIES, Kind
from quality_studio.review.answers import ReportedFinding, UnitAnswer, read_object, read_unit_answer
from quality_studio.review.contract import unit_keys
from quality_studio.review.prompts import reminders_by_id
from quality_studio.review.questions import aspect_title, aspects_of, prompt_reference
from quality_studio.review.reported import anchor_reports
from quality_studio.review.sizes import BYTES_PER_TOKEN, PromptLimits
from quality_studio.review.snippets import lines_by_file
from quality_studio.review.subject import Piece, Reminder, Subject
from quality_studio.system.text import clip, one_line

_BYTES_PER_NOTED_FINDING = 150
_MOST_ENDINGS = 200  # that a sidecar keeps, beyond those of its own review


def read_unit_answers(text: str, pieces: list[Piece], kind: Kind) -> list[UnitAnswer | None]:
    """Returns the answer for each piece of a call, with fingerprints for the ids in it; None if it is unreadable."""
    keys = unit_keys(len(pieces))
    document = read_object(text, keys)
    aspects = aspects_of(kind, pieces[0].subject.unit.level)
    answers = []
    for key, piece, reminders in zip(keys, pieces, reminders_by_id(pieces), strict=True):
        answer = read_unit_answer(document.get(key), aspects)
        if answer and piece.subject.edits and not piece.shows_change:
            # It was found in code that the change left alone, with none of the change in sight.
            answer = replace(answer, findings=[replace(one, was_there_before=True) for one in answer.findings])
        answers.append(_with_fingerprints(answer, reminders) if answer else None)
    return answers


def _with_fingerprints(answer: UnitAnswer, reminders: dict[str, Reminder]) -> UnitAnswer:
    """An id counts only under its own unit, and a withdrawal only if the reviewer was shown the whole finding."""
    fingerprints = {finding_id: reminder.prior.finding.fingerprint for finding_id, reminder in reminders.items()}
    withdrawn = []
    for finding_id, reminder in reminders.items():
        if reminder.details and finding_id in answer.withdrawn:
            withdrawn.append(fingerprints[finding_id])
    findings = [replace(finding, same_as=fingerprints.get(finding.same_as, "")) for finding in answer.findings]
    return replace(answer, findings=findings, withdrawn=frozenset(withdrawn))


def closing_piece(subject: Subject, parts: list[UnitAnswer], kind: Kind, limits: PromptLimits) -> Piece:
    """Returns the notes from which a unit that was read in parts is graded as a whole."""
    notes = []
    for number, part in enumerate(parts, 1):
        notes.append(f"Part {number}: {part.score}. {one_line(part.summary, 300)}")
    findings = [placed.finding for placed in _findings(subject, parts, kind)]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    room = int(limits.shared * BYTES_PER_TOKEN) - len("".join(notes))
    most = max(1, room // _BYTES_PER_NOTED_FINDING)
    for finding in findings[:most]:
        notes.append(f"- {finding.severity} {finding.aspect}: {one_line(finding.title, 120)}")
    if len(findings) > most:
        notes.append(f"and {len(findings) - most} more findings, none above {findings[most].severity}")
    return Piece(subject, "\n".join(notes), reminders=[], facts=[], closing=True)


def with_context(subject: Subject, pieces: list[Piece]) -> Subject:
    """Lets a finding quote the code that its reviewer was shown of other files. An aggregate's must be its members."""
    context = []
    for piece in pieces:
        context += piece.context
    members = {member.path for member in subject.aggregate.members} if subject.aggregate else None
    sources = dict(subject.sources)
    shown_elsewhere = {}
    for path, (source, lines) in lines_by_file(context).items():
        if path not in sources and (members is None or path in members):
            sources[path] = source
            shown_elsewhere[path] = lines
    return replace(subject, sources=sources, shown_elsewhere=shown_elsewhere)


def compose(
    subject: Subject, answers: list[UnitAnswer], kind: Kind, reviewer: Reviewer, reading: Reading, dismissed: Dismissed
) -> Review:
    """Returns the review. All answers bring findings, the last one sums up, and the lowest score stands."""
    now = timestamp()
    placed = [_as_stored(subject, _dated(one, now)) for one in _findings(subject, answers, kind)]
    moved = [one for one in subject.departed if one.placement != "gone"]
    findings = [one.finding for one in placed]
    overall = grade(min(answer.score for answer in answers), _rationale(findings))
    standards = [guideline.standard for guideline in subject.guidelines]
    standards.sort(key=lambda standard: standard.id)
    review = Review(
        schema=SCHEMA,
        schema_version=VERSION,
        unit=unit_reference(subject.unit, subject.unit_id),
        reviewed_at=now,
        kind=kind,
        reviewer=reviewer,
        reviewed_hash=subject_hash(subject.unit_id, subject.inputs),
        subject_inputs=subject.inputs,
        review_inputs=review_inputs(standards, prompt_reference(kind, subject.unit.level)),
        grade=overall,
        summary=clip(answers[-1].summary, 2000) or "The reviewer gave no summary.",
        aspects=_aspects(subject, answers, kind, findings) or [Aspect("overall", "Overall", overall)],
        findings=findings,
        threads=subject.previous.threads if subject.previous else None,
        aggregate=subject.aggregate,
        reading=reading,
        marks={one.finding.fingerprint: one.mark for one in (*placed, *moved)},
        moved=[one.finding for one in moved],
        ended=_endings(subject, findings, now),
    )
    return with_evidence(review, subject.evidence, dismissed)


def _findings(subject: Subject, answers: list[UnitAnswer], kind: Kind) -> list[PlacedFinding]:
    reports: list[ReportedFinding] = []
    withdrawn: frozenset[str] = frozenset()
    for answer in answers:
        reports += answer.findings
        withdrawn |= answer.withdrawn
    known = KnownFindings(
        prior=subject.prior,
        related=subject.related,
        decided=subject.decided_in(subject.sources.values()),
        departed=[placed.finding.fingerprint for placed in subject.departed],
        owners_of=subject.owners_of,
        is_first_review=subject.previous is None,
    )
    return reconcile(anchor_reports(subject, kind, reports), known, withdrawn, subject.sources)


def _dated(placed: PlacedFinding, now: str) -> PlacedFinding:
    """Gives a new finding the day of its first report."""
    if placed.mark.first_seen:
        return placed
    return replace(placed, mark=msgspec.structs.replace(placed.mark, first_seen=now[:10]))


def _as_stored(subject: Subject, placed: PlacedFinding) -> PlacedFinding:
    """Adds the definition that holds the finding today. For an unanchored one, that is any of its unit."""
    source = subject.sources.get(placed.path)
    if source is None or not source.text.strip():
        return placed
    if placed.finding.range:
        line = placed.finding.range.start.line
    elif subject.span:
        line = source.line_at(subject.span[0])
    else:
        largest = max(bodies_of(source).values(), key=lambda body: (bool(body.name), len(body.lines)))
        line = largest.lines[0]
    holder = holder_at(source, line, placed.finding.evidence or "")
    return replace(placed, mark=msgspec.structs.replace(placed.mark, holder=holder))


def _endings(subject: Subject, findings: list[Finding], now: str) -> list[Ending]:
    """Returns the record of the findings that have ended: in earlier reviews of the unit, and then in this one."""
    standing = {short_id(finding.fingerprint) for finding in findings}
    endings = {}
    if subject.previous and subject.previous.ended:
        endings = {ending.id: ending for ending in subject.previous.ended[-_MOST_ENDINGS:]}
    for placed in subject.departed:
        if placed.placement == "gone":
            ending = Ending(id=short_id(placed.finding.fingerprint), at=now, claim=placed.mark.claim)
            endings[ending.id] = ending
    for prior in subject.prior:
        ending = Ending(id=short_id(prior.finding.fingerprint), at=now, withdrawn=True, claim=prior.mark.claim)
        endings[ending.id] = ending
    return [ending for ending in endings.values() if ending.id not in standing]


def _aspects(subject: Subject, answers: list[UnitAnswer], kind: Kind, findings: list[Finding]) -> list[Aspect]:
    aspects = []
    for name in aspects_of(kind, subject.unit.level):
        scores = [answer.aspects[name] for answer in answers if name in answer.aspects]
        if scores:
            rationale = _rationale([finding for finding in findings if finding.aspect == name])
            aspects.append(Aspect(name, aspect_title(name), grade(min(scores), rationale)))
    return aspects


def _rationale(findings: list[Finding]) -> str:
    severities = [finding.severity for finding in findings]
    counts = [f"{severities.count(severity)} {severity}" for severity in SEVERITIES if severity in severities]
    return f"Findings: {', '.join(counts) or 'none'}."
