"""Findings keep their identity: through line shifts, rewording, renames and merges."""

import re
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher

from msgspec.structs import replace

from quality_studio.findings import anchoring
from quality_studio.formats import hashes
from quality_studio.formats.finding import Finding, Location, Mark
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind, at_least
from quality_studio.review.answers import ReportedFinding
from quality_studio.review.subject import PriorFinding, Subject
from quality_studio.system.text import clip, one_line
from quality_studio.units.source_file import SourceFile, Span

_MAX_TEXT = 10_000
Marked = tuple[Finding, Mark]


def code_of(finding: Finding, review: Review, reviewed: SourceFile | None = None) -> str | None:
    """The code that a finding stood on. Upstream's findings may tell that only through the reviewed text."""
    if finding.range is None:
        return None
    if review.mark(finding).surroundings:
        return finding.evidence
    for anchor in finding.anchors or ():
        match anchor:
            case {"role": "primary", "capturedExcerpt": {"text": str(text)}}:
                return text
    span = reviewed and reviewed.span_of(finding.range)
    if not reviewed or not span:
        return None
    return reviewed.text[span[0] : span[1]].strip() or reviewed.lines[finding.range.start.line - 1].strip()


def carry_forward(
    review: Review,
    read_source: Callable[[str], SourceFile | None],
    within: Span | None = None,
    reviewed: SourceFile | None = None,
) -> Iterator[Marked]:
    """Each anchored finding of a statement in today's text, with no range if its code is gone.

    `page_of` gives today's text for a path as the statement knew it.
    """
    placed = list(_followed(review, read_source, within, reviewed))
    claims: dict[Location, list[tuple[int, int]]] = {}
    for finding, mark in placed:
        if claim := _claim(review.mark(finding), finding, mark):
            claims.setdefault(finding.locations[0], []).append(claim)
    for finding, mark in placed:
        # Findings on two copies of a line never end on one copy: the one that fits it less has lost its own.
        claim = _claim(review.mark(finding), finding, mark)
        lost = claim and claim[1] != max(claims[finding.locations[0]])[1]
        yield (_without_range(finding), review.mark(finding)) if lost else (finding, mark)


def _claim(before: Mark, finding: Finding, now: Mark) -> tuple[int, int] | None:
    """How well a finding fits its new place, and which copy of its code it stood on."""
    if not finding.range or not before.surroundings or not now.surroundings or before.surroundings.occurrences == 1:
        return None
    return anchoring.likeness(before.surroundings, now.surroundings), before.surroundings.occurrence


def _without_range(finding: Finding) -> Finding:
    return replace(finding, locations=[Location(finding.locations[0].path)])


def _followed(
    review: Review, read_source: Callable[[str], SourceFile | None], within: Span | None, reviewed: SourceFile | None
) -> Iterator[Marked]:
    for finding in review.findings:
        code, mark = code_of(finding, review, reviewed), review.mark(finding)
        if not code or not finding.range:
            continue
        source = read_source(finding.locations[0].path)
        span = source and anchoring.follow(source, code, finding.range.start.line, mark.surroundings, within)
        if source and span:
            moved, mark = _pinned(finding, mark, source, span)
            yield replace(moved, evidence=code) if "[MASKED]" in code else moved, mark
        else:
            yield _without_range(finding), mark


def _pinned(finding: Finding, mark: Mark, source: SourceFile, span: Span) -> Marked:
    span = (span[0], min(span[1], span[0] + _MAX_TEXT))
    location = Location(source.path, source.range_of(span), finding.locations[0].symbol_id)
    code = source.text[span[0] : span[1]]
    moved = replace(finding, locations=[location], evidence=code, anchors=None, evidence_items=None)
    return moved, replace(mark, surroundings=anchoring.surroundings_of(source, span))


def reconcile(
    subject: Subject, kind: Kind, reported: Iterable[ReportedFinding], withdrawn: frozenset[str]
) -> list[Marked]:
    """The findings of the new statement: those reported now, and the earlier ones that still stand."""
    drafts = _drafts(subject, kind, reported)
    earlier = [item for item in subject.earlier if item.finding.range]
    same = _pair(subject, drafts, subject.related, _pair(subject, drafts, earlier, {}))
    matched = {item.finding.fingerprint for item in same.values()}
    result = [
        (item.finding, item.mark)
        for item in earlier
        if item.finding.fingerprint not in matched and item.finding.fingerprint not in withdrawn
    ]
    taken = {item.finding.fingerprint for item in (*subject.earlier, *subject.related)}
    for index, (finding, mark) in enumerate(drafts):
        if before := same.get(index):
            fingerprint = before.finding.fingerprint
            if at_least(before.finding.severity, finding.severity):
                mark = replace(mark, verdict=before.mark.verdict, verdict_reason=before.mark.verdict_reason)
        else:
            fingerprint = _new_fingerprint(subject, finding, mark, taken)
            taken.add(fingerprint)
        result.append((replace(finding, id=f"finding-{fingerprint[7:19]}", fingerprint=fingerprint), mark))
    return sorted(result, key=lambda item: _place(item[0]))


def _new_fingerprint(subject: Subject, finding: Finding, mark: Mark, taken: set[str]) -> str:
    code = finding.evidence or finding.title
    repeated = mark.surroundings is not None and mark.surroundings.occurrences > 1
    if repeated and subject.unit.symbol:
        code += f"\0{subject.unit.symbol}"  # another function's statement may report the same line of its own
    if repeated and subject.previous:
        taken = taken | subject.decided  # a decision on a copy that is gone must not pass to this one
    return hashes.fingerprint(finding.locations[0].path, code, finding.rule_id, taken)


def _place(finding: Finding) -> tuple[bool, str, int, str]:
    line = finding.range.start.line if finding.range else 0
    return finding.range is None, finding.locations[0].path, line, finding.fingerprint


def _drafts(subject: Subject, kind: Kind, reported: Iterable[ReportedFinding]) -> list[Marked]:
    """The reported findings, anchored, in the order of the text, with no fingerprint yet and none twice."""
    guidelines = {guideline.id for guideline in subject.guidelines}
    used: dict[tuple[str, str], set[Span]] = {}
    drafts: dict[object, Marked] = {}
    for item in reported:
        title = one_line(item.title or item.problem, 300) or "Untitled finding"
        finding = Finding(
            id="",
            aspect=item.aspect,
            severity=item.severity,
            rule_id=item.guideline if item.guideline in guidelines else f"built-in:{kind}",
            title=title,
            description=clip(item.problem, _MAX_TEXT) or title,
            evidence=clip(item.quote, _MAX_TEXT) or None,
            recommendation=clip(item.fix, _MAX_TEXT) or "The reviewer proposed no fix.",
            locations=[
                Location(item.path if item.path in subject.sources else subject.unit.path, None, subject.unit.symbol)
            ],
        )
        draft = finding, Mark(unverified=True)
        if found := _search(subject, item):
            source, spans = found
            like = used.setdefault((source.path, item.aspect), set())
            span = anchoring.nearest(source, spans, item.quote, item.lines, like)
            like.add(span)
            draft = _pinned(finding, Mark(), source, span)
        drafts.setdefault((draft[0].locations[0], draft[0].evidence, item.aspect, title.casefold()), draft)
    return sorted(drafts.values(), key=lambda item: _place(item[0]))


def _search(subject: Subject, item: ReportedFinding) -> tuple[SourceFile, list[Span]] | None:
    """The file that holds the quote: the one that is named, else the only one that has it."""
    named = subject.sources.get(item.path.removeprefix("./"))
    for sources in ([named] if named else [], subject.sources.values()):
        found = [
            (source, spans) for source in sources if (spans := anchoring.occurrences(source, item.quote, subject.span))
        ]
        if len(found) == 1:
            return found[0]
    return None


def _pair(
    subject: Subject, drafts: list[Marked], earlier: list[PriorFinding], paired: dict[int, PriorFinding]
) -> dict[int, PriorFinding]:
    """Pairs further reports with earlier findings on the same code under the same aspect, the most alike first."""
    candidates = [
        (rank, index, position)
        for index, (draft, _) in enumerate(drafts)
        for position, item in enumerate(earlier)
        if index not in paired and (rank := _rank(subject, draft, item.finding))
    ]
    pairs: dict[int, int] = {}
    for _, index, position in sorted(candidates):
        if index not in pairs and position not in pairs.values():
            pairs[index] = position
    return paired | {index: earlier[position] for index, position in pairs.items()}


def _rank(subject: Subject, one: Finding, other: Finding) -> tuple[bool, float] | None:
    """None for two findings. Two lines of one statement may hold two defects, so there the titles must agree too."""
    path = one.locations[0].path
    if not one.range or not other.range or one.aspect != other.aspect or path != other.locations[0].path:
        return None
    apart = one.range.start.line > other.range.end.line or other.range.start.line > one.range.end.line
    starts = {one.range.start.line, other.range.start.line}
    if apart and len({anchoring.statement_around(subject.sources[path], line) for line in starts}) > 1:
        return None
    if apart and (one.evidence == other.evidence or not _share_words(one.title, other.title)):
        return None
    return apart, -SequenceMatcher(None, one.title.lower(), other.title.lower()).ratio()


def _share_words(one: str, other: str) -> bool:
    ours, theirs = (set(re.findall(r"\w{3,}", title.lower())) for title in (one, other))
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))
