"""Takes out of a plan the calls whose answers the journal already holds."""

from dataclasses import dataclass, replace

import msgspec

from quality_studio.calls.call_log import CallLog, PaidAnswer, request_key
from quality_studio.calls.forecast import shown_model
from quality_studio.catalog.routing import Route
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.run import RunRoute
from quality_studio.formats.words import TIERS, Kind, Tier
from quality_studio.review.answers import UnitAnswer
from quality_studio.review.compose import read_unit_answers
from quality_studio.review.follow_up import fits_in_call, with_follow_up
from quality_studio.review.packing import Batch
from quality_studio.review.prompts import Prompt
from quality_studio.review.subject import Piece
from quality_studio.runs.journal import Journal
from quality_studio.runs.plan import ReviewJob, VerificationJob
from quality_studio.runs.planner import PlannedReview
from quality_studio.runs.prompt_builder import SizedPrompt
from quality_studio.state.working import WorkingState


@dataclass(frozen=True)
class PaidWork:
    planned: PlannedReview  # its jobs expect only the calls that are still to be paid for
    answers: int
    new_keys: dict[str, str]  # by call: the request that an answer from an earlier route of the run stands for


def subtract_paid_work(planned: PlannedReview, log: CallLog, earlier_routes: list[RunRoute]) -> PaidWork:
    """A resumed run also keeps the answers that it got by its `earlier_routes`, though the model has changed."""
    answered_units = log.units_with_answers(planned.options.kind)
    if not answered_units:
        return PaidWork(planned, 0, {})
    finder = _PaidAnswerFinder(planned, log, earlier_routes)
    reviews = []
    for review in planned.plan.reviews:
        if answered_units.intersection(review.units):
            review = finder.unpaid_review(review)
        reviews.append(review)
    verifications = []
    for verification in planned.plan.verifications:
        if verification.unit in answered_units:
            verification = finder.unpaid_verification(verification)
        verifications.append(verification)
    plan = replace(planned.plan, reviews=reviews, verifications=verifications)
    return PaidWork(replace(planned, plan=plan), len(finder.lines), finder.new_keys)


def units_with_unwritten_reviews(state: WorkingState, journal: Journal, kind: Kind) -> set[Unit]:
    """Returns the units whose review of today's text is paid for, and is written when the next run starts."""
    units = set()
    for run_id in journal.runs_with_leftovers():
        unwritten = journal.unwritten(run_id)
        if not unwritten or journal.options(run_id).kind != kind:
            continue
        hashes = journal.planned_hashes(run_id)
        for sidecar in unwritten:
            paths = state.hierarchy.files_of(sidecar.outcome.unit)
            if all(state.tree.hash_of(path) == hashes.get(path) for path in paths):
                units.add(sidecar.outcome.unit)
    return units


class _PaidAnswerFinder:
    """Renders the prompts of a job as the run will, and looks each up in the journal."""

    def __init__(self, planned: PlannedReview, log: CallLog, earlier_routes: list[RunRoute]) -> None:
        self.lines: list[LedgerLine] = []  # of the answers that were found
        self.new_keys: dict[str, str] = {}
        self._planned = planned
        self._prompts = planned.prompts
        self._log = log
        self._earlier_routes = earlier_routes

    def unpaid_review(self, job: ReviewJob) -> ReviewJob:
        found_before = len(self.lines)
        unpaid = []
        for batch in self._prompts.batches(job.tasks, job.route):
            unpaid += self._unpaid_prompts(batch, job.route)
        return replace(
            job,
            route=self._with_lowest_tier(job.route, self.lines[found_before:]),
            sizes=[one.size for one in unpaid],
            characters=sum(one.prompt.characters for one in unpaid),
        )

    def unpaid_verification(self, job: VerificationJob) -> VerificationJob:
        review = self._planned.state.review(job.unit, self._planned.options.kind)
        if review is None:
            return job
        sizes = []
        characters = 0
        for one in self._prompts.verifications.prompts(review, job.route):
            if paid := self._find(one.prompt, job.route):
                self.lines.append(paid.line)
            else:
                sizes.append(one.size)
                characters += one.prompt.characters
        return replace(job, sizes=sizes, characters=characters)

    def _unpaid_prompts(self, batch: Batch, route: Route) -> list[SizedPrompt]:
        """Follows the calls of a batch for as long as their answers are paid for, since each shapes the next."""
        expected = self._prompts.expected_prompts(batch, route)
        readings = [batch.pieces]
        if batch.in_parts:
            readings = [[piece] for piece in batch.pieces]
        closing = expected[len(readings) :]
        unpaid = []
        answers = []
        for pieces, prompt in zip(readings, expected, strict=False):
            if paid := self._answers(pieces, route):
                answers += paid
            else:
                unpaid.append(prompt)
        if unpaid:
            return unpaid + closing

        if follow_ups := self._follow_ups(batch.pieces, answers, route):
            pieces = list(follow_ups.values())
            paid = self._answers(pieces, route)
            if not paid:
                return [self._prompts.review_prompt(pieces), *closing]
            for index, answer in zip(follow_ups, paid, strict=True):
                answers[index] = with_follow_up(answers[index], answer)
        if closing and self._answers([self._prompts.closing_piece(batch.subjects[0], answers, route)], route):
            return []
        return closing

    def _follow_ups(self, pieces: list[Piece], answers: list[UnitAnswer], route: Route) -> dict[int, Piece]:
        """Returns what the follow-up call shows, by the index of the answer that asked for it."""
        limits = self._planned.router.limits(route)
        follow_ups: dict[int, Piece] = {}
        for index, answer in enumerate(answers):
            piece = self._prompts.follow_up_piece(pieces[index], answer, limits)
            if piece and fits_in_call(piece, list(follow_ups.values()), limits):
                follow_ups[index] = piece
        return follow_ups

    def _answers(self, pieces: list[Piece], route: Route) -> list[UnitAnswer]:
        """Returns the paid answers for the pieces of one call, or none if any piece would be asked for again."""
        paid = self._find(self._prompts.review_prompt(pieces).prompt, route)
        if paid is None:
            return []
        answers = []
        for answer in read_unit_answers(paid.text, pieces, self._planned.options.kind):
            if answer is None:
                return []
            answers.append(answer)
        self.lines.append(paid.line)
        return answers

    def _find(self, prompt: Prompt, route: Route) -> PaidAnswer | None:
        key = request_key(route, prompt)
        if paid := self._log.paid_answer(key):
            return paid
        for earlier in self._earlier_routes:
            if paid := self._log.paid_answer(request_key(earlier, prompt)):
                self.new_keys[paid.line.run_id] = key
                return paid
        return None

    def _with_lowest_tier(self, route: Route, lines: list[LedgerLine]) -> Route:
        """A review records the tier of the weakest model that read any of it, so that `--upgrade` can redo it."""
        other_models = {line.requested_model for line in lines} - {shown_model(route.model)}
        for earlier in self._earlier_routes:
            if earlier.model in other_models and _rank(earlier.tier) < _rank(route.tier):
                reason = f"finishes what {earlier.model} began"
                route = msgspec.structs.replace(route, tier=earlier.tier, reason=reason)
        return route


def _rank(tier: Tier | None) -> int:
    if tier is None:
        return -1
    return TIERS.index(tier)
