"""Has an agent judge changes. Whatever goes wrong gives `not-run` with a reason, never a rating."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import closing
from typing import NamedTuple
from uuid import uuid4

from msgspec.structs import replace

from quality_studio.calls.budget import Budget
from quality_studio.calls.call_errors import Rejected
from quality_studio.calls.caller import Call, Caller
from quality_studio.calls.forecast import Amount
from quality_studio.calls.job_calls import JobCalls, all_of
from quality_studio.calls.pace import NotStarted, Pace
from quality_studio.changes.judgement_proposal import (
    JudgementJob,
    JudgementProposal,
    Spending,
    judgement_job,
    not_run,
    size_of,
)
from quality_studio.formats.change import ChangeReview
from quality_studio.formats.judgement import Judge, Judgement, Rated
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.record import timestamp
from quality_studio.formats.usage import Usage
from quality_studio.review.change_prompts import read_judgement
from quality_studio.review.prompts import Prompt
from quality_studio.runs.journal import Journal
from quality_studio.runs.router import ModelRouter
from quality_studio.runs.runner import JobFailure, JobHandler, Runner
from quality_studio.runs.sidecar_writer import recover_ledger
from quality_studio.runs.splitting import route_for_shorter_prompt
from quality_studio.source.quotations import without_source
from quality_studio.units.hierarchy import PROJECT


class Judged(NamedTuple):
    reviews: list[ChangeReview]
    interrupted: bool = False  # by Ctrl-C, before all were judged


def judge(proposal: JudgementProposal, *, force: bool = False) -> Judged:
    """Makes the proposed calls: calling it is consent. Ctrl-C keeps the judgements that were finished, and returns.

    Answers stay in the journal, so without `force`, judging the same diff again buys only what is missing.
    """
    spending = proposal.spending
    if spending is None:
        return Judged(proposal.reviews)
    repository = spending.repository
    run_id = f"change-{uuid4().hex[:20]}"
    handlers = [_JudgementHandler(job, proposal.reviews[job.index], spending.router) for job in spending.jobs]
    interrupted = False
    with closing(Journal(repository)) as journal, journal.lock(run_id):
        recover_ledger(repository, journal)
        for edit in spending.packaging:
            edit.apply(repository.root)
        try:
            why_stopped = asyncio.run(_run(spending, journal, run_id, handlers, force))
        except KeyboardInterrupt:
            why_stopped = "It was interrupted."
            interrupted = any(handler.result is None for handler in handlers)
    reviews = proposal.declined(why_stopped)
    for handler in handlers:
        if handler.result:
            reviews[handler.job.index] = handler.result
    return Judged(reviews, interrupted)


async def _run(
    spending: Spending, journal: Journal, run_id: str, handlers: "list[_JudgementHandler]", force: bool
) -> str:
    """Returns the reason for any job that is left undone."""
    caller = Caller(
        repository=spending.repository,
        log=journal.calls,
        agent=spending.agent,
        budget=Budget(spending.estimate.cap, Amount()),
        forecast=spending.forecast,
        pace=Pace(spending.parallel_calls),
        run_id=run_id,
        kind=spending.router.kind,
        timeout=spending.timeout,
        reuses_answers=not force,
    )
    try:
        await Runner(caller).run(handlers)
    finally:
        await spending.agent.close()
    if caller.pace.stop:
        return caller.pace.stop.reason
    return caller.budget.no_room_for("the calls that this change needs")


class _JudgementHandler(JobHandler):
    job: JudgementJob

    def __init__(self, job: JudgementJob, review: ChangeReview, router: ModelRouter) -> None:
        self.job = job
        self.result: ChangeReview | None = None
        self._review = review
        self._router = router
        self._lines: list[LedgerLine] = []
        self._characters = 0

    async def run(self, calls: JobCalls) -> AsyncIterator[list[JobHandler]]:
        prompts = self.job.prompts.readings()
        while prompts:
            answers = await all_of(self._ask(calls, prompt) for prompt in prompts)
            prompts = self.job.prompts.closings(answers)
        if not calls.are_in_ledger(self._lines):
            raise NotStarted  # the pace has the reason, and the next attempt gets the answers for free
        economy = replace(self._review.economy, measured_on=timestamp()[:10], characters_sent=self._characters)
        self.result = replace(
            self._review, judgement=self._with_judge(self._storable(answers[0]), calls.run_id), economy=economy
        )
        yield []

    def split(self, error: Rejected) -> list[JobHandler]:
        """Starts again in smaller parts if a call was too large. No part is left out: the change is judged whole."""
        longest = max(prompt.tokens for prompt in self.job.prompts.readings())
        route = route_for_shorter_prompt(self.job.route, error, longest)
        if route == self.job.route:
            return []
        self.job = judgement_job(self.job.index, self._review, self.job.diff, self._router, route)
        return [self]

    def fail(self, failure: JobFailure) -> None:
        self.result = not_run(self._review, f"The call failed: {failure.reason.removesuffix('.')}.")

    async def _ask(self, calls: JobCalls, prompt: Prompt) -> Judgement:
        call = Call(prompt=prompt, size=size_of(self._router, prompt), units=[PROJECT], read=read_judgement)
        judgement, lines = await calls.ask_until_readable(call)
        self._lines += lines
        self._characters += prompt.characters * len(lines)
        return judgement

    def _storable(self, judgement: Judgement) -> Judgement:
        diff_lines = "\n".join(self.job.prompts.parts).split("\n")
        source = "\n".join(line[1:] for line in diff_lines if line.startswith(("+", "-", " ")))

        def cleared(rated: Rated | None) -> Rated | None:
            if rated is None:
                return None
            return replace(rated, rationale=without_source(rated.rationale, source))

        return replace(
            judgement,
            summary=without_source(judgement.summary or "", source),
            risk=cleared(judgement.risk),
            test_evidence=cleared(judgement.test_evidence),
            scope_discipline=cleared(judgement.scope_discipline),
            architecture_drift=cleared(judgement.architecture_drift),
        )

    def _with_judge(self, judgement: Judgement, run_id: str) -> Judgement:
        last = self._lines[-1]
        costs = [line.cost.usd for line in self._lines if line.cost]
        judge = Judge(
            agent=last.cli_type,
            model=last.model,
            thinking=last.thinking,
            run_id=last.review_run_id or run_id,
            judged_at=last.timestamp,
            calls=len(self._lines),
            usage=Usage.sum(line.tokens for line in self._lines),
            cost=round(sum(costs), 6) if len(costs) == len(self._lines) else None,
        )
        return replace(judgement, parts=len(self.job.prompts.parts), left_out=self.job.diff.left_out, judge=judge)
