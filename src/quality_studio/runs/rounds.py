"""Carries out the plan of a run, and plans again when a pause was lifted or another run had some of its units."""

import asyncio
from contextlib import suppress
from itertools import count
from typing import Protocol

from msgspec.structs import replace

from quality_studio.agents.contract import Agent
from quality_studio.calls.budget import Budget, total
from quality_studio.calls.caller import Caller
from quality_studio.calls.pace import NotStarted, Stop
from quality_studio.formats.layout import Unit
from quality_studio.formats.run import Run
from quality_studio.runs.journal import Journal
from quality_studio.runs.outcomes import bare_outcome, fresh_outcomes, kept_outcome, outcome_of
from quality_studio.runs.paid_work import subtract_paid_work
from quality_studio.runs.plan import Plan, ReviewJob, VerificationJob
from quality_studio.runs.planner import PlannedReview, Remainder, plan_review
from quality_studio.runs.proposal import Proposal
from quality_studio.runs.renamed_units import follow_renames
from quality_studio.runs.review_job import ReviewHandler
from quality_studio.runs.run_findings import FindingsOfThisRun
from quality_studio.runs.run_store import RunStore
from quality_studio.runs.runner import JobHandler, Runner
from quality_studio.runs.sidecar_writer import SidecarWriter, prepare_write, recover, write_sidecar
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.runs.steered_pace import SteeredPace, stop_for_checkout
from quality_studio.runs.verification_job import VerificationHandler
from quality_studio.state.working import WorkingState
from quality_studio.system.atomic import sweep_drafts
from quality_studio.system.checkout import CheckoutMoved, pinned

_TICK = 0.1


class Observer(Protocol):
    def progress(self, run: Run, running: list[UnitOutcome]) -> None:
        """Called when the run is in the journal, and a few times a second after that."""

    def finished(self, outcome: UnitOutcome) -> None:
        """Called when a unit was reviewed, or failed."""


def hashes_to_read(planned: PlannedReview) -> dict[str, str]:
    hierarchy = planned.state.hierarchy
    hashes = {}
    for job in planned.plan.reviews:
        for unit in job.units:
            for path in hierarchy.files_of(unit):
                hashes[path] = hierarchy.files[path].content_hash or ""
    return hashes


def do_what_needs_no_call(planned: PlannedReview, journal: Journal, run: Run, *, is_new: bool) -> list[UnitOutcome]:
    """Writes the carried and the renewed reviews, and returns the first outcome of each unit that the run lists.

    A new run only counts the units that it leaves alone. A later plan is made of listed units, which stay listed.
    """
    state = planned.state
    plan = planned.plan
    outcomes = []
    carried_files = []
    for rewrite in plan.carried:
        review = rewrite.review
        old_path = review.reading.renamed_from if review.reading else None
        if rewrite.kept:
            outcome = kept_outcome(state, review, rewrite.last_sidecar)
        else:
            outcome = outcome_of(state, review, "carried")
        outcome = replace(outcome, renamed_from=old_path)
        sidecar = prepare_write(state, review, outcome, rewrite.last_sidecar)
        write_sidecar(state.repository, sidecar)
        carried_files.append(state.repository.root / sidecar.file)
        if review.unit.level in planned.options.levels:
            outcomes.append(outcome)
    sweep_drafts(carried_files)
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
    listed = set(plan.fresh) - done_by_this_run
    if is_new:
        listed.difference_update(plan.left_alone)
    return outcomes + fresh_outcomes(state, sorted(listed, key=lambda unit: unit.label), run.kind)


async def make_calls(
    proposal: Proposal, agent: Agent, journal: Journal, run: Run, observer: Observer | None
) -> Stop | None:
    """Returns why the run stopped short, or None if every job has ended."""
    pace = SteeredPace(proposal.parallel_calls, journal, run.run_id, proposal.checkout)
    caller = Caller(
        repository=proposal.repository,
        log=journal.calls,
        agent=agent,
        budget=Budget(run.cap, journal.calls.charged(run.run_id)),
        forecast=proposal.forecast,
        pace=pace,
        run_id=run.run_id,
        kind=run.kind,
        timeout=proposal.planned.options.settings.call_timeout,
    )
    watcher = asyncio.create_task(_watch(pace, journal, run.run_id, observer))
    try:
        left_undone = await _run_rounds(proposal.planned, caller, pace, journal, run, observer)
    except CheckoutMoved:
        return stop_for_checkout(proposal.checkout)
    finally:
        watcher.cancel()
        await agent.close()
    if pace.stop and (left_undone or pace.stop.state == "failed"):
        return pace.stop
    if left_undone:
        return _stop_at_cap(proposal.planned.plan, caller, journal, run)
    return None


def _stop_at_cap(plan: Plan, caller: Caller, journal: Journal, run: Run) -> Stop:
    """Names the riskiest job that is left, since smaller ones may have gone ahead of it."""
    budget = caller.budget
    reason = budget.no_room_for("another call")
    not_started = {outcome.unit for outcome in journal.outcomes(run.run_id, "notStarted")}
    for job in plan.reviews:
        if not_started.issuperset(job.units):
            needed = total(caller.forecast.reservation(job.route, size) for size in job.sizes)
            name = job.units[0].label
            if len(job.units) > 1:
                name += f" and {len(job.units) - 1:,} more in one call"
            reason += f" The riskiest work that is left needs about {budget.in_terms_of_cap(needed)}: {name}."
            break
    return Stop("capped", reason, budget.reached)


async def _run_rounds(
    planned: PlannedReview, caller: Caller, pace: SteeredPace, journal: Journal, run: Run, observer: Observer | None
) -> bool:
    """Runs the jobs, and plans again for those that another run had taken. Returns whether work is left undone."""
    begun_at = run.created_at
    if planned.options.force:  # what a living run has just done is not forced again
        begun_at = min([begun_at] + [other.created_at for other in journal.living() if other.kind == run.kind])
        if begun_at < run.created_at:
            planned = _plan_again(planned, journal, run, begun_at)
    while True:
        lifted_pauses = pace.lifted_pauses
        runner = Runner(caller)
        await runner.run(_handlers(planned, journal, run, observer))
        if runner.left_undone and pace.has_stopped_for_good():
            return True
        # A pause that was lifted leaves work that a new plan picks up, as do contested jobs.
        was_resumed = runner.left_undone and pace.lifted_pauses > lifted_pauses
        if not runner.contested and not was_resumed:
            return runner.left_undone
        contested = _units_of(runner.contested)
        with suppress(NotStarted):
            while journal.is_claimed(run, contested):
                await pace.rest(_TICK)
        if pace.has_stopped_for_good():
            return True
        planned = _plan_again(planned, journal, run, begun_at)


def _handlers(planned: PlannedReview, journal: Journal, run: Run, observer: Observer | None) -> list[JobHandler]:
    def on_outcome(outcome: UnitOutcome) -> None:
        if observer:
            observer.finished(outcome)

    repository = pinned(planned.state.repository)
    writer = SidecarWriter(repository, journal, run, repository.checkout)
    store = RunStore(planned, writer, on_outcome)
    findings_of_run = FindingsOfThisRun(planned.state)
    handlers: list[JobHandler] = []
    for review_job in planned.plan.reviews:
        handlers.append(ReviewHandler(review_job, planned, store, findings_of_run, on_outcome))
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
    state = WorkingState(repository)
    units = [outcome.unit for outcome in journal.outcomes(run.run_id, *unfinished)]
    today = follow_renames(state, journal, run, units)
    planned = plan_review(
        state,
        planned.options,
        planned.router,
        blocked=blocked,
        remainder=Remainder(today.units, begun_at),
        sensors=planned.sensors,
    )
    journal.record(run, do_what_needs_no_call(planned, journal, run, is_new=False))
    journal.drop(run, today.old_names)
    journal.note_hashes(run, hashes_to_read(planned))
    return subtract_paid_work(planned, journal.calls, run.routes).planned


async def _watch(pace: SteeredPace, journal: Journal, run_id: str, observer: Observer | None) -> None:
    """Follows what other processes ask of the run while its calls are in flight, and reports its progress."""
    noted_wait = None
    try:
        for tick in count():
            pace.obey()
            if pace.longest_wait != noted_wait:
                noted_wait = pace.longest_wait
                journal.calls.note_wait(run_id, noted_wait)
            if observer and tick % 3 == 0:
                observer.progress(journal.run(run_id, own=True), journal.outcomes(run_id, "running"))
            await asyncio.sleep(_TICK)
    except Exception as error:  # a run that can no longer be steered must not go on spending
        pace.halt("failed", f"It could no longer be watched: {error!r}.")
