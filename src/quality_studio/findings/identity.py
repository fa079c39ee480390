"""Which reports of a new review are findings that were known before, and the fingerprints of the others."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

from msgspec.structs import replace

from quality_studio.findings import anchoring
from quality_studio.findings.listed import short_id
from quality_studio.findings.placement import PlacedFinding
from quality_studio.formats import hashes
from quality_studio.formats.finding import Finding, Mark
from quality_studio.formats.words import at_least
from quality_studio.units.source_file import SourceFile


@dataclass(frozen=True)
class PriorFinding:
    """A finding of an earlier review, placed in today's text. Its range is None if its code is gone."""

    finding: Finding
    mark: Mark
    dismissed: str | None = None  # why it is dismissed or refuted, if it is


@dataclass(frozen=True)
class KnownFindings:
    """The findings that a new review of a unit must not report under a second identity."""

    prior: list[PriorFinding]  # of the unit's last review
    related: list[PriorFinding]  # a file's from the reviews of its functions, or a function's from that of its file
    decided: frozenset[str] = frozenset()  # fingerprints with a decision, which no other copy of their code may take


def reconcile(
    reports: list[PlacedFinding], known: KnownFindings, withdrawn: frozenset[str], sources: Mapping[str, SourceFile]
) -> list[PlacedFinding]:
    """Returns the findings of the new review: those that are reported now, and the prior ones that still stand.

    `reports` have no fingerprint yet. `withdrawn` holds fingerprints.
    """
    standing = [prior for prior in known.prior if prior.finding.range]
    same_as: dict[int, PriorFinding] = {}  # by the index of the report
    _match(reports, standing, sources, same_as)
    _match(reports, known.related, sources, same_as)

    replaced = withdrawn | {prior.finding.fingerprint for prior in same_as.values()}
    findings = []
    for prior in standing:
        if prior.finding.fingerprint not in replaced:
            findings.append(PlacedFinding(prior.finding, prior.mark, "found"))

    taken = {prior.finding.fingerprint for prior in (*known.prior, *known.related)}
    for index, report in enumerate(reports):
        mark = report.mark
        if index in same_as:
            prior = same_as[index]
            fingerprint = prior.finding.fingerprint
            if at_least(prior.finding.severity, report.finding.severity):
                mark = replace(mark, verdict=prior.mark.verdict, verdict_reason=prior.mark.verdict_reason)
        else:
            fingerprint = _new_fingerprint(report, taken, known.decided)
            taken.add(fingerprint)
        finding = replace(report.finding, id=f"finding-{short_id(fingerprint)}", fingerprint=fingerprint)
        findings.append(PlacedFinding(finding, mark, report.placement))
    return sorted(findings, key=text_order)


def text_order(placed: PlacedFinding) -> tuple[bool, str, int, str]:
    """Sorts findings by file and line, with the unanchored ones last."""
    finding = placed.finding
    line = finding.range.start.line if finding.range else 0
    return finding.range is None, finding.locations[0].path, line, finding.fingerprint


def _new_fingerprint(report: PlacedFinding, taken: set[str], decided: frozenset[str]) -> str:
    finding = report.finding
    location = finding.locations[0]
    code = finding.evidence or finding.title
    surroundings = report.mark.surroundings
    if surroundings and surroundings.occurrences > 1:
        taken = taken | decided
        if location.symbol_id:  # the review of another function may report the same line of its own
            code += f"\0{location.symbol_id}"
    return hashes.fingerprint(location.path, code, finding.rule_id, taken)


def _match(
    reports: list[PlacedFinding],
    candidates: list[PriorFinding],
    sources: Mapping[str, SourceFile],
    same_as: dict[int, PriorFinding],
) -> None:
    """Adds to `same_as` the reports that repeat one of the candidates, the most alike first."""
    pairs = []
    for index, report in enumerate(reports):
        if index in same_as:
            continue
        for position, candidate in enumerate(candidates):
            if distance := _distance(report.finding, candidate.finding, sources):
                pairs.append((distance, index, position))
    used = set()
    for _, index, position in sorted(pairs):
        if index not in same_as and position not in used:
            same_as[index] = candidates[position]
            used.add(position)


def _distance(one: Finding, other: Finding, sources: Mapping[str, SourceFile]) -> tuple[bool, float] | None:
    """Returns how far apart two reports of one finding are, or None if they are two findings."""
    path = one.locations[0].path
    if not one.range or not other.range or one.aspect != other.aspect or path != other.locations[0].path:
        return None
    on_other_lines = one.range.start.line > other.range.end.line or other.range.start.line > one.range.end.line
    if on_other_lines:
        statement = anchoring.statement_around(sources[path], one.range.start.line)
        if statement != anchoring.statement_around(sources[path], other.range.start.line):
            return None
        # Two lines of one statement may hold two defects, so the titles must agree too.
        if one.evidence == other.evidence or not _share_words(one.title, other.title):
            return None
    return on_other_lines, -SequenceMatcher(None, one.title.lower(), other.title.lower()).ratio()


def _share_words(one: str, other: str) -> bool:
    ours = set(re.findall(r"\w{3,}", one.lower()))
    theirs = set(re.findall(r"\w{3,}", other.lower()))
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))
