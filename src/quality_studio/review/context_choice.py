"""Chooses the code from other files that a call shows: what its units call, and what calls them.

More context can cost findings as well as tokens, so there is a budget, and what decides most goes first.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from quality_studio.formats.record import T
from quality_studio.review import snippets
from quality_studio.review.changed_contracts import Contract, changed_contracts
from quality_studio.review.own_file import callees_elsewhere
from quality_studio.review.sizes import PromptLimits, tokens_in
from quality_studio.review.snippets import Snippet
from quality_studio.review.subject import Piece
from quality_studio.source.roles import Role, role_of
from quality_studio.system.line_diff import LineEdit
from quality_studio.system.text import count
from quality_studio.units.cross_references import CrossReferences, Target, Use
from quality_studio.units.source_file import SourceFile

ReadSource = Callable[[str], SourceFile | None]

_SHARE_OF_THE_CODE = 0.4  # of the tokens of the units that are read in full
_FIXED_COST = 620  # tokens of that share, which the brief and the schema have used up
_LEAST_TOKENS = 360
_SHARE_FOR_CALLEES = 0.55  # at first; what the callers leave goes to their bodies
_SHORT_BODY = 16  # lines
_LONGEST_BODY = 60
_USES_OF_EACH = 3  # in a first reading
_MOST_TRIED = 60  # candidates of one sort for one call, each of which is a file to read
_TOKENS_PER_FILE = 12
_RELATIONS = ("overridden", "called", "base", "mentioned", "override")  # the most telling first
_RISKY = re.compile(
    r"auth|check|valid|verify|sanit|escape|parse|decode|lock|close|open|release|delete|remove|write|save|send|exec"
    r"|commit|retry|cache|normal|merge|resolve",
    re.IGNORECASE,
)


@dataclass
class _Choice:
    """The snippets of one call so far."""

    of_pieces: list[list[Snippet]]
    shown: dict[str, set[int]]  # lines by path, those of the units included
    tokens: int = 0
    paths: set[str] = field(default_factory=set)

    def add(self, index: int, snippet: Snippet | None, most_tokens: float) -> bool:
        """Gives a piece a snippet if all of them then stay within `most_tokens`. Returns whether it is shown."""
        if snippet is None:
            return False
        shown = self.shown.setdefault(snippet.path, set())
        new_lines = snippet.lines - shown
        if not new_lines and snippet.path not in self.paths:
            return True  # as a unit of this call
        tokens = snippets.tokens_of(snippet.source, new_lines)
        if snippet.path not in self.paths:
            tokens += _TOKENS_PER_FILE
        if tokens and self.tokens + tokens > most_tokens:
            return False
        self.of_pieces[index].append(snippet)
        self.paths.add(snippet.path)
        self.tokens += tokens
        shown.update(new_lines)
        return True


class ContextChooser:
    def __init__(self, references: CrossReferences, read_source: ReadSource) -> None:
        self._references = references
        self._read_source = read_source

    def add_to(self, pieces: list[Piece], limits: PromptLimits) -> list[Piece]:
        """Returns the pieces of one call with their context. They share one budget."""
        choice = _Choice(of_pieces=[[] for _ in pieces], shown={})
        for piece in pieces:
            choice.shown.setdefault(piece.subject.unit.path, set()).update(piece.lines)
        for index, piece in enumerate(pieces):
            for reminder in piece.reminders:
                for snippet in piece.subject.rested_on.get(reminder.prior.finding.fingerprint, ()):
                    if reminder.details:
                        choice.add(index, snippet, float("inf"))
        most_tokens = choice.tokens + limits.callers
        notes = [self._add_broken_callers(choice, index, piece, most_tokens) for index, piece in enumerate(pieces)]
        self._add_neighbours(choice, pieces, limits)
        with_context = []
        for index, piece in enumerate(pieces):
            with_context.append(replace(piece, context=choice.of_pieces[index], callers_note=notes[index]))
        return with_context

    # The callers of what a change has altered

    def _add_broken_callers(self, choice: _Choice, index: int, piece: Piece, most_tokens: int) -> str:
        """Returns a line on these callers that says how many are left out. It is empty if there are none."""
        subject = piece.subject
        if subject.earlier is None:
            return ""
        definitions = changed_contracts(subject.earlier, subject.source, _edits_in(piece))
        uses = self._uses_in_turn(subject.unit.path, definitions)
        left_out: Counter[str] = Counter()
        for number, use in enumerate(uses):
            if number >= _MOST_TRIED or not choice.add(index, self._use(use), most_tokens):
                left_out[use.name] += 1
        notes = []
        for name, total in Counter(use.name for use in uses).items():
            notes.append(f"{name}: {count(total, 'use')}, {left_out[name]:,} left out")
        if not notes:
            return ""
        return "May have changed for its callers in other files: " + "; ".join(notes)

    def _uses_in_turn(self, path: str, definitions: Sequence[Contract]) -> list[Use]:
        """Returns the uses with the most telling first: one of each definition, and one of each file, in turn."""
        if not definitions:
            return []
        seen: Counter[tuple[str, str]] = Counter()
        ranked = []
        for use in self._references.uses(path, definitions):
            rank = (role_of(use.path) != Role.PRODUCT, not use.is_call, not use.is_certain, seen[use.name, use.path])
            seen[use.name, use.path] += 1
            ranked.append((rank, use))
        turns: Counter[str] = Counter()
        in_turn = []
        for rank, use in sorted(ranked):
            in_turn.append((rank[:2], turns[use.name], use))
            turns[use.name] += 1
        return [use for _, _, use in sorted(in_turn)]

    # What a unit calls, and a few of its callers

    def _add_neighbours(self, choice: _Choice, pieces: list[Piece], limits: PromptLimits) -> None:
        budget = _budget(pieces, limits)
        before = choice.tokens
        targets = list(_in_turn([self._targets_of(piece) for piece in pieces]))[:_MOST_TRIED]
        uses = list(_in_turn([self._some_uses_of(piece) for piece in pieces]))[:_MOST_TRIED]

        waiting = []
        for index, target in targets:
            can_wait = target.relation == "override"  # of which there may be many
            if can_wait or not choice.add(index, self._first_view(target), before + budget * _SHARE_FOR_CALLEES):
                waiting.append((index, target))
        for index, use in uses:
            if role_of(use.path) == Role.PRODUCT:
                choice.add(index, self._use(use), before + budget * (1 + _SHARE_FOR_CALLEES) / 2)
        for index, target in waiting:
            choice.add(index, self._first_view(target), before + budget)
        for index, target in sorted(targets, key=lambda pair: not _RISKY.search(pair[1].name)):
            body = self._body(target) if target.role != "type" else None
            if body and len(body.lines) <= _LONGEST_BODY:
                choice.add(index, body, before + budget)
        for index, use in uses:
            choice.add(index, self._use(use), before + budget)

    def _targets_of(self, piece: Piece) -> list[Target]:
        subject = piece.subject
        lines = piece.lines
        if subject.change and subject.reading.mode == "incremental":
            lines = _with_starts_of_signatures(subject.source, subject.change.added_lines)
        targets = self._references.targets(subject.unit.path)
        if piece.part or subject.unit.symbol or subject.reading.mode == "incremental":
            targets = targets + callees_elsewhere(subject.source, sorted(lines), piece.lines)
        ranked = []
        for target in targets:
            mentions = len([line for line in target.used_at if line in lines])
            if mentions and not (target.relation == "override" and role_of(target.path) != Role.PRODUCT):
                is_plain = not _RISKY.search(target.name)
                rank = (not target.is_certain, _RELATIONS.index(target.relation), is_plain, -mentions)
                ranked.append((rank, target))
        return [target for _, target in sorted(ranked)]

    def _some_uses_of(self, piece: Piece) -> list[Use]:
        subject = piece.subject
        if subject.reading.mode == "incremental":
            return []
        definitions = self._references.defined_on(subject.unit.path, piece.lines)
        taken: Counter[str] = Counter()
        uses = []
        for use in self._uses_in_turn(subject.unit.path, definitions):
            if use.is_call and taken[use.name] < _USES_OF_EACH:
                taken[use.name] += 1
                uses.append(use)
        return uses

    def _first_view(self, target: Target) -> Snippet | None:
        body = self._body(target)
        if body is None or len(body.lines) <= _SHORT_BODY:
            return body
        lines = range(target.line, target.end_line + 1)
        if target.role == "function":
            return snippets.outline(body.source, target.name, lines)
        return snippets.outline_of_type(body.source, target.name, lines)

    def _body(self, target: Target) -> Snippet | None:
        source = self._source_of(target.path, target.end_line)
        if source is None:
            return None
        return snippets.whole(source, target.name, range(target.line, target.end_line + 1))

    def _use(self, use: Use) -> Snippet | None:
        source = self._source_of(use.path, use.line)
        if source is None:
            return None
        return snippets.use_at(source, use.name, use.line)

    def _source_of(self, path: str, line: int) -> SourceFile | None:
        """Returns None for a file that has lost this line since it was indexed."""
        source = self._read_source(path)
        if source is None or line > len(source.lines):
            return None
        return source


def _edits_in(piece: Piece) -> list[LineEdit]:
    """Returns the edits that a piece answers for. A part has those that start in it, or that end the file after it."""
    subject = piece.subject
    if not piece.part:
        return subject.edits
    last_line = subject.source.line_at(len(subject.source.text) - 1)
    return [edit for edit in subject.edits if min(edit.added.start, last_line) in piece.lines]


def _with_starts_of_signatures(source: SourceFile, lines: set[int]) -> set[int]:
    """The index ties overrides to a method's first line, which may be a decorator or a comment above its signature."""
    starts = set()
    for line in lines:
        for definition in source.enclosing(line)[-1:]:
            whole = range(definition.line, definition.end_line + 1)
            if line in snippets.signature_lines(source, definition.name, whole):
                starts.add(definition.line)
    return lines | starts


def _budget(pieces: list[Piece], limits: PromptLimits) -> float:
    tokens = sum(tokens_in(piece.body) for piece in pieces if piece.subject.reading.mode == "full")
    least = _LEAST_TOKENS if len(pieces) < limits.files else _LEAST_TOKENS // 3  # tiny files cost much already
    return min(limits.context, max(least, tokens * _SHARE_OF_THE_CODE - _FIXED_COST))


def _in_turn(of_pieces: list[list[T]]) -> Iterator[tuple[int, T]]:
    """Yields the first of each piece, then the second of each, and so on, each with the index of its piece."""
    for position in range(max(len(candidates) for candidates in of_pieces)):
        for index, candidates in enumerate(of_pieces):
            if position < len(candidates):
                yield index, candidates[position]
