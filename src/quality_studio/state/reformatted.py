"""Moves a finding, and the code that it rests on, from a file's earlier layout to today's."""

from functools import cached_property

from msgspec.structs import replace

from quality_studio.findings import anchoring
from quality_studio.findings.holders import holder_at
from quality_studio.findings.placement import pin
from quality_studio.findings.refutations import lines_of_passages, passages_of
from quality_studio.formats.finding import Finding, Location, Mark
from quality_studio.index.formatting.alignment import Alignment, align
from quality_studio.source.tree import Tree
from quality_studio.units.source_file import SourceFile, Span


class ReformattedFile:
    """A file that differs in layout alone from an earlier text. Both are read only if something is to be moved."""

    def __init__(self, tree: Tree, path: str, unmasked_before: str) -> None:
        self._tree = tree
        self._path = path
        self._unmasked_before = unmasked_before

    @cached_property
    def _new(self) -> SourceFile:
        return SourceFile(self._path, self._tree.text(self._path) or "")

    @cached_property
    def _old(self) -> SourceFile:
        return SourceFile(self._path, self._tree.masker([self._path]).mask(self._unmasked_before))

    @cached_property
    def _alignment(self) -> Alignment | None:
        return align(self._path, self._old.text, self._new.text)

    def _span_today(self, old: Span) -> Span:
        if self._alignment:
            return self._alignment.span(old)
        return self._span_of_lines_today(old)

    def _span_of_lines_today(self, old: Span) -> Span:
        """A masked secret can break the syntax. Masking keeps the lines, so the unmasked texts tell their places."""
        before, after, alignment = self._unmasked
        first, last = self._old.line_at(old[0]), self._old.line_at(old[1] - 1)
        start, end = 0, len(after.text)
        if alignment and last < len(before.starts):
            start, end = alignment.span((before.starts[first - 1], before.starts[last]))
        first, last = (min(after.line_at(offset), len(self._new.lines)) for offset in (start, end - 1))
        return self._new.span_of_line(first)[0], self._new.span_of_line(last)[1]

    @cached_property
    def _unmasked(self) -> tuple[SourceFile, SourceFile, Alignment | None]:
        before = SourceFile(self._path, self._unmasked_before)
        after = SourceFile(self._path, self._tree.unmasked_text(self._path) or "")
        return before, after, align(self._path, before.text, after.text)

    def finding(self, finding: Finding, mark: Mark) -> tuple[Finding, Mark]:
        """Returns the finding at its new place, with the code there as its quote."""
        old = self._old_span(finding, mark)
        if old is None:
            return finding, replace(mark, claimed_line=self._line_today(mark.claimed_line))
        span = self._place_today(old)
        keeps_its_words = finding.source is not None or mark.to_recheck or "[MASKED]" in (finding.evidence or "")
        if keeps_its_words:  # the machine that stored a quote may have masked more than this one
            location = Location(self._path, self._new.range_of(span), finding.locations[0].symbol_id)
            finding = replace(finding, locations=[location, *finding.locations[1:]])
        else:
            pinned = pin(finding, mark, self._new, span)
            finding, mark = pinned.finding, pinned.mark
        holder = holder_at(self._new, self._new.line_at(span[0]), finding.evidence or "")
        return finding, replace(mark, holder=holder)

    def _old_span(self, finding: Finding, mark: Mark) -> Span | None:
        """The recorded range may be of a still earlier text: a function keeps its review when it moves."""
        if finding.range is None:
            return None
        recorded = self._old.span_of(finding.range)
        if not finding.evidence or not mark.surroundings or mark.to_recheck:
            return recorded
        return anchoring.follow(self._old, finding.evidence, finding.range.start.line, mark.surroundings) or recorded

    def _place_today(self, old: Span) -> Span:
        """Code may be a part of a token, such as one line of a long string, and may be in that more than once."""
        start, end = span = self._span_today(old)
        code = self._old.text[old[0] : old[1]]
        matches = [match for match in self._new.find(code) if match[0] < end and start < match[1]]
        if len(matches) == 1:
            return matches[0]
        if matches:
            before = [match for match in self._old.find(code) if self._span_today(match) == span]
            if len(before) == len(matches) and old in before:
                return matches[before.index(old)]
        return span

    def _line_today(self, line: int | None) -> int | None:
        if line is None or not 1 <= line <= len(self._old.lines):
            return line
        return self._new.line_at(self._place_today(self._old.span_of_line(line))[0])

    def passages(self, passages: list[str]) -> list[str] | None:
        """Returns the digests of the same code today, or None if the earlier text does not have it all."""
        old_lines = lines_of_passages(passages, self._old.text)
        lines: set[int] = set()
        for passage in passages:
            if passage not in old_lines:
                return None
            numbers = old_lines[passage]
            start, end = self._span_today((self._old.starts[numbers.start - 1], self._old.starts[numbers.stop - 1]))
            lines.update(range(self._new.line_at(start), self._new.line_at(end - 1) + 1))
        return passages_of(self._new, lines)
