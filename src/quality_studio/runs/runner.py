"""Works through the jobs of a plan, in parallel, until they are done or the run stops."""

import asyncio
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from quality_studio.calls.budget import Account
from quality_studio.calls.caller import Caller, CallFailed, Rejected
from quality_studio.calls.pace import NotStarted
from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable
from quality_studio.formats.run import Run
from quality_studio.runs.journal import Journal, Unwritten
from quality_studio.runs.outcomes import bare_outcome, outcome_of
from quality_studio.runs.plan import Job, Plan
from quality_studio.runs.review_job import Finished, Work
from quality_studio.runs.sidecar_writer import deliver, ready_to_write
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.source.secrets import mask
from quality_studio.state.summaries import ReviewSummary
from quality_studio.system.text import one_line

_FAILURES_IN_A_ROW = 12
_SECONDS_TO_END = 0.5


@dataclass
class Executor:
    plan: Plan
    caller: Caller
    journal: Journal
    run: Run
    on_unit: Callable[[UnitOutcome], None]
    contested: list[Unit] = field(default_factory=list)  # another run is at work on them, or has just done them
    left_undone: bool = False
    _queue: deque[Job] = field(default_factory=deque)
    _active: dict[Job, asyncio.Task[None]] = field(default_factory=dict)
    _sent_back: set[Job] = field(default_factory=set)
    _failures: int = 0

    async def execute(self) -> None:
        self._queue.extend(self.plan.jobs)
        pace = self.caller.pace
        try:
            while True:
                for job in [job for job, task in self._active.items() if task.done()]:
                    self._active.pop(job).result()
                try:
                    self._admit()
                except Exception as error:
                    pace.halt("failed", _described(error))
                if not self._active or (pace.stop and pace.stop.state == "cancelled"):
                    break
                await pace.next_change()
        finally:
            await _cancel(set(self._active.values()))
        self.left_undone |= bool(self._queue or self._active)

    def _admit(self) -> None:
        """Starts the first jobs in line that fit. One that does not fit now may when others have ended."""
        caller, passed = self.caller, []
        while self._queue and not caller.pace.stop and len(self._active) < caller.pace.limit:
            if any(caller.is_new(other.route, other.sizes[0]) for other in self._active):
                break
            job = self._queue.popleft()
            account = Account(job.route, list(job.sizes))
            if not caller.reserve(account):
                passed.append(job)
            elif self._claim(job):
                self._active[job] = asyncio.create_task(self._work(Work(self.plan, caller, job, account)))
                self._active[job].add_done_callback(lambda _: caller.pace.notify())
            else:
                caller.budget.release(account)
                self.contested += job.units
        self._queue.extendleft(reversed(passed))

    def _claim(self, job: Job) -> bool:
        journal = self.journal
        if not journal.claim(self.run, job.units):
            return False
        if not job.verifies and any(map(self._rewritten, job.units)):
            journal.release(self.run, job.units)
            return False
        return True

    def _rewritten(self, unit: Unit) -> bool:
        """Whether someone has reviewed the unit since the plan was made."""
        state, file = self.plan.state, layout.sidecar_path(unit, self.run.kind)
        planned = state.index.find(unit, self.run.kind)
        known = (
            planned[1].reviewed_at if planned and planned[0] == file and isinstance(planned[1], ReviewSummary) else None
        )
        with suppress(Unreadable):
            return state.sidecars.read(file).reviewed_at != known
        return False

    async def _work(self, work: Work) -> None:
        """Raises nothing, since that would end the calls of the other jobs, which are paid for."""
        journal, job = self.journal, work.job
        try:
            try:
                await (self._verify(work) if job.verifies else self._read(work))
            finally:
                self.caller.budget.release(work.account)
                journal.release(self.run, job.units)
        except Exception as error:
            self.caller.pace.halt("failed", _described(error))

    def _failed(self, error: Exception) -> str:
        """Stops a run in which nothing succeeds, before it has paid for everything."""
        reason = _described(error)
        self._failures += not isinstance(error, Rejected)
        if self._failures >= _FAILURES_IN_A_ROW:
            self.caller.pace.halt("failed", f"{_FAILURES_IN_A_ROW} operations in a row failed. The last: {reason}")
        return reason

    def _not_started(self, work: Work) -> None:
        """A job whose reservation grew while it waited for its turn gets back in line, once."""
        if work.account.begun or work.job in self._sent_back:
            self.left_undone = True
        else:
            self._sent_back.add(work.job)
            self._queue.appendleft(work.job)

    async def _read(self, work: Work) -> None:
        journal, state = self.journal, self.plan.state
        tasks = {task.unit: task for task in work.job.tasks}
        journal.record(self.run, [bare_outcome(unit, "running") for unit in tasks])
        failure: str | None = None
        try:
            async for finished in work.read():
                items = [
                    ready_to_write(state, new, outcome_of(state, new, "reviewed", old), tasks[new.subject].earlier_file)
                    for new, old in finished.reviews
                ]
                outcomes = self._deliver(finished, items)
                for outcome in outcomes:
                    del tasks[outcome.unit]
                for outcome in outcomes:
                    self.on_unit(outcome)
                if self.plan.options.verify:
                    self._queue_verifications(finished, outcomes)
            failure = "it vanished, or is no longer readable source"
        except NotStarted:
            self._not_started(work)
        except Exception as error:
            failure = self._failed(error)
        finally:
            rest = [bare_outcome(unit, "failed" if failure else "notStarted", failure) for unit in tasks]
            if rest:
                journal.record(self.run, rest)
        for outcome in rest if failure else ():
            self.on_unit(outcome)

    def _deliver(self, finished: Finished, items: list[Unwritten]) -> list[UnitOutcome]:
        self._failures = 0
        self.journal.hold_for_writing(self.run, items, finished.calls)
        return deliver(self.plan.state.repository, self.journal, self.run, items)

    def _queue_verifications(self, finished: Finished, outcomes: list[UnitOutcome]) -> None:
        """They go first: they are cheap, and decide whether a severe finding counts."""
        written = {outcome.unit for outcome in outcomes if outcome.outcome != "failed"}
        reviews = (review for review, _ in finished.reviews if review.subject in written)
        self._queue.extendleft(filter(None, map(self.plan.verification, reviews)))

    async def _verify(self, work: Work) -> None:
        journal, state, [unit] = self.journal, self.plan.state, work.job.units
        file = layout.sidecar_path(unit, self.run.kind)
        found = state.index.find(unit, self.run.kind)
        file = found[0] if found and not (state.repository.root / file).exists() else file
        before = journal.outcome(self.run.run_id, unit)
        try:
            async for finished in work.verify(unit, state.sidecars.read(file)):
                [(review, _)] = finished.reviews
                judged = outcome_of(state, review, before.outcome)
                outcome = replace(before, score=judged.score, findings=judged.findings)
                self._deliver(finished, [ready_to_write(state, review, outcome, file)])
        except NotStarted:
            self._not_started(work)
        except Exception as error:
            outcome = replace(before, outcome="failed", reason=f"its findings were not verified: {self._failed(error)}")
            journal.record(self.run, [outcome])
            self.on_unit(outcome)


def _described(error: Exception) -> str:
    if isinstance(error, CallFailed | QualityError | Unreadable | OSError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"a fault in this tool, at {Path(place.filename).name}:{place.lineno}: {one_line(mask(repr(error)), 300)}"


async def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    """Again until they end: Python 3.11's `wait_for`, which libraries use, drops a cancel that meets a result."""
    ended = asyncio.gather(*tasks, return_exceptions=True)
    while not ended.done():
        for task in tasks:
            task.cancel()
        await asyncio.wait([ended], timeout=_SECONDS_TO_END)
