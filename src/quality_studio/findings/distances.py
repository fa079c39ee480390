"""How close a report is to a known finding. The distance is None unless their code and their wording nearly agree."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from quality_studio.findings import anchoring
from quality_studio.findings.holders import line_hash
from quality_studio.findings.likeness import SIMILAR_CODE, code_similarity, has_title_of, tokens_of, wordings_agree
from quality_studio.formats.finding import Finding, as_reviewed
from quality_studio.index.declared import KEYWORDS
from quality_studio.units.source_file import SourceFile

if TYPE_CHECKING:
    from quality_studio.findings.identity import PriorFinding

_NEAR_AN_EDIT = 10  # lines
_NEIGHBOURING = 2  # lines
_CALLED = re.compile(r"(\w+)\(")


def distance_to_prior(report: Finding, prior: "PriorFinding", sources: Mapping[str, SourceFile]) -> int | None:
    reviewed = as_reviewed(prior.finding, prior.mark)
    if prior.is_in_doubt or report.aspect != reviewed.aspect or not wordings_agree(report, reviewed):
        return None
    return _code_distance(report, prior, sources)


def distance_to_decided(report: Finding, decided: "PriorFinding", sources: Mapping[str, SourceFile]) -> int | None:
    """A decided finding comes from an independent reading, which may have quoted the step before or after."""
    if decided.is_in_doubt or not has_title_of(report, decided.finding.title, decided.mark.claim):
        return None
    distance = _code_distance(report, decided, sources)
    if distance is None and _is_next_step(report, decided, sources):
        return _NEIGHBOURING
    return distance


def _is_next_step(report: Finding, decided: "PriorFinding", sources: Mapping[str, SourceFile]) -> bool:
    """A line that has been added since the decision is not one that the person has judged."""
    path = report.locations[0].path
    code = decided.finding.range
    holder = decided.mark.holder
    if not report.range or not code or not holder or path != decided.finding.locations[0].path:
        return False
    source = sources[path]
    line = report.range.start.line
    was_there = line_hash(source.lines[line - 1]) in holder.sketch.split()
    return was_there and line in next_steps(source, code.start.line, code.end.line)


def next_steps(source: SourceFile, first: int, last: int) -> list[int]:
    """Returns the neighbours of some lines that work on one of their names.

    A line of the same shape, or with the same call, is left out: that is more likely the same mistake made again.
    """
    code = "\n".join(source.lines[first - 1 : last])
    tokens = tokens_of(code)
    steps = []
    for number in range(max(1, first - _NEIGHBOURING), min(last + _NEIGHBOURING, len(source.lines)) + 1):
        line = source.lines[number - 1]
        if first <= number <= last or source.enclosing(number) != source.enclosing(first):
            continue
        has_same_call = not set(_CALLED.findall(line)).isdisjoint(_CALLED.findall(code))
        if has_same_call or code_similarity(tokens_of(line), tokens) >= SIMILAR_CODE:
            continue
        if any(token.isidentifier() for token in (tokens_of(line) & tokens) - KEYWORDS):
            steps.append(number)
    return steps


def _code_distance(report: Finding, candidate: "PriorFinding", sources: Mapping[str, SourceFile]) -> int | None:
    """Returns how far apart the code of two findings is, or None if it is not the same code. Lower is closer."""
    prior = candidate.finding
    path = report.locations[0].path
    if path != prior.locations[0].path:
        return None
    is_similar = code_similarity(tokens_of(report.evidence or ""), tokens_of(prior.evidence or "")) >= SIMILAR_CODE
    if report.range is None or prior.range is None:
        if is_similar or (report.range is None and prior.range is None):
            return _NEAR_AN_EDIT + 2
        return None
    lines_between = max(
        0, report.range.start.line - prior.range.end.line, prior.range.start.line - report.range.end.line
    )
    source = sources[path]
    if candidate.mark.to_recheck:
        is_in_same_definition = source.enclosing(report.range.start.line) == source.enclosing(prior.range.start.line)
        if lines_between == 0 or (is_similar and is_in_same_definition and lines_between <= _NEAR_AN_EDIT):
            return 1 + lines_between
        return None
    if lines_between == 0:
        return 0
    statements = {anchoring.statement_around(source, code.start.line) for code in (report.range, prior.range)}
    if report.evidence != prior.evidence and len(statements) == 1:
        return 1
    return None
