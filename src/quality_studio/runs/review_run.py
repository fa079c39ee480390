"""Takes a review from consent to its snapshot."""

import asyncio
import os
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple, Protocol

from filelock import Timeout
from msgspec.structs import replace

from quality_studio.agents.contract import Agent
from quality_studio.calls.budget import Budget
from quality_studio.calls.caller import Caller
from quality_studio.calls.pace import NotStarted, Pace, Stop
from quality_studio.errors import QualityError
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import timestamp
from quality_studio.formats.run import Run, RunScope
from quality_studio.runs.history import end_run
from quality_studio.runs.journal import Journal
from quality_studio.runs.outcomes import bare_outcome, fresh_outcomes, outcome_of
from quality_studio.runs.plan import ReviewJob, VerificationJob
from quality_studio.runs.planner import PlannedReview, Remainder, plan_review
from quality_studio.runs.proposal import Proposal, proposed_again
from quality_studio.runs.review_job import ReviewHandler
from quality_studio.runs.run_findings import FindingsOfThisRun
from quality_studio.runs.runner import JobHandler, Runner
from quality_studio.runs.sidecar_writer import SidecarWriter, prepare_write, recover, write_sidecar
from quality_studio.runs.snapshot import Snapshot, UnitOutcome
from quality_studio.runs.verification_job import VerificationHandler
from quality_studio.state.boundaries import write_inventory
from quality_studio.state.decisions import mend_conflicts
from quality_studio.state.working import WorkingState
from quality_studio.system import git
from quality_studio.system.atomic import sweep_drafts

_TICK = 0.1


class Observer(Protocol):
    def progress(self, run: Run, running: list[UnitOutcome]) -> None:
        """Called when the run is in the journal, and a few times a second after that."""

    def finished(self, outcome: UnitOutcome) -> None:
        """Called when a unit was reviewed, or failed."""


class RunResult(NamedTuple):
    snapshot: Snapshot
    interrupted: bool  # by Ctrl-C


def run_review(proposal: Proposal, observer: Observer | None = None) -> RunResult:
    """Does what was proposed: calling it is consent. Ctrl-C cancels the run, keeps what was finished, and returns."""
    if proposal.planned.sensors.waiting:
        proposal = proposed_again(proposal, online=True)
    if proposal.spends and isinstance(proposal.agent, QualityError):
        raise proposal.agent
    run = _open_run(proposal)
    with closing(Journal(proposal.repository)) as journal:
        try:
            lock = journal.lock(run.run_id).acquire()
        except Timeout:
            raise QualityError("run-active", f"{run.run_id} is running.", "Wait for it, or cancel it.") from None
        with lock:
            return _run_locked(proposal, journal, run, observer)


def _open_run(proposal: Proposal) -> Run:
    estimate = proposal.estimate
    options = proposal.planned.options
    if proposal.resumes:
        return replace(proposal.resumes, state="running", reason=None, finished_at=None, cap=estimate.cap)
    now = datetime.now(UTC)
    return Run(
        run_id=f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{os.urandom(2).hex()}",
        state="running",
        created_at=timestamp(now),
        commit=git.commit_of(proposal.repository.root, "HEAD"),
        kind=options.kind,
        scope=RunScope(list(options.paths), list(options.levels), options.since),
        routes=estimate.routes,
        cap=estimate.cap,
        estimate=estimate.expected,
    )


def _run_locked(proposal: Proposal, journal: Journal, run: Run, observer: Observer | None) -> RunResult:
    repository = proposal.repository
    planned = proposal.planned
    if proposal.spends:
        journal.database.keep_room()
    for edit in proposal.packaging:
        edit.apply(repository.root)
    mend_conflicts(repository)
    if KIND_SPECS[run.kind].uses_boundaries:
        write_inventory(repository, planned.sensors.boundaries)
    journal.save(run, planned.options, _do_what_needs_no_call(planned, journal, run))
    if observer:
        observer.progress(journal.run(run.run_id, own=True), [])

    stop = None
    interrupted = False
    if proposal.spends and isinstance(proposal.agent, Agent):
        try:
            stop = asyncio.run(_make_calls(proposal, proposal.agent, journal, run, observer))
        except KeyboardInterrupt:
            stop = Stop("cancelled", "It was interrupted.")
            interrupted = True
        if not any(other.run_id != run.run_id for other in journal.living()):
            journal.database.free_room()

    if stop:
        snapshot = end_run(repository, journal, run.run_id, stop.state, stop.reason)
    elif failed := journal.run(run.run_id, own=True).counts.failed:
        snapshot = end_run(repository, journal, run.run_id, "failed", f"{failed:,} of its units failed.")
    else:
        snapshot = end_run(repository, journal, run.run_id, "done", None)
    return RunResult(snapshot, interrupted)


def _do_what_needs_no_call(planned: PlannedReview, journal: Journal, run: Run) -> list[UnitOutcome]:
    """Writes the carried and the renewed reviews, and returns the first outcome of each planned unit."""
    state = planned.state
    plan = planned.plan
    outcomes = []
    for rewrite in plan.carried:
        review = rewrite.review
        old_path = review.reading.renamed_from if review.reading else None
        outcome = replace(outcome_of(state, review, "carried"), renamed_from=old_path)
        sidecar = prepare_write(state, review, outcome, rewrite.last_sidecar)
        sweep_drafts(state.repository.writable(sidecar.file))
        write_sidecar(state.repository, sidecar)
        if review.unit.level in planned.options.levels:
            outcomes.append(outcome)
    for rewrite in plan.renewed:
        outcome = outcome_of(state, rewrite.review, "skippedFresh")
        write_sidecar(state.repository, prepare_write(state, rewrite.review, outcome, rewrite.last_sidecar))
        outcomes.append(outcome)
    for job in plan.reviews:
        outcomes += [bare_outcome(unit, "notStarted") for unit in job.units]
    for unit, reason in plan.blocked.items():
        outcomes.append(bare_outcome(unit, "failed", reason))
    for unit, reason in plan.unsupported.items():
        outcomes.append(bare_outcome(unit, "unsupported", reason))
    done_by_this_run = {outcome.unit for outcome in journal.outcomes(run.run_id, "reviewed", "carried")}
    return outcomes + fresh_outcomes(state, [unit for unit in plan.fresh if unit not in done_by_this_run], run.kind)


async def _make_calls(
    proposal: Proposal, agent: Agent, journal: Journal, run: Run, observer: Observer | None
) -> Stop | None:
    """Returns why the run stopped short, or None if every job has ended."""
    pace = Pace(proposal.parallel_calls)
    caller = Caller(
        repository=proposal.repository,
        log=journal.calls,
        agent=agent,
        budget=Budget(run.cap, journal.calls.charged(run.run_id)),
        forecast=proposal.forecast,
        pace=pace,
        run_id=run.run_id,
        kind=run.kind,
        timeout=proposal.planned.options.settings.timeout,
    )
    watcher = asyncio.create_task(_watch(pace, journal, run.run_id, observer))
    try:
        left_undone = await _run_rounds(proposal.planned, caller, journal, run, observer)
    finally:
        watcher.cancel()
        await agent.close()
    if pace.stop and (left_undone or pace.stop.state == "failed"):
        return pace.stop
    if left_undone:
        return Stop("capped", "The cap leaves no room for another call.")
    return None


async def _run_rounds(
    planned: PlannedReview, caller: Caller, journal: Journal, run: Run, observer: Observer | None
) -> bool:
    """Runs the jobs, and plans again for those that another run had taken. Returns whether work is left undone."""
    pace = caller.pace
    begun_at = run.created_at
    if planned.options.force:  # what a living run has just done is not forced again
        begun_at = min([begun_at] + [other.created_at for other in journal.living() if other.kind == run.kind])
        if begun_at < run.created_at:
            planned = _plan_again(planned, journal, run, begun_at)
    while True:
        lifted_pauses = pace.lifted_pauses
        runner = Runner(caller)
        await runner.run(_handlers(planned, journal, run, observer))
        # A pause that was lifted leaves work that a new plan picks up, as do contested jobs.
        was_resumed = runner.left_undone and pace.lifted_pauses > lifted_pauses
        if not runner.contested and not was_resumed:
            return runner.left_undone
        contested = _units_of(runner.contested)
        with suppress(NotStarted):
            while journal.is_claimed(run, contested):
                await pace.rest(_TICK)
        if pace.stop:
            return True
        planned = _plan_again(planned, journal, run, begun_at)


def _handlers(planned: PlannedReview, journal: Journal, run: Run, observer: Observer | None) -> list[JobHandler]:
    def on_outcome(outcome: UnitOutcome) -> None:
        if observer:
            observer.finished(outcome)

    writer = SidecarWriter(planned.state.repository, journal, run)
    findings_of_run = FindingsOfThisRun(planned.state)
    handlers: list[JobHandler] = []
    for review_job in planned.plan.reviews:
        handlers.append(ReviewHandler(review_job, planned, writer, findings_of_run, on_outcome))
    for verification_job in planned.plan.verifications:
        handlers.append(VerificationHandler(verification_job, planned, writer, on_outcome))
    return handlers


def _units_of(handlers: list[JobHandler]) -> list[Unit]:
    units = []
    for handler in handlers:
        if isinstance(handler.job, ReviewJob | VerificationJob):
            units += handler.job.units
    return units


def _plan_again(planned: PlannedReview, journal: Journal, run: Run, begun_at: str) -> PlannedReview:
    repository = planned.state.repository
    blocked = recover(repository, journal).get(run.kind, {})
    unfinished = ["notStarted"]
    if planned.options.verify:
        unfinished += ["reviewed", "skippedFresh"]
    remainder = Remainder([outcome.unit for outcome in journal.outcomes(run.run_id, *unfinished)], begun_at)
    planned = plan_review(
        WorkingState(repository),
        planned.options,
        planned.router,
        blocked=blocked,
        remainder=remainder,
        sensors=planned.sensors,
    )
    journal.record(run, _do_what_needs_no_call(planned, journal, run))
    return planned


async def _watch(pace: Pace, journal: Journal, run_id: str, observer: Observer | None) -> None:
    """Follows what other processes ask of the run, and reports its progress."""
    paused_by_user = False
    try:
        for tick in count():
            control = journal.control(run_id)
            if control == "cancel":
                pace.halt("cancelled", "It was cancelled.")
            elif control == "pause" and pace.stop is None:
                pace.halt("paused", "It was paused.")
                paused_by_user = True
            elif control is None and paused_by_user:
                pace.go_on()
                paused_by_user = False
            if observer and tick % 3 == 0:
                observer.progress(journal.run(run_id, own=True), journal.outcomes(run_id, "running"))
            await asyncio.sleep(_TICK)
    except Exception as error:  # a run that can no longer be steered must not go on spending
        pace.halt("failed", f"It could no longer be watched: {error!r}.")
