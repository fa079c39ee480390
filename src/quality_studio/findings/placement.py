"""Where the findings of a review are in today's text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from quality_studio.findings import anchoring
from quality_studio.formats.finding import Finding, Location, Mark
from quality_studio.formats.review import Review
from quality_studio.units.source_file import SourceFile, Span

MAX_QUOTE = 10_000
ReadSource = Callable[[str], SourceFile | None]


@dataclass(frozen=True)
class PlacedFinding:
    """A finding in today's text. It has a range only if its code was found.

    The placement is `unknown` where there is no code to look for: the finding is unanchored, or a sensor's, or
    comes from another tool that stored no quote.
    """

    finding: Finding
    mark: Mark
    placement: Literal["found", "gone", "unknown"]


def place_as_recorded(review: Review) -> list[PlacedFinding]:
    """Returns the findings of a review whose text is still today's."""
    placed = []
    for finding in review.all_findings:
        placed.append(PlacedFinding(finding, review.mark(finding), "found" if finding.range else "unknown"))
    return placed


def place_findings(
    review: Review, read_source: ReadSource, within: Span | None = None, reviewed: SourceFile | None = None
) -> list[PlacedFinding]:
    """Follows each finding of a review to today's text.

    `read_source` gives today's text for a path as the review knew it. `within` narrows the search to a function.
    `reviewed` is the text that was reviewed, which findings without a quote need.
    """
    placed = []
    for finding in review.all_findings:
        mark = review.mark(finding)
        code = _code_of(finding, mark, reviewed)
        if code:
            placed.append(_follow(finding, mark, code, read_source, within))
        else:
            locations = [replace(location, range=None) for location in finding.locations]
            placed.append(PlacedFinding(replace(finding, locations=locations), mark, "unknown"))
    return _one_copy_each(review, placed)


def pin(finding: Finding, mark: Mark, source: SourceFile, span: Span) -> PlacedFinding:
    """Returns the finding at a span, with that code as its quote."""
    start = span[0]
    end = min(span[1], start + MAX_QUOTE)
    location = Location(source.path, source.range_of((start, end)), finding.locations[0].symbol_id)
    pinned = replace(finding, locations=[location], evidence=source.text[start:end], anchors=None, evidence_items=None)
    surroundings = anchoring.surroundings_of(source, (start, end))
    return PlacedFinding(pinned, replace(mark, surroundings=surroundings), "found")


def _code_of(finding: Finding, mark: Mark, reviewed: SourceFile | None) -> str | None:
    """Returns the code that a finding stood on. Upstream's findings may tell that only through the reviewed text."""
    if finding.range is None or finding.source:
        return None
    if mark.surroundings:
        return finding.evidence
    for anchor in finding.anchors or ():
        match anchor:
            case {"role": "primary", "capturedExcerpt": {"text": str(text)}}:
                return text
    if reviewed is None:
        return None
    span = reviewed.span_of(finding.range)
    if span is None:
        return None
    return reviewed.text[span[0] : span[1]].strip() or reviewed.lines[finding.range.start.line - 1].strip()


def _follow(finding: Finding, mark: Mark, code: str, read_source: ReadSource, within: Span | None) -> PlacedFinding:
    source = read_source(finding.locations[0].path)
    if source is None or finding.range is None:
        return _gone(finding, mark)
    span = anchoring.follow(source, code, finding.range.start.line, mark.surroundings, within)
    if span is None:
        return _gone(finding, mark)
    placed = pin(finding, mark, source, span)
    if "[MASKED]" in code:  # the machine that stored the quote may have masked more than this one can
        return PlacedFinding(replace(placed.finding, evidence=code), placed.mark, "found")
    return placed


def _gone(finding: Finding, mark: Mark) -> PlacedFinding:
    return PlacedFinding(replace(finding, locations=[Location(finding.locations[0].path)]), mark, "gone")


@dataclass(frozen=True, order=True)
class _Claim:
    """A finding's claim to one of several copies of the same code."""

    likeness: int  # how well the copy's surroundings agree with those that the finding had
    occurrence: int  # the copy that the finding stood on


def _claim_of(review: Review, placed: PlacedFinding) -> _Claim | None:
    before = review.mark(placed.finding).surroundings
    now = placed.mark.surroundings
    if placed.placement != "found" or before is None or now is None or before.occurrences == 1:
        return None
    return _Claim(anchoring.likeness(before, now), before.occurrence)


def _one_copy_each(review: Review, placed: list[PlacedFinding]) -> list[PlacedFinding]:
    """Findings on two copies of a line never end on one copy: the one that fits it less has lost its own."""
    claims = [_claim_of(review, one) for one in placed]
    best: dict[Location, _Claim] = {}
    for one, claim in zip(placed, claims, strict=True):
        if claim:
            location = one.finding.locations[0]
            best[location] = max(claim, best.get(location, claim))
    settled = []
    for one, claim in zip(placed, claims, strict=True):
        if claim and claim.occurrence != best[one.finding.locations[0]].occurrence:
            settled.append(_gone(one.finding, review.mark(one.finding)))
        else:
            settled.append(one)
    return settled
