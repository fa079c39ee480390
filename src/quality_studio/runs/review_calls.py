"""The calls of a review job: for units that share a call, and for a long one that is read in parts."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from quality_studio.calls.call_errors import CallFailed, TooLarge
from quality_studio.calls.caller import Call
from quality_studio.calls.job_calls import JobCalls, all_of
from quality_studio.catalog.routing import Route
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.usage import Usage
from quality_studio.formats.words import Kind
from quality_studio.review.answers import ReportedFinding, UnitAnswer
from quality_studio.review.compose import read_unit_answers
from quality_studio.review.follow_up import fits_in_call, with_follow_up
from quality_studio.review.packing import Batch, halve_part, tokens_of_guidelines
from quality_studio.review.sizes import MOST_HALVINGS, PromptLimits
from quality_studio.review.subject import Piece
from quality_studio.runs.prompt_builder import PromptBuilder
from quality_studio.units.source_file import Span


class CallShare(NamedTuple):
    """The part of one call that is put down to one piece."""

    line: LedgerLine
    usage: Usage
    fraction: float


@dataclass
class AskedPiece:
    piece: Piece
    answer: UnitAnswer | None = None
    shares: list[CallShare] = field(default_factory=list)
    follow_up: Piece | None = None  # what the reviewer was shown when it asked for more
    settled: list[ReportedFinding] = field(default_factory=list)  # the findings of `answer` that came from that
    unsettled: int = 0  # the suspicions that got no follow-up call, though the repository has code for them


@dataclass(kw_only=True)
class _AskedPart:
    asked: AskedPiece
    span: Span
    halvings: int
    error: CallFailed | None = None


@dataclass(kw_only=True)
class ReviewCalls:
    calls: JobCalls
    prompts: PromptBuilder
    kind: Kind
    route: Route
    limits: PromptLimits
    halvings: int  # how often the job's unit has been too large
    has_paid_parts: bool = False

    async def ask_together(self, pieces: list[AskedPiece]) -> AsyncIterator[list[AskedPiece]]:
        """Gives each piece its answer and its share of the calls. Yields the pieces that each call has answered."""
        async for attempt in self.calls.ask_each(pieces, self._call_for):
            _share_out(attempt.line, attempt.questions)
            answered = []
            for asked, answer in zip(attempt.questions, attempt.answers, strict=True):
                asked.answer = answer
                if answer:
                    answered.append(asked)
            if answered:
                yield answered

    async def follow_up(self, answered: list[AskedPiece]) -> None:
        """Makes the one call that shows the reviewer what it has asked for, and adds its findings to the answers."""
        asking = []
        pieces: list[Piece] = []
        for asked in answered:
            if asked.answer and (piece := self.prompts.follow_up_piece(asked.piece, asked.answer, self.limits)):
                asked.unsettled = len(asked.answer.questions)
                if fits_in_call(piece, pieces, self.limits):
                    asking.append(asked)
                    pieces.append(piece)
        if not pieces:
            return
        result = await self.calls.ask_if_possible(self._call_for([AskedPiece(piece) for piece in pieces]))
        if result is None:
            return
        _share_out(result.line, asking)
        for asked, piece, answer in zip(asking, pieces, result.value or (), strict=False):
            if asked.answer and answer:
                asked.answer = with_follow_up(asked.answer, answer)
                asked.follow_up = piece
                asked.settled = answer.findings
                asked.unsettled = 0

    async def ask_in_parts(self, batch: Batch) -> list[AskedPiece]:
        """Returns the answered parts, and after them the closing piece."""
        parts = _parts_of(batch, self.halvings)
        if self.halvings:  # one call is enough to show that these parts are too large as well
            await self._ask_part(parts[0])
        while unanswered := [part for part in parts if not part.asked.answer]:
            try:
                await all_of(self._ask_part(part) for part in unanswered)
            except TooLarge:
                if not self.has_paid_parts:
                    raise
                parts = self._with_halves(parts)

        pieces = [part.asked for part in parts]
        await self.follow_up(pieces)
        closing = AskedPiece(self.prompts.closing_piece(batch.subjects[0], answers_of(pieces), self.route))
        await self._ask_alone(closing)
        return [*pieces, closing]

    async def _ask_part(self, part: _AskedPart) -> None:
        try:
            await self._ask_alone(part.asked)
        except CallFailed as error:
            part.error = error
            raise
        self.has_paid_parts = True

    async def _ask_alone(self, asked: AskedPiece) -> None:
        async for _ in self.ask_together([asked]):
            pass

    def _with_halves(self, parts: list[_AskedPart]) -> list[_AskedPart]:
        """Halves the parts that were too large, and so keeps the answers to the others. Raises any other error."""
        new_parts = []
        for part in parts:
            if part.error is None:
                new_parts.append(part)
                continue
            if not isinstance(part.error, TooLarge) or part.error.context_tokens or part.halvings >= MOST_HALVINGS:
                raise part.error
            halves = halve_part(part.asked.piece, part.span, self.limits)
            if halves is None:
                raise part.error
            for half in _parts_of(halves, part.halvings + 1):
                self.calls.go_on_with(self.prompts.review_prompt([half.asked.piece]).size)
                new_parts.append(half)
        return new_parts

    def _call_for(self, unanswered: list[AskedPiece]) -> Call[Sequence[UnitAnswer | None]]:
        pieces = []
        units = []
        for asked in unanswered:
            pieces.append(asked.piece)
            units.append(asked.piece.subject.unit)
        prompt, size = self.prompts.review_prompt(pieces)
        return Call(
            prompt=prompt,
            size=size,
            units=units,
            read=partial(_read_answers, pieces, self.kind),
            shared_tokens=tokens_of_guidelines(pieces[0].subject),
        )


def _share_out(line: LedgerLine, pieces: list[AskedPiece]) -> None:
    weights = [len(asked.piece.body) + 1 for asked in pieces]
    for asked, usage, weight in zip(pieces, line.tokens.shares(weights), weights, strict=True):
        asked.shares.append(CallShare(line, usage, weight / sum(weights)))


def answers_of(pieces: list[AskedPiece]) -> list[UnitAnswer]:
    return [asked.answer for asked in pieces if asked.answer]


def _parts_of(batch: Batch, halvings: int) -> list[_AskedPart]:
    parts = []
    for piece, span in zip(batch.pieces, batch.spans, strict=True):
        parts.append(_AskedPart(asked=AskedPiece(piece), span=span, halvings=halvings))
    return parts


def _read_answers(pieces: list[Piece], kind: Kind, text: str) -> list[UnitAnswer | None] | None:
    """An answer can be used if any of its units can be read."""
    answers = read_unit_answers(text, pieces, kind)
    if any(answers):
        return answers
    return None
