"""The job that reviews: from its units, through one or more calls, to their reviews."""

import dataclasses
from collections.abc import AsyncIterator, Callable

from msgspec.structs import replace

from quality_studio.calls.call_errors import Rejected
from quality_studio.calls.job_calls import JobCalls
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review, Reviewer, TokenUsage
from quality_studio.formats.usage import Usage
from quality_studio.review.compose import compose, with_context
from quality_studio.review.packing import Batch
from quality_studio.review.subject import Piece
from quality_studio.runs import rechecks
from quality_studio.runs.outcomes import bare_outcome, failed_outcome
from quality_studio.runs.plan import ReviewJob
from quality_studio.runs.planner import PlannedReview
from quality_studio.runs.review_calls import AskedPiece, CallShare, ReviewCalls, answers_of
from quality_studio.runs.review_store import NewReview, ReviewStore
from quality_studio.runs.run_findings import FindingsOfThisRun
from quality_studio.runs.runner import JobFailure, JobHandler
from quality_studio.runs.snapshot import OutcomeName, UnitOutcome
from quality_studio.runs.splitting import smaller_jobs

_VANISHED = JobFailure("it vanished, or is no longer readable source")


class ReviewHandler(JobHandler):
    job: ReviewJob

    def __init__(
        self,
        job: ReviewJob,
        planned: PlannedReview,
        store: ReviewStore,
        findings_of_run: FindingsOfThisRun,
        on_outcome: Callable[[UnitOutcome], None],
    ) -> None:
        self.job = job
        self._planned = planned
        self._state = planned.state
        self._kind = planned.options.kind
        self._store = store
        self._findings_of_run = findings_of_run
        self._on_outcome = on_outcome
        self._unfinished = {task.unit: task for task in job.tasks}
        self._divisible: Batch | None = None  # the batch being asked, unless reading it anew would waste answers

    @property
    def units(self) -> list[Unit]:
        return self.job.units

    def claim(self) -> bool:
        return self._store.claim(self.job.units)

    def release(self) -> None:
        self._divisible = None  # it holds source, and a handler lasts as long as its run
        try:
            self._record_unfinished("notStarted")
        finally:
            self._store.release(self.job.units)

    def _record_unfinished(self, name: OutcomeName) -> None:
        self._store.record([bare_outcome(unit, name) for unit in self._unfinished])

    def fail(self, failure: JobFailure) -> None:
        self._fail_units(list(self._unfinished), failure)

    def _fail_units(self, units: list[Unit], failure: JobFailure) -> None:
        outcomes = [failed_outcome(unit, failure) for unit in units]
        self._store.record(outcomes)
        self._finish(outcomes)

    def _finish(self, outcomes: list[UnitOutcome]) -> None:
        for outcome in outcomes:
            del self._unfinished[outcome.unit]
        for outcome in outcomes:
            self._on_outcome(outcome)

    async def run(self, calls: JobCalls) -> AsyncIterator[list[JobHandler]]:
        self._record_unfinished("running")
        prompts = self._planned.prompts
        route = self.job.route
        limits = self.job.limits or self._planned.router.limits(route)
        for batch in prompts.batches(self.job.tasks, route, limits, to_send=True):
            self._divisible = batch
            asking = ReviewCalls(
                calls=calls, prompts=prompts, kind=self._kind, route=route, limits=limits, halvings=self.job.halvings
            )
            if batch.in_parts:
                yield self._store_reviews([await self._ask_in_parts(asking, batch)])
            else:
                async for answered in asking.ask_together([AskedPiece(piece) for piece in batch.pieces]):
                    await asking.follow_up(answered)
                    yield self._store_reviews([[asked] for asked in answered])
        self.fail(_VANISHED)  # for the units that were in no batch

    async def _ask_in_parts(self, asking: ReviewCalls, batch: Batch) -> list[AskedPiece]:
        try:
            return await asking.ask_in_parts(batch)
        finally:
            if asking.has_paid_parts:
                self._divisible = None

    def split(self, error: Rejected) -> list[JobHandler]:
        rest = dataclasses.replace(self.job, tasks=list(self._unfinished.values()))
        handlers: list[JobHandler] = []
        left_over = set(self._unfinished)
        for job in smaller_jobs(self._planned, rest, self._divisible, error):
            handlers.append(ReviewHandler(job, self._planned, self._store, self._findings_of_run, self._on_outcome))
            left_over.difference_update(job.units)
        if handlers and left_over:
            self._fail_units(list(left_over), _VANISHED)
        return handlers

    # Storing

    def _store_reviews(self, answered_units: list[list[AskedPiece]]) -> list[JobHandler]:
        """Makes a review from the pieces of each unit, and stores it. Returns the jobs that follow."""
        reviews = []
        call_ids: set[str] = set()
        for pieces in answered_units:
            subject = pieces[0].piece.subject
            reviews.append(NewReview(self._compose(pieces), subject, self._unfinished[subject.unit].last_sidecar))
            for share in _shares_of(pieces):
                call_ids.add(share.line.run_id)
        outcomes = self._store.store(reviews, call_ids)
        self._finish(outcomes)
        stored = {outcome.unit for outcome in outcomes if outcome.outcome != "failed"}
        return self._store.jobs_after([new.review for new in reviews if new.subject.unit in stored], self.job.route)

    def _compose(self, pieces: list[AskedPiece]) -> Review:
        subject = pieces[0].piece.subject
        shares = _shares_of(pieces)
        shown = [asked.piece for asked in pieces]
        settled: dict[str, Piece] = {}  # the follow-up that brought a finding, by its title
        for asked in pieces:
            if asked.follow_up:
                shown.append(asked.follow_up)
                settled |= dict.fromkeys((finding.title for finding in asked.settled), asked.follow_up)
        reading = replace(
            subject.reading,
            parts=max(1, len(pieces) - 1),
            cost_usd=_cost_of(shares),
            unsettled=sum(asked.unsettled for asked in pieces),
        )
        if subject.previous and subject.previous.unit.path != subject.unit.path:
            reading = replace(reading, renamed_from=subject.previous.unit.path)
        review = compose(
            with_context(self._findings_of_run.add_to(subject), shown),
            answers_of(pieces),
            self._kind,
            _reviewer_of(shares, self._store.run_id),
            reading,
            self._state.triage.dismisses,
        )
        review = rechecks.with_dependencies(review, shown, settled, self._state.tree)
        self._findings_of_run.remember(subject, review)
        return review


def _shares_of(pieces: list[AskedPiece]) -> list[CallShare]:
    shares = []
    for asked in pieces:
        shares += asked.shares
    return shares


def _cost_of(shares: list[CallShare]) -> float | None:
    cost = 0.0
    for share in shares:
        if share.line.cost is None:
            return None
        cost += share.line.cost.usd * share.fraction
    return round(cost, 6)


def _reviewer_of(shares: list[CallShare], run_id: str) -> Reviewer:
    last = shares[-1].line
    thinking = None
    if last.thinking:
        thinking = last.thinking[:100]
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
        requested_model=last.requested_model if last.requested_model != last.model else None,
        requested_thinking_level=thinking,
        usage=token_usage,
    )
