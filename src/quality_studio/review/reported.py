"""Turns what a reviewer reported into findings that stand on the code that they quote."""

from collections.abc import Iterable

from quality_studio.findings import anchoring
from quality_studio.findings.identity import text_order
from quality_studio.findings.placement import MAX_QUOTE, PlacedFinding, pin
from quality_studio.formats.finding import Finding, Location, Mark
from quality_studio.formats.words import Kind
from quality_studio.review.answers import ReportedFinding
from quality_studio.review.subject import Subject
from quality_studio.system.text import clip, one_line
from quality_studio.units.source_file import SourceFile, Span

_MAX_TEXT = 10_000


def anchor_reports(subject: Subject, kind: Kind, reports: Iterable[ReportedFinding]) -> list[PlacedFinding]:
    """Returns the reported findings in the order of the text, with none twice and no fingerprint yet."""
    used_spans: dict[tuple[str, str], set[Span]] = {}  # by path and aspect
    findings: dict[object, PlacedFinding] = {}
    for report in reports:
        finding = _as_finding(subject, kind, report)
        placed = PlacedFinding(finding, Mark(unverified=True), "unknown")
        if match := _find_quote(subject, report):
            source, spans = match
            used = used_spans.setdefault((source.path, report.aspect), set())
            span = anchoring.nearest(source, spans, report.quote, report.lines, used)
            used.add(span)
            placed = pin(finding, Mark(), source, span)
        key = (placed.finding.locations[0], placed.finding.evidence, finding.aspect, finding.title.casefold())
        findings.setdefault(key, placed)
    return sorted(findings.values(), key=text_order)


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
