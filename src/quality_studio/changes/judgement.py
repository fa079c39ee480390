"""Has an agent judge changes. Whatever goes wrong gives `not-run` with a reason, never a rating."""

import asyncio
from contextlib import closing, suppress
from dataclasses import dataclass
from uuid import uuid4

from msgspec.structs import replace

from quality_studio.calls.budget import Account, Budget
from quality_studio.calls.caller import Caller, CallFailed, all_of
from quality_studio.calls.forecast import Amount
from quality_studio.calls.pace import NotStarted, Pace
from quality_studio.changes.judgement_proposal import (
    JudgementProposal,
    Spending,
    Task,
    not_run,
    size_of,
)
from quality_studio.formats.change import ChangeReview
from quality_studio.formats.judgement import Judge, Judgement
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.record import timestamp
from quality_studio.formats.usage import Usage
from quality_studio.review.change_prompts import read_judgement
from quality_studio.review.prompts import Prompt
from quality_studio.runs.journal import Journal
from quality_studio.runs.review_run import INTERRUPTED
from quality_studio.runs.sidecar_writer import recover_ledger

_CAPPED = "The cap leaves no room for the calls that this change needs."


def judge(proposal: JudgementProposal, *, force: bool = False) -> list[ChangeReview]:
    """Calling it is consent to the proposal. Ctrl-C keeps the judgements that were finished, and returns.

    Answers stay in the journal, so without `force`, judging the same diff again buys only what is missing.
    """
    spending, reviews = proposal.spending, proposal.declined(INTERRUPTED)
    if spending is None:
        return reviews
    repository, run_id = spending.plan.state.repository, f"change-{uuid4().hex[:20]}"
    with closing(Journal(repository)) as journal, journal.lock(run_id):
        recover_ledger(repository, journal)
        for edit in spending.packaging:
            edit.apply(repository.root)
        with suppress(KeyboardInterrupt):
            asyncio.run(_judge_all(spending, journal, run_id, reviews, force))
    return reviews


async def _judge_all(
    spending: Spending, journal: Journal, run_id: str, reviews: list[ChangeReview], force: bool
) -> None:
    plan, budget = spending.plan, Budget(spending.estimate.cap, Amount())
    caller = Caller(
        plan.state.repository,
        journal.calls,
        spending.agent,
        budget,
        spending.forecast,
        Pace(spending.jobs),
        run_id,
        plan.options.kind,
        plan.options.settings.timeout,
        reuses=not force,
    )

    async def settle(index: int, task: Task) -> None:
        reviews[index] = await _Hearing(spending, caller, task).judged(reviews[index])

    try:
        await asyncio.gather(*(settle(index, task) for index, task in spending.tasks.items()))
    finally:
        await spending.agent.close()


@dataclass
class _Hearing:
    """The calls for one change."""

    spending: Spending
    caller: Caller
    task: Task

    def __post_init__(self) -> None:
        sizes = [size_of(self.spending.plan, call) for call in self.task.prompts.expected_calls()]
        self._account = Account(self.spending.route, sizes)
        self._lines: list[LedgerLine] = []
        self._characters = 0

    async def judged(self, review: ChangeReview) -> ChangeReview:
        pace = self.caller.pace
        try:
            judgement = self._signed(await self._read())
        except CallFailed as failure:
            return not_run(review, f"The call failed: {str(failure).removesuffix('.')}.")
        except NotStarted:
            return not_run(review, pace.stop.reason if pace.stop else _CAPPED)
        finally:
            self.caller.budget.release(self._account)
            pace.notify()
        economy = replace(review.economy, measured_on=timestamp()[:10], characters_sent=self._characters)
        return replace(review, judgement=judgement, economy=economy)

    async def _read(self) -> Judgement:
        caller, prompts = self.caller, self.task.prompts
        await caller.pace.until(lambda: caller.reserve(self._account) or not caller.budget.holders)
        if self._account not in caller.budget.holders:
            raise NotStarted
        answers = await all_of(map(self._ask, prompts.readings()))
        while calls := prompts.closings(answers):
            answers = await all_of(map(self._ask, calls))
        unentered = {line.run_id for line in caller.log.not_in_ledger(caller.run_id)}
        if any(line.run_id in unentered for line in self._lines):
            raise NotStarted  # the pace has the reason, and the next attempt gets the answers for free
        return answers[0]

    async def _ask(self, call: Prompt) -> Judgement:
        size, units = size_of(self.spending.plan, call), [Unit("project", ".")]
        judgement, lines = await self.caller.ask_and_read(self._account, call, size, units, read_judgement)
        self._lines += lines
        self._characters += call.characters * len(lines)
        return judgement

    def _signed(self, judgement: Judgement) -> Judgement:
        lines, last = self._lines, self._lines[-1]
        costs = [line.cost.usd for line in lines if line.cost]
        return replace(
            judgement,
            parts=len(self.task.prompts.parts),
            left_out=self.task.left_out,
            judge=Judge(
                agent=last.cli_type,
                model=last.model,
                thinking=last.thinking,
                run_id=last.review_run_id or self.caller.run_id,
                judged_at=last.timestamp,
                calls=len(lines),
                usage=Usage.sum(line.tokens for line in lines),
                cost=round(sum(costs), 6) if len(costs) == len(lines) else None,
            ),
        )
