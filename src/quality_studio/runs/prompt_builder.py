"""Renders the prompts of jobs. The estimate and the run both come here, so the estimate is of the real prompts."""

from collections.abc import Iterator
from typing import NamedTuple

from quality_studio.calls.forecast import CallSize
from quality_studio.catalog.routing import Route
from quality_studio.formats.finding import Finding, VerifiedCode
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.review.answers import UnitAnswer
from quality_studio.review.compose import closing_piece
from quality_studio.review.packing import Batch, pack
from quality_studio.review.prompts import Prompt, render
from quality_studio.review.subject import Piece, Subject
from quality_studio.review.verification import choose_code, findings_to_verify, record_of_code, verification_prompt
from quality_studio.runs.context import ContextBuilder
from quality_studio.runs.plan import Plan, ReviewTask, VerificationJob
from quality_studio.runs.router import ModelRouter
from quality_studio.state.locator import FindingLocator
from quality_studio.state.working import WorkingState

_TYPICAL_ANSWER = UnitAnswer(score=85, summary="x" * 150, aspects={}, findings=[], withdrawn=frozenset())


class SizedPrompt(NamedTuple):
    prompt: Prompt
    size: CallSize


class VerificationPrompt(NamedTuple):
    findings: list[Finding]
    code: list[VerifiedCode]
    prompt: Prompt
    size: CallSize


class PromptBuilder:
    def __init__(self, state: WorkingState, router: ModelRouter, context: ContextBuilder) -> None:
        self._state = state
        self._router = router
        self._context = context
        self._style = router.style(state.tree.masker([]))

    # Reviews

    def batches(self, tasks: list[ReviewTask], route: Route, *, to_send: bool = False) -> Iterator[Batch]:
        """Reads the units as they are now, and packs them into calls."""
        limits = self._router.limits(route)
        return pack(self._context.subjects(tasks, limits, route.tier, to_send=to_send), limits)

    def review_prompt(self, pieces: list[Piece]) -> SizedPrompt:
        prompt = render(pieces, self._style)
        size = self._router.size(prompt, pieces[0].subject.unit.level, units=len(pieces), purpose="review")
        return SizedPrompt(prompt, size)

    def closing_piece(self, subject: Subject, parts: list[UnitAnswer], route: Route) -> Piece:
        return closing_piece(subject, parts, self._router.kind, self._router.limits(route))

    def expected_prompts(self, batch: Batch, route: Route) -> list[SizedPrompt]:
        """Returns the prompts of a batch. A closing one depends on answers, so typical answers stand in."""
        if not batch.in_parts:
            return [self.review_prompt(batch.pieces)]
        closing = self.closing_piece(batch.subjects[0], [_TYPICAL_ANSWER] * len(batch.pieces), route)
        return [self.review_prompt([piece]) for piece in (*batch.pieces, closing)]

    # Verifications

    def verification_prompts(self, review: Review, route: Route) -> list[VerificationPrompt]:
        """Returns the prompts that verify a fresh review. They show today's text, so its findings are placed there."""
        unit = review.subject
        locator = FindingLocator(self._state)
        review = self._state.tree.masker(review.quoted_paths).mask_review(review)
        limits = self._router.limits(route)
        prompts = []
        for findings in findings_to_verify(locator.follow(unit, review), self._state.triage):
            shown = choose_code(findings, locator.source, self._context.neighbours, limits.part)
            code = record_of_code(review, shown, self._state.tree.hash_of)
            prompt = verification_prompt(findings, shown, self._style, limits)
            size = self._router.size(prompt, unit.level, units=1, purpose="verify")
            prompts.append(VerificationPrompt(findings=findings, code=code, prompt=prompt, size=size))
        return prompts

    def verification_job(self, review: Review, route: Route) -> VerificationJob | None:
        """Returns None for a review with nothing to verify."""
        prompts = self.verification_prompts(review, route)
        if not prompts:
            return None
        return VerificationJob(
            route=route,
            sizes=[one.size for one in prompts],
            characters=sum(one.prompt.characters for one in prompts),
            unit=review.subject,
        )

    # Both

    def all_prompts(self, plan: Plan) -> Iterator[tuple[list[Unit], Prompt]]:
        """Yields every prompt of a plan, with the units of its job."""
        for job in plan.reviews:
            for batch in self.batches(job.tasks, job.route):
                for expected in self.expected_prompts(batch, job.route):
                    yield job.units, expected.prompt
        for verification in plan.verifications:
            if review := self._state.review(verification.unit, self._router.kind):
                for one in self.verification_prompts(review, verification.route):
                    yield [verification.unit], one.prompt
