"""Takes a run from consent to its snapshot."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Protocol

from filelock import Timeout
from msgspec.structs import replace

from quality_studio.agents.contract import Agent
from quality_studio.calls.budget import Budget
from quality_studio.calls.caller import Caller
from quality_studio.calls.pace import NotStarted, Pace, Stop
from quality_studio.errors import QualityError
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import timestamp
from quality_studio.formats.run import Run, RunScope
from quality_studio.runs.history import end_run
from quality_studio.runs.journal import Journal
from quality_studio.runs.outcomes import bare_outcome, fresh_outcomes, outcome_of
from quality_studio.runs.plan import Plan
from quality_studio.runs.planner import make_plan
from quality_studio.runs.proposal import Proposal, with_audits
from quality_studio.runs.runner import Executor
from quality_studio.runs.sidecar_writer import ready_to_write, recover, write
from quality_studio.runs.snapshot import Snapshot, UnitOutcome
from quality_studio.state.boundaries import write_inventory
from quality_studio.state.decisions import mend_conflicts
from quality_studio.state.working import WorkingState
from quality_studio.system import git
from quality_studio.system.atomic import sweep_drafts

INTERRUPTED = "It was interrupted."
_PAUSED = "It was paused."
_TICK = 0.1


class Observer(Protocol):
    def progress(self, run: Run, running: list[UnitOutcome]) -> None:
        """Called when the run is in the journal, and a few times a second after that."""

    def finished(self, outcome: UnitOutcome) -> None:
        """A unit was reviewed, or failed."""


def run_review(proposal: Proposal, observer: Observer | None = None) -> Snapshot:
    """Calling it is consent to the proposal. Ctrl-C cancels the run, keeps what was finished, and returns."""
    if proposal.plan.sensed.waiting:
        proposal = with_audits(proposal)
    if proposal.spends and isinstance(proposal.agent, QualityError):
        raise proposal.agent
    plan = proposal.plan
    repository = plan.state.repository
    run = _opened(proposal)
    with closing(Journal(repository)) as journal:
        try:
            lock = journal.lock(run.run_id).acquire()
        except Timeout:
            raise QualityError("run-active", f"{run.run_id} is running.", "Wait for it, or cancel it.") from None
        with lock:
            if proposal.spends:
                journal.database.keep_room()
            for edit in proposal.packaging:
                edit.apply(repository.root)
            mend_conflicts(repository)
            if run.kind == "security":
                write_inventory(repository, plan.sensed.boundaries)
            journal.save(run, plan.options, _settle_without_calls(plan, journal, run))
            if observer:
                observer.progress(journal.run(run.run_id, own=True), [])
            stop = None
            if isinstance(proposal.agent, Agent) and proposal.spends:
                try:
                    stop = asyncio.run(_Conductor(proposal, proposal.agent, journal, run, observer).run_to_end())
                except KeyboardInterrupt:
                    stop = Stop("cancelled", INTERRUPTED)
                if not any(other.run_id != run.run_id for other in journal.living()):
                    journal.database.free_room()
            failed = journal.run(run.run_id, own=True).counts.failed
            if stop is None and failed:
                stop = Stop("failed", f"{failed:,} of its units failed.")
            return end_run(repository, journal, run.run_id, *(stop or ("done", None)))


def _opened(proposal: Proposal) -> Run:
    estimate, options = proposal.estimate, proposal.plan.options
    if proposal.resumes:
        return replace(proposal.resumes, state="running", reason=None, finished_at=None, cap=estimate.cap)
    now = datetime.now(UTC)
    return Run(
        run_id=f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{os.urandom(2).hex()}",
        state="running",
        created_at=timestamp(now),
        commit=git.commit_of(proposal.plan.state.repository.root, "HEAD"),
        kind=options.kind,
        scope=RunScope(list(options.paths), list(options.levels), options.since),
        routes=estimate.routes,
        cap=estimate.cap,
        estimate=estimate.expected,
    )


def _settle_without_calls(plan: Plan, journal: Journal, run: Run) -> list[UnitOutcome]:
    """Carries statements over renames, and gives each planned unit its first outcome."""
    done = {outcome.unit for outcome in journal.outcomes(run.run_id, "reviewed", "carried")}

    def outcomes() -> Iterator[UnitOutcome]:
        for file, review in plan.carried:
            outcome = outcome_of(plan.state, review, "carried")
            outcome = replace(outcome, renamed_from=review.reading and review.reading.renamed_from)
            item = ready_to_write(plan.state, review, outcome, file)
            sweep_drafts(plan.state.repository.writable(item.file))
            write(plan.state.repository, item)
            if review.unit.level in plan.options.levels:
                yield outcome
        for file, review in plan.renewed:
            outcome = outcome_of(plan.state, review, "skippedFresh")
            write(plan.state.repository, ready_to_write(plan.state, review, outcome, file))
            yield outcome
        yield from (bare_outcome(unit, "notStarted") for job in plan.jobs if not job.verifies for unit in job.units)
        yield from (bare_outcome(unit, "failed", reason) for unit, reason in plan.blocked.items())
        yield from (bare_outcome(unit, "unsupported", reason) for unit, reason in plan.unsupported.items())
        yield from fresh_outcomes(plan.state, (unit for unit in plan.fresh if unit not in done), run.kind)

    return list(outcomes())


@dataclass
class _Conductor:
    proposal: Proposal
    agent: Agent
    journal: Journal
    run: Run
    observer: Observer | None

    async def run_to_end(self) -> Stop | None:
        plan, run = self.proposal.plan, self.run
        pace = Pace(self.proposal.jobs)
        caller = Caller(
            plan.state.repository,
            self.journal.calls,
            self.agent,
            Budget(run.cap, self.journal.calls.charged(run.run_id)),
            self.proposal.forecast,
            pace,
            run.run_id,
            run.kind,
            plan.options.settings.timeout,
        )
        watch = asyncio.create_task(self._watch(pace))
        try:
            left_undone = await self._rounds(plan, caller)
        finally:
            watch.cancel()
            await self.agent.close()
        if pace.stop and (left_undone or pace.stop.state == "failed"):
            return pace.stop
        return Stop("capped", "The cap leaves no room for another call.") if left_undone else None

    async def _rounds(self, plan: Plan, caller: Caller) -> bool:
        """Units that another run had taken are planned again once it lets go. Returns whether work is left undone."""
        pace, begun_at = caller.pace, self.run.created_at
        if plan.options.force:  # what a living run has just done is not forced again
            begun_at = min([begun_at, *(run.created_at for run in self.journal.living() if run.kind == self.run.kind)])
            if begun_at < self.run.created_at:
                plan = self._plan_again(plan, begun_at)
        while True:
            pauses = pace.lifted_pauses
            executor = Executor(
                plan, caller, self.journal, self.run, self.observer.finished if self.observer else lambda _: None
            )
            await executor.execute()
            # Lifted pauses and contested units both leave work that a new plan picks up.
            resumed = executor.left_undone and pace.lifted_pauses > pauses
            if not executor.contested and not resumed:
                return executor.left_undone
            with suppress(NotStarted):
                while self.journal.is_claimed(self.run, executor.contested):
                    await pace.rest(_TICK)
            if pace.stop:
                return True
            plan = self._plan_again(plan, begun_at)

    def _plan_again(self, plan: Plan, begun_at: str) -> Plan:
        repository, journal, run = plan.state.repository, self.journal, self.run
        stuck = {unit: reason for (unit, kind), reason in recover(repository, journal).items() if kind == run.kind}
        states = ("notStarted", "reviewed", "skippedFresh") if plan.options.verify else ("notStarted",)
        units: list[Unit] = [outcome.unit for outcome in journal.outcomes(run.run_id, *states)]
        plan = make_plan(
            WorkingState(repository), plan.options, plan.agent, plan.catalog, stuck, units, begun_at, sensed=plan.sensed
        )
        journal.record(run, _settle_without_calls(plan, journal, run))
        return plan

    async def _watch(self, pace: Pace) -> None:
        try:
            await self._follow(pace)
        except Exception as error:  # a run that can no longer be steered must not go on spending
            pace.halt("failed", f"It could no longer be watched: {error!r}.")

    async def _follow(self, pace: Pace) -> None:
        """Follows what other processes ask of the run, and reports its progress."""
        run_id = self.run.run_id
        for tick in count():
            control = self.journal.control(run_id)
            if control == "cancel":
                pace.halt("cancelled", "It was cancelled.")
            elif control == "pause":
                pace.halt("paused", _PAUSED)
            elif pace.stop == Stop("paused", _PAUSED):
                pace.go_on()
            if self.observer and tick % 3 == 0:
                self.observer.progress(self.journal.run(run_id, own=True), self.journal.outcomes(run_id, "running"))
            await asyncio.sleep(_TICK)
