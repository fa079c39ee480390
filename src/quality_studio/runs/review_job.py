"""The job that reviews: from its units, through one or more calls, to their sidecars."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from quality_studio.calls.caller import READ_ATTEMPTS, Call, UnreadableAnswer
from quality_studio.calls.job_calls import JobCalls, all_of
from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.record import Unreadable
from quality_studio.formats.review import Review, Reviewer, TokenUsage
from quality_studio.formats.usage import Usage
from quality_studio.formats.words import Kind
from quality_studio.review.answers import UnitAnswer
from quality_studio.review.compose import compose, read_unit_answers
from quality_studio.review.packing import Batch
from quality_studio.review.subject import Piece
from quality_studio.runs.outcomes import bare_outcome, failed_outcome, reviewed_outcome
from quality_studio.runs.plan import ReviewJob
from quality_studio.runs.planner import PlannedReview
from quality_studio.runs.run_findings import FindingsOfThisRun
from quality_studio.runs.runner import JobFailure, JobHandler
from quality_studio.runs.sidecar_writer import SidecarWriter, prepare_write
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.runs.verification_job import VerificationHandler
from quality_studio.state.decisions import keep_judged_severities
from quality_studio.state.summaries import ReviewSummary


class _CallShare(NamedTuple):
    """The part of one call that is put down to one piece."""

    line: LedgerLine
    usage: Usage
    fraction: float


@dataclass
class _AskedPiece:
    piece: Piece
    answer: UnitAnswer | None = None
    shares: list[_CallShare] = field(default_factory=list)


class ReviewHandler(JobHandler):
    job: ReviewJob

    def __init__(
        self,
        job: ReviewJob,
        planned: PlannedReview,
        writer: SidecarWriter,
        findings_of_run: FindingsOfThisRun,
        on_outcome: Callable[[UnitOutcome], None],
    ) -> None:
        self.job = job
        self._planned = planned
        self._state = planned.state
        self._kind = planned.options.kind
        self._writer = writer
        self._findings_of_run = findings_of_run
        self._on_outcome = on_outcome
        self._unfinished = {task.unit: task for task in job.tasks}

    def claim(self) -> bool:
        journal = self._writer.journal
        if not journal.claim(self._writer.run, self.job.units):
            return False
        if any(self._was_reviewed_meanwhile(unit) for unit in self.job.units):
            journal.release(self._writer.run, self.job.units)
            return False
        return True

    def _was_reviewed_meanwhile(self, unit: Unit) -> bool:
        file = layout.sidecar_path(unit, self._kind)
        planned_with = self._state.reviews.find(unit, self._kind)
        known_time = None
        if isinstance(planned_with, ReviewSummary) and planned_with.file == file:
            known_time = planned_with.reviewed_at
        with suppress(Unreadable):
            return self._state.sidecars.read_unmasked(file).reviewed_at != known_time
        return False

    def release(self) -> None:
        try:
            self._writer.record([bare_outcome(unit, "notStarted") for unit in self._unfinished])
        finally:
            self._writer.journal.release(self._writer.run, self.job.units)

    def fail(self, failure: JobFailure) -> None:
        outcomes = [failed_outcome(unit, failure) for unit in self._unfinished]
        self._writer.record(outcomes)
        self._finish(outcomes)

    def _finish(self, outcomes: list[UnitOutcome]) -> None:
        for outcome in outcomes:
            del self._unfinished[outcome.unit]
        for outcome in outcomes:
            self._on_outcome(outcome)

    async def run(self, calls: JobCalls) -> AsyncIterator[list[JobHandler]]:
        self._writer.record([bare_outcome(unit, "running") for unit in self._unfinished])
        for batch in self._planned.prompts.batches(self.job.tasks, self.job.route, to_send=True):
            if batch.in_parts:
                yield self._store([await self._ask_in_parts(calls, batch)])
            else:
                async for answered in self._ask_until_readable(calls, batch.pieces):
                    yield self._store([[asked] for asked in answered])
        self.fail(JobFailure("it vanished, or is no longer readable source"))  # for the units that were in no batch

    # Asking

    async def _ask_in_parts(self, calls: JobCalls, batch: Batch) -> list[_AskedPiece]:
        parts = await all_of(self._ask_alone(calls, piece) for piece in batch.pieces)
        answers = [part.answer for part in parts if part.answer]
        closing = self._planned.prompts.closing_piece(batch.subjects[0], answers, self.job.route)
        return [*parts, await self._ask_alone(calls, closing)]

    async def _ask_alone(self, calls: JobCalls, piece: Piece) -> _AskedPiece:
        answered: list[_AskedPiece] = []
        async for pieces in self._ask_until_readable(calls, [piece]):
            answered += pieces
        return answered[0]

    async def _ask_until_readable(self, calls: JobCalls, pieces: list[Piece]) -> AsyncIterator[list[_AskedPiece]]:
        """Yields the pieces that each call has answered, and asks once more for the others."""
        unanswered = [_AskedPiece(piece) for piece in pieces]
        for _ in range(READ_ATTEMPTS):
            await self._ask(calls, unanswered)
            if answered := [asked for asked in unanswered if asked.answer]:
                yield answered
            unanswered = [asked for asked in unanswered if not asked.answer]
            if not unanswered:
                return
        raise UnreadableAnswer

    async def _ask(self, calls: JobCalls, unanswered: list[_AskedPiece]) -> None:
        """Makes one call, and gives each piece its answer and its share of the call."""
        pieces = [asked.piece for asked in unanswered]
        prompt, size = self._planned.prompts.review_prompt(pieces)
        units = [piece.subject.unit for piece in pieces]
        read = partial(_read_answers, pieces, self._kind)
        result = await calls.ask(Call(prompt=prompt, size=size, units=units, read=read))
        weights = [len(piece.body) + 1 for piece in pieces]
        usages = result.line.tokens.shares(weights)
        for index, asked in enumerate(unanswered):
            asked.shares.append(_CallShare(result.line, usages[index], weights[index] / sum(weights)))
            if result.value:
                asked.answer = result.value[index]

    # Storing

    def _store(self, answered_units: list[list[_AskedPiece]]) -> list[JobHandler]:
        """Makes a review from the pieces of each unit, and writes it. Returns the verifications that follow."""
        reviews = []
        writes = []
        call_ids: set[str] = set()
        for pieces in answered_units:
            subject = pieces[0].piece.subject
            review = self._compose(pieces)
            earlier = [prior.finding for prior in (*subject.prior, *subject.related)]
            keep_judged_severities(self._state.repository, self._state.triage, earlier, review)
            outcome = reviewed_outcome(self._state, review, subject)
            reviews.append(review)
            writes.append(prepare_write(self._state, review, outcome, self._unfinished[subject.unit].last_sidecar))
            call_ids.update(share.line.run_id for share in _shares_of(pieces))
        outcomes = self._writer.write(writes, call_ids)
        self._finish(outcomes)
        if not self._planned.options.verify:
            return []
        written = {outcome.unit for outcome in outcomes if outcome.outcome != "failed"}
        return self._verifications([review for review in reviews if review.subject in written])

    def _compose(self, pieces: list[_AskedPiece]) -> Review:
        subject = pieces[0].piece.subject
        shares = _shares_of(pieces)
        reading = replace(subject.reading, parts=max(1, len(pieces) - 1), cost_usd=_cost_of(shares))
        if subject.previous and subject.previous.unit.path != subject.unit.path:
            reading = replace(reading, renamed_from=subject.previous.unit.path)
        review = compose(
            self._findings_of_run.add_to(subject),
            [asked.answer for asked in pieces if asked.answer],
            self._kind,
            _reviewer_of(shares, self._writer.run.run_id),
            reading,
            self._state.triage.dismisses,
        )
        self._findings_of_run.remember(subject, review)
        return review

    def _verifications(self, reviews: list[Review]) -> list[JobHandler]:
        handlers: list[JobHandler] = []
        for review in reviews:
            if job := self._planned.prompts.verification_job(review, self.job.route):
                handlers.append(VerificationHandler(job, self._planned, self._writer, self._on_outcome))
        return handlers


def _read_answers(pieces: list[Piece], kind: Kind, text: str) -> list[UnitAnswer | None] | None:
    """An answer can be used if any of its units can be read."""
    answers = read_unit_answers(text, pieces, kind)
    if any(answers):
        return answers
    return None


def _shares_of(pieces: list[_AskedPiece]) -> list[_CallShare]:
    shares = []
    for asked in pieces:
        shares += asked.shares
    return shares


def _cost_of(shares: list[_CallShare]) -> float | None:
    cost = 0.0
    for share in shares:
        if share.line.cost is None:
            return None
        cost += share.line.cost.usd * share.fraction
    return round(cost, 6)


def _reviewer_of(shares: list[_CallShare], run_id: str) -> Reviewer:
    last = shares[-1].line
    usage = Usage.sum(share.usage for share in shares)
    token_usage = TokenUsage(
        cli_type=last.cli_type,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cached_input_tokens=usage.cached_input_tokens,
        reasoning_output_tokens=usage.reasoning_output_tokens,
        duration_ms=round(sum(share.line.tokens.duration_ms * share.fraction for share in shares)),
    )
    return Reviewer(
        agent=last.cli_type,
        model=last.model,
        run_id=run_id,
        requested_model=last.requested_model,
        requested_thinking_level=last.thinking[:100] if last.thinking else None,
        usage=token_usage,
    )
