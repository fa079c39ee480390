"""What a reviewer is told of the findings that are known already.

A finding that the reviewer may have reason to withdraw comes with its problem, its quote and today's code. A title is
enough for the others.
"""

from quality_studio.findings.identity import PriorFinding
from quality_studio.findings.placement import PlacedFinding
from quality_studio.formats.words import SEVERITIES
from quality_studio.index.declared import NAME
from quality_studio.review.sizes import PromptLimits, tokens_in
from quality_studio.review.subject import Reminder, Subject
from quality_studio.system.text import one_line
from quality_studio.units.source_file import GAP, SourceFile, Span

_LONGEST_PROBLEM = 2000
_LONGEST_QUOTE = 1000
_LONGEST_LINE = 300
_LINES_AROUND = 4
_MOST_QUOTED_LINES = 20
_TOKENS_PER_TITLE = 25


def reminders_for(subject: Subject, span: Span | None, limits: PromptLimits) -> list[Reminder]:
    """Returns the reminders for a subject, or for the part of it in a span."""
    priors = [prior for prior in subject.prior if _belongs_to_part(subject, prior.placed, span)]
    details: dict[str, str] = {}
    tokens_left = limits.part // 2
    for prior in sorted(priors, key=_most_in_doubt_first):
        if _may_be_affected(subject, prior):
            text = _details(subject, prior.placed)
            if not details or tokens_in(text) <= tokens_left:
                details[prior.finding.fingerprint] = text
                tokens_left -= tokens_in(text)
    reminders = [Reminder(prior, details.get(prior.finding.fingerprint, "")) for prior in priors]
    for related in subject.related:
        placed = related.placed
        if starts_within(subject.source, placed, span or subject.span) and (
            related.dismissed or _is_shown(subject, placed)
        ):
            reminders.append(Reminder(related, is_related=True))
    return reminders


def tokens_of_reminders(reminders: list[Reminder]) -> int:
    return sum(_TOKENS_PER_TITLE + tokens_in(reminder.details) for reminder in reminders)


def starts_within(source: SourceFile, placed: PlacedFinding, span: Span | None) -> bool:
    """Whether a finding starts within a span of its file, or with no span, anywhere in it."""
    if span is None:
        return True
    start, end = span
    if placed.finding.range is None:
        return placed.line is not None and source.line_at(start) <= placed.line <= source.line_at(end - 1)
    code = source.span_of(placed.finding.range)
    return code is not None and start <= code[0] < end


def _belongs_to_part(subject: Subject, placed: PlacedFinding, part: Span | None) -> bool:
    """A finding that has no line in the unit goes to the first part."""
    if part is None:
        return True
    whole = subject.span or (0, len(subject.source.text))
    if starts_within(subject.source, placed, whole):
        return starts_within(subject.source, placed, part)
    return part[0] == whole[0]


def _most_in_doubt_first(prior: PriorFinding) -> tuple[bool, bool, int]:
    return not prior.mark.to_recheck, prior.dismissed is not None, SEVERITIES.index(prior.finding.severity)


def _may_be_affected(subject: Subject, prior: PriorFinding) -> bool:
    """Only a reviewer who sees just a change has findings that it cannot bear on."""
    if subject.reading.mode != "incremental" or subject.change is None:
        return True
    if prior.placed.placement != "found" or _is_shown(subject, prior.placed):
        return True
    finding = prior.finding
    names = NAME.findall(f"{finding.evidence} {finding.title} {finding.description} {finding.recommendation}")
    return not subject.change.names.isdisjoint(names)


def _is_shown(subject: Subject, placed: PlacedFinding) -> bool:
    """Whether the call shows the finding's line anyway."""
    if subject.unit.is_aggregate:
        return False
    return subject.change is None or placed.line in subject.change.shown


def _details(subject: Subject, placed: PlacedFinding) -> str:
    finding = placed.finding
    lines = [f"problem: {one_line(finding.description, _LONGEST_PROBLEM)}"]
    if finding.evidence:
        lines.append(f"quoted then: {one_line(finding.evidence, _LONGEST_QUOTE)}")
    source = subject.sources.get(placed.path)
    if source and placed.line and not _is_shown(subject, placed):
        last = placed.line
        if finding.range:
            last = min(finding.range.end.line, placed.line + _MOST_QUOTED_LINES)
        lines += ["code today:", *_excerpt(source, placed.line, last)]
    return "\n".join(f"  {line}" for line in lines)


def _excerpt(source: SourceFile, first: int, last: int) -> list[str]:
    numbers = set(range(first - _LINES_AROUND, last + _LINES_AROUND + 1))
    if first <= len(source.lines):
        numbers.update(source.headers(first))
    lines = []
    for number in source.with_gaps(numbers):
        if number:
            lines.append(f"{number}|{source.lines[number - 1][:_LONGEST_LINE]}")
        else:
            lines.append(GAP)
    return lines
