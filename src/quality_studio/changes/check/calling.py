"""Makes the calls of a check. Its reviews and its ledger lines stay in the journal, for a later run to write."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass, field
from uuid import uuid4

from filelock import FileLock

from quality_studio.agents.contract import Agent
from quality_studio.calls.budget import Budget
from quality_studio.calls.call_log import CHECK_PREFIX
from quality_studio.calls.caller import Caller
from quality_studio.calls.pace import Pace
from quality_studio.changes.check.proposal import CheckProposal
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.record import timestamp
from quality_studio.formats.review import Review
from quality_studio.runs.journal import Journal
from quality_studio.runs.kept_reviews import KeptReview
from quality_studio.runs.outcomes import outcome_of
from quality_studio.runs.review_job import ReviewHandler
from quality_studio.runs.review_store import NewReview, ReviewStore
from quality_studio.runs.run_findings import FindingsOfThisRun
from quality_studio.runs.runner import Runner
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.system import worktrees
from quality_studio.system.repository import Repository

OnOutcome = Callable[[UnitOutcome], None]


@dataclass
class Answers:
    """What the calls of a check brought."""

    reviews: dict[Unit, Review] = field(default_factory=dict)
    failures: dict[Unit, str] = field(default_factory=dict)
    why_stopped: str | None = None  # the reason for any other unit with no review
    interrupted: bool = False  # by Ctrl-C
    lines: list[LedgerLine] = field(default_factory=list)


def check_lock(repository: Repository) -> FileLock:
    """Checks of one working tree take turns, so that the second finds the answers of the first."""
    return FileLock(repository.cache / "check.lock")


def make_calls(proposal: CheckProposal, budget: Budget, on_outcome: OnOutcome) -> Answers:
    """Calling it is consent. Ctrl-C keeps what was finished, and returns."""
    answers = Answers()
    agent = proposal.choice.agent
    if not proposal.spends:
        return answers
    if not isinstance(agent, Agent):
        answers.why_stopped = str(agent)
        return answers
    worktrees.register(proposal.state.repository)
    run_id = f"{CHECK_PREFIX}{timestamp()[:10].replace('-', '')}-{uuid4().hex[:12]}"
    with closing(Journal(proposal.state.repository)) as journal, journal.lock(run_id):
        store = _CheckStore(proposal, journal, run_id, answers)
        try:
            answers.why_stopped = asyncio.run(_run(proposal, agent, budget, journal, store, on_outcome))
        except KeyboardInterrupt:
            answers.why_stopped = "It was interrupted."
            answers.interrupted = True
        answers.lines = journal.calls.not_in_ledger(run_id)
        journal.kept.drop_oldest()
    return answers


async def _run(
    proposal: CheckProposal, agent: Agent, budget: Budget, journal: Journal, store: ReviewStore, on_outcome: OnOutcome
) -> str | None:
    """Returns why work was left undone, if any was."""
    planned = proposal.planned
    caller = Caller(
        repository=proposal.state.repository,
        log=journal.calls,
        agent=agent,
        budget=budget,
        forecast=proposal.forecast,
        pace=Pace(proposal.choice.parallel_calls),
        run_id=store.run_id,
        kind=planned.options.kind,
        timeout=planned.options.settings.call_timeout,
        writes_ledger=False,
    )
    findings = FindingsOfThisRun(planned.state)
    runner = Runner(caller)
    try:
        await runner.run(ReviewHandler(job, planned, store, findings, on_outcome) for job in planned.plan.reviews)
    finally:
        await agent.close()
    if caller.pace.stop:
        return caller.pace.stop.reason
    if runner.contested:
        return "Git checked out another commit meanwhile."
    if runner.left_undone:
        return budget.no_room_for("another call")
    return None


class _CheckStore(ReviewStore):
    def __init__(self, proposal: CheckProposal, journal: Journal, run_id: str, answers: Answers) -> None:
        self.run_id = run_id
        self._proposal = proposal
        self._journal = journal
        self._answers = answers

    def claim(self, units: list[Unit]) -> bool:
        """Other checks wait for `check_lock`, so only git can take the units away."""
        return self._proposal.checkout.moved_to() is None

    def release(self, units: list[Unit]) -> None:
        pass

    def record(self, outcomes: list[UnitOutcome]) -> None:
        for outcome in outcomes:
            if outcome.outcome == "failed":
                self._answers.failures[outcome.unit] = outcome.reason or ""

    def store(self, reviews: list[NewReview], call_ids: Collection[str]) -> list[UnitOutcome]:
        proposal = self._proposal
        kept = []
        for new in reviews:
            kept.append(KeptReview(new.review, proposal.checked.base_hash(new.subject.unit), proposal.change.branch))
            self._answers.reviews[new.subject.unit] = new.review
        self._journal.kept.add(kept, call_ids)
        return [outcome_of(proposal.state, new.review, "reviewed") for new in reviews]
