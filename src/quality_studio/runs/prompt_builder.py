"""Renders the prompts of jobs. The estimate and the run both come here, so the estimate is of the real prompts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from quality_studio.calls.forecast import FOLLOW_UP, CallSize
from quality_studio.catalog.routing import Route
from quality_studio.formats.layout import Unit
from quality_studio.review.answers import UnitAnswer
from quality_studio.review.compose import closing_piece
from quality_studio.review.context_choice import ContextChooser
from quality_studio.review.false_positives import FalsePattern, false_patterns, list_for
from quality_studio.review.follow_up import Lookup
from quality_studio.review.packing import Batch, pack
from quality_studio.review.prompts import Prompt, render
from quality_studio.review.reminders import with_decided
from quality_studio.review.sizes import BYTES_PER_TOKEN, PromptLimits
from quality_studio.review.subject import Piece, Subject
from quality_studio.runs.context import ContextBuilder
from quality_studio.runs.decided_findings import DecidedFindings
from quality_studio.runs.plan import Plan, ReviewJob, ReviewTask
from quality_studio.runs.router import ModelRouter
from quality_studio.runs.verification_prompts import VerificationBuilder
from quality_studio.state.false_positives import false_positives_in_force
from quality_studio.state.working import WorkingState

_TYPICAL_ANSWER = UnitAnswer(score=85, summary="x" * 150, aspects={}, findings=[], withdrawn=frozenset())
_BYTES_BEFORE_NOTE = len("Part 100: 85. ")


class SizedPrompt(NamedTuple):
    prompt: Prompt
    size: CallSize


class PromptBuilder:
    def __init__(self, state: WorkingState, router: ModelRouter, context: ContextBuilder) -> None:
        self._state = state
        self._router = router
        self._context = context
        self._chooser = ContextChooser(context.references, context.read_context)
        self._style = router.style(state.tree.masker([]))
        self._decided = DecidedFindings(state, router.kind, context.read_context)
        self.verifications = VerificationBuilder(state, router, context, self._style)

    def batches(
        self, tasks: list[ReviewTask], route: Route, limits: PromptLimits | None = None, *, to_send: bool = False
    ) -> Iterator[Batch]:
        """Reads the units as they are now, and packs them into calls. The route's own limits are the default."""
        limits = limits or self._router.limits(route)
        subjects = self._context.subjects(tasks, limits, route.tier, to_send=to_send)
        for batch in pack((replace(subject, find_decided=self._decided.in_file) for subject in subjects), limits):
            yield self.with_context(batch, limits)

    def with_context(self, batch: Batch, limits: PromptLimits) -> Batch:
        """Adds code from other files, and what people have decided that no review records."""
        batch = self._with_code(batch, limits)
        own_paths = {subject.unit.path for subject in batch.subjects}
        false_positives = list_for(self._false_patterns, own_paths, limits.false_positives)
        pieces = [replace(with_decided(piece, limits), false_positives=false_positives) for piece in batch.pieces]
        return replace(batch, pieces=pieces)

    @cached_property
    def _false_patterns(self) -> list[FalsePattern]:
        return false_patterns(false_positives_in_force(self._state, self._router.kind), self._style.mask)

    def _with_code(self, batch: Batch, limits: PromptLimits) -> Batch:
        if batch.subjects[0].unit.is_aggregate:
            return batch
        if not batch.in_parts:
            return replace(batch, pieces=self._chooser.add_to(batch.pieces, limits))
        parts = []
        for piece in batch.pieces:
            parts += self._chooser.add_to([piece], limits)
        return replace(batch, pieces=parts)

    def follow_up_piece(self, piece: Piece, answer: UnitAnswer, limits: PromptLimits) -> Piece | None:
        """Returns None if the reviewer asked for nothing, or for nothing that the repository has."""
        return Lookup(self._context.references, self._context.read_context).follow_up(piece, answer, limits.follow_up)

    def review_jobs(self, tasks: list[ReviewTask], route: Route, limits: PromptLimits | None = None) -> list[ReviewJob]:
        """Returns a job for each batch of these units. A unit that cannot be read is in none."""
        by_unit = {task.unit: task for task in tasks}
        jobs = []
        for batch in self.batches(tasks, route, limits):
            expected = self.expected_prompts(batch, route)
            packed_tasks = []
            incremental = 0
            for subject in batch.subjects:
                packed_tasks.append(by_unit[subject.unit])
                if subject.reading.mode == "incremental":
                    incremental += 1
            job = ReviewJob(
                route=route,
                sizes=[one.size for one in expected],
                characters=sum(one.prompt.characters for one in expected),
                tasks=packed_tasks,
                incremental=incremental,
                file_shares=_file_shares(batch),
                limits=limits,
            )
            jobs.append(job)
        return jobs

    def review_prompt(self, pieces: list[Piece]) -> SizedPrompt:
        prompt = render(pieces, self._style)
        purpose = FOLLOW_UP if pieces[0].suspicions else "review"
        size = self._router.size(prompt, pieces[0].subject.unit.level, units=len(pieces), purpose=purpose)
        return SizedPrompt(prompt, size)

    def closing_piece(self, subject: Subject, parts: list[UnitAnswer], route: Route) -> Piece:
        """The more parts there are, the shorter is the note on each, so that all of them fit in one call."""
        limits = self._router.limits(route)
        longest_note = int(limits.part * BYTES_PER_TOKEN) // len(parts) - _BYTES_BEFORE_NOTE
        parts = [replace(part, summary=part.summary[: max(0, longest_note)]) for part in parts]
        return closing_piece(subject, parts, self._router.kind, limits)

    def expected_prompts(self, batch: Batch, route: Route) -> list[SizedPrompt]:
        """Returns the prompts of a batch. A closing one depends on answers, so typical answers stand in."""
        if not batch.in_parts:
            return [self.review_prompt(batch.pieces)]
        closing = self.closing_piece(batch.subjects[0], [_TYPICAL_ANSWER] * len(batch.pieces), route)
        return [self.review_prompt([piece]) for piece in (*batch.pieces, closing)]

    def all_prompts(self, plan: Plan) -> Iterator[tuple[list[Unit], Prompt]]:
        """Yields every prompt of a plan, with the units of its job."""
        for job in plan.reviews:
            for batch in self.batches(job.tasks, job.route):
                for expected in self.expected_prompts(batch, job.route):
                    yield job.units, expected.prompt
        for verification in plan.verifications:
            if review := self._state.review(verification.unit, self._router.kind):
                for one in self.verifications.prompts(review, verification.route):
                    yield [verification.unit], one.prompt


def _file_shares(batch: Batch) -> dict[str, float]:
    lengths: Counter[str] = Counter()
    for piece in batch.pieces:
        if not piece.subject.unit.is_aggregate:
            lengths[piece.subject.unit.path] += len(piece.body) + 1
    return {path: length / lengths.total() for path, length in lengths.items()}
