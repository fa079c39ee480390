"""Turns what a reviewer reported into findings that stand on the code that they quote."""

from collections.abc import Iterable

from msgspec.structs import replace

from quality_studio.findings import anchoring
from quality_studio.findings.identity import NewReport, text_order
from quality_studio.findings.placement import MAX_QUOTE, PlacedFinding, pin
from quality_studio.formats.finding import Finding, Location, Mark
from quality_studio.formats.words import Kind, at_least
from quality_studio.review.answers import ReportedFinding
from quality_studio.review.subject import Subject
from quality_studio.system.text import clip, indent_of, one_line
from quality_studio.units.source_file import SourceFile, Span

_MAX_TEXT = 10_000


def anchor_reports(subject: Subject, kind: Kind, reports: Iterable[ReportedFinding]) -> list[NewReport]:
    """Returns the reported findings in the order of the text, with none twice and no fingerprint yet."""
    used_spans: dict[tuple[str, str], set[Span]] = {}  # by path and aspect
    anchored: dict[object, NewReport] = {}
    for report in reports:
        finding = _as_finding(subject, kind, report)
        mark = Mark(was_there_before=report.was_there_before and subject.change is not None)
        if match := _find_quote(subject, report) or _find_removed_quote(subject, report):
            source, spans = match
            used = used_spans.setdefault((source.path, report.aspect), set())
            span = anchoring.nearest(source, spans, report.quote, report.lines, used)
            used.add(span)
            placed = pin(finding, mark, source, span)
        else:
            claimed_line = report.lines[0] if report.lines[0] > 0 else None
            placed = PlacedFinding(finding, replace(mark, unverified=True, claimed_line=claimed_line), "unknown")
        key = (placed.finding.locations[0], placed.finding.evidence, finding.aspect, finding.title.casefold())
        if key not in anchored or not at_least(anchored[key].placed.finding.severity, finding.severity):
            anchored[key] = NewReport(placed, report.same_as or None)
    return sorted(anchored.values(), key=lambda report: text_order(report.placed))


def _as_finding(subject: Subject, kind: Kind, report: ReportedFinding) -> Finding:
    rule_id = f"built-in:{kind}"
    if any(guideline.id == report.guideline for guideline in subject.guidelines):
        rule_id = report.guideline
    path = report.path if report.path in subject.sources else subject.unit.path
    title = one_line(report.title or report.problem, 300) or "Untitled finding"
    return Finding(
        id="",
        aspect=report.aspect,
        severity=report.severity,
        rule_id=rule_id,
        title=title,
        description=clip(report.problem, _MAX_TEXT) or title,
        evidence=clip(report.quote, MAX_QUOTE) or None,
        recommendation=clip(report.fix, _MAX_TEXT) or "The reviewer proposed no fix.",
        locations=[Location(path, symbol_id=subject.unit.symbol)],
    )


def _find_quote(subject: Subject, report: ReportedFinding) -> tuple[SourceFile, list[Span]] | None:
    """Returns the file that holds the quote, with its matches: the file that is named, else the only one with it."""
    if named := subject.sources.get(report.path.removeprefix("./")):
        spans = anchoring.occurrences(named, report.quote, subject.span)
        if spans:
            return named, spans
    matches = []
    for source in subject.sources.values():
        if spans := anchoring.occurrences(source, report.quote, subject.span):
            matches.append((source, spans))
    if len(matches) == 1:
        return matches[0]
    return None


def _find_removed_quote(subject: Subject, report: ReportedFinding) -> tuple[SourceFile, list[Span]] | None:
    """Returns the lines that stand where the change removed the quoted code, such as a guard."""
    change = subject.change
    if change is None:
        return None
    source = subject.source
    spans = []
    for start, end in anchoring.occurrences(change.old, report.quote):
        for old_line in range(change.old.line_at(start), change.old.line_at(end) + 1):
            if line := change.place_of_removed(old_line):
                indent = indent_of(change.old.lines[old_line - 1])
                spans.append(source.span_of_line(_line_with_code(source, line, indent)))
                break
    if not spans:
        return None
    return source, spans


def _line_with_code(source: SourceFile, line: int, indent: int) -> int:
    """Returns the next line with code, or the one before if the removal ended a definition."""
    numbers = [number for number, text in enumerate(source.lines, 1) if text.strip()]
    before = [number for number in numbers if number < line]
    after = [number for number in numbers if number >= line]
    if not after:
        return before[-1]
    is_outside = indent_of(source.lines[after[0] - 1]) < indent and _starts_definition(source, after[0])
    if before and is_outside:
        return before[-1]
    return after[0]


def _starts_definition(source: SourceFile, line: int) -> bool:
    return any(definition.line == line for definition in source.definitions)
