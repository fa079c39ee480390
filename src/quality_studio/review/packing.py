"""Decides which units share a call, and where a long one is cut."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from quality_studio.errors import QualityError
from quality_studio.review.sizes import PromptLimits, tokens_in
from quality_studio.review.subject import Piece, Subject
from quality_studio.units.source_file import SourceFile, Span

_PER_REMARK = 25


@dataclass(frozen=True)
class Batch:
    """Whole units in one call, or the parts of one unit in a call each and a closing call after them."""

    pieces: list[Piece]

    @property
    def in_parts(self) -> bool:
        return self.pieces[0].part is not None

    @property
    def subjects(self) -> list[Subject]:
        return [piece.subject for piece in (self.pieces[:1] if self.in_parts else self.pieces)]


def pack(subjects: Iterable[Subject], limits: PromptLimits) -> Iterator[Batch]:
    """`subjects` are of one level and may share calls: the files of a directory, or the functions of a file."""
    bins: list[tuple[int, list[Piece]]] = []
    for subject in subjects:
        _check_guidelines(subject, limits)
        body = subject.view or _heading(subject, subject.span) + subject.source.numbered(subject.span)
        size = tokens_in(body)
        if size > limits.part and not subject.view:
            yield Batch(_parts(subject, size, limits))
            continue
        piece = Piece(subject, body, subject.told, subject.facts)
        size += _PER_REMARK * (len(piece.earlier) + len(piece.facts))
        room, most = (limits.part, limits.functions) if subject.unit.symbol else (limits.shared, limits.files)
        fitting = (
            index
            for index, (used, pieces) in enumerate(bins)
            if used + size <= room and pieces[0].subject.guidelines == subject.guidelines
        )
        index = next(fitting, len(bins))
        if index == len(bins):
            bins.append((0, []))
        used, pieces = bins[index]
        bins[index] = (used + size, [*pieces, piece])
        # Letting go of full bins, and of the oldest, keeps a directory of any size in bounded time and memory.
        if len(pieces) + 1 >= most or used + size >= room:
            yield Batch(bins.pop(index)[1])
        elif len(bins) > 16:
            yield Batch(bins.pop(0)[1])
    yield from (Batch(pieces) for _, pieces in bins)


def _check_guidelines(subject: Subject, limits: PromptLimits) -> None:
    size = sum(tokens_in(guideline.text) for guideline in subject.guidelines)
    if size > limits.guidelines:
        names = ", ".join(guideline.id for guideline in subject.guidelines)
        raise QualityError(
            "guidelines-too-long",
            f"The guidelines for {subject.unit.label} ({names}) take about {size:,} tokens, "
            f"and this model's prompt has room for {limits.guidelines:,}.",
            "Shorten them, or narrow their kinds, levels or paths.",
        )


def _heading(subject: Subject, span: Span | None) -> str:
    """Names the definitions that begin before the span and hold it."""
    if not span or not span[0]:
        return ""
    around = [found.signature for found in subject.source.definitions if found.start < span[0] < found.end]
    return f"Inside: {' > '.join(around)}\n" if around else ""


def _parts(subject: Subject, size: int, limits: PromptLimits) -> list[Piece]:
    source = subject.source
    spans = list(pairwise(_cuts(source, subject.span or (0, len(source.text)), size, limits.part)))

    return [
        Piece(
            subject,
            _heading(subject, span) + source.numbered(span),
            [earlier for earlier in subject.told if subject.holds(earlier, span)],
            [
                fact
                for fact in subject.facts
                if not fact.line or source.line_at(span[0]) <= fact.line <= source.line_at(span[1] - 1)
            ],
            (number, len(spans)),
        )
        for number, span in enumerate(spans, 1)
    ]


def _cuts(source: SourceFile, span: Span, size: int, limit: int) -> list[int]:
    """Offsets that divide the span evenly: at definitions, else at blank lines, else at lines, else anywhere."""
    start, end = span
    lines = source.starts
    choices = (
        sorted({lines[found.line - 1] for found in source.definitions}),
        [lines[index] for index in range(1, len(source.lines)) if not source.lines[index - 1].strip()],
        lines,
    )
    cuts = [start]
    while size > limit:
        at = cuts[-1]
        length = (end - at) // -(-size // (limit * 9 // 10))
        cut = _cut_near(choices, at + length, at + length // 2, min(end - 1, at + (end - at) * limit // size))
        while (used := tokens_in(source.numbered((at, cut)))) > limit:  # denser than the rest of the file
            latest = at + (cut - at) * limit // (used + 1)
            cut = _cut_near(choices, latest, (at + latest) // 2, latest)
        cuts.append(cut)
        size -= used
    return [*cuts, end]


def _cut_near(choices: Iterable[list[int]], ideal: int, earliest: int, latest: int) -> int:
    for offsets in choices:
        index = bisect_left(offsets, ideal)
        near = [offset for offset in offsets[max(0, index - 1) : index + 1] if earliest < offset <= latest]
        if near:
            return min(near, key=lambda offset: abs(offset - ideal))
    return min(ideal, latest)
