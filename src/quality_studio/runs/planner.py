"""Makes the plan of a review: it sorts the units by what they need, and packs those that need a call into jobs."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import groupby

from quality_studio.catalog.routing import Route
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import LEVELS, Kind
from quality_studio.runs import rechecks
from quality_studio.runs.checked_change import CheckedChange
from quality_studio.runs.context import ContextBuilder
from quality_studio.runs.needs import UnitNeeds
from quality_studio.runs.options import Options
from quality_studio.runs.ordering import can_wait, riskiest_first, severe_findings
from quality_studio.runs.plan import Plan, ReviewJob, ReviewTask, VerificationJob
from quality_studio.runs.prompt_builder import PromptBuilder
from quality_studio.runs.router import ModelRouter
from quality_studio.runs.sensor_results import SensorResults
from quality_studio.runs.sensor_scans import SensorScans
from quality_studio.runs.unmatched import unmatched_patterns
from quality_studio.state.working import WorkingState
from quality_studio.system import git
from quality_studio.units.selection import select_units


@dataclass(frozen=True)
class Remainder:
    """What is left of a run that has begun."""

    units: Collection[Unit]
    begun_at: str


@dataclass(frozen=True, kw_only=True)
class PlannedReview:
    """A plan, with what it was made from. The run needs the same to render its prompts."""

    plan: Plan
    state: WorkingState
    options: Options
    router: ModelRouter
    sensors: SensorResults
    prompts: PromptBuilder


def plan_review(
    state: WorkingState,
    options: Options,
    router: ModelRouter,
    *,
    blocked: Mapping[Unit, str],
    remainder: Remainder | None = None,
    sensors: SensorResults | None = None,
    change: CheckedChange | None = None,
    online: bool = False,
) -> PlannedReview:
    """Plans the units in scope, the `remainder` of a run, or the `change` of a check. `blocked` units get no call.

    The sensors run unless their results are given; those that use the network only if `online`.
    """
    units = change.units if change else _units_in_scope(state, options, remainder)
    sensor_results = sensors or _run_sensors(state, options, units, online)
    for level in options.levels:
        router.route(level)  # a route that cannot work is refused even when nothing needs it

    def route_of(unit: Unit) -> Route:
        return router.route(unit.level, has_boundaries=bool(sensor_results.boundaries_in(unit)))

    needs = UnitNeeds(state, options, sensor_results, route_of, remainder.begun_at if remainder else None, change)
    if remainder:
        needs.unsupported = {unit: "it is gone" for unit in remainder.units if unit not in state.hierarchy}
    needs.sort(units, blocked)

    base_texts = change.base_texts if change else {}
    prompts = PromptBuilder(state, router, ContextBuilder(state, options.kind, sensor_results, needs.tasks, base_texts))
    needs.mask_stored_secrets()
    jobs, vanished = _review_jobs(needs.tasks, prompts, route_of)
    verifications = []
    if options.verify:
        standing = needs.fresh + [rewrite.review.subject for rewrite in needs.renewed]
        verifications = _verification_jobs(state, options.kind, standing, prompts, route_of)
    plan = Plan(
        reviews=riskiest_first(state, options.kind, jobs, by_churn=change is None),
        verifications=verifications,
        fresh=needs.fresh,
        carried=needs.carried,
        renewed=needs.renewed,
        unsupported=needs.unsupported,
        blocked=needs.blocked | dict.fromkeys(vanished, "it changed or vanished while the run was planned"),
        unmatched=unmatched_patterns(state.tree, state.guidelines),
    )
    return PlannedReview(
        plan=plan, state=state, options=options, router=router, sensors=sensor_results, prompts=prompts
    )


def _units_in_scope(state: WorkingState, options: Options, remainder: Remainder | None) -> list[Unit]:
    if remainder:
        state.hierarchy.load_functions({unit.path for unit in remainder.units if unit.symbol})
        return [unit for unit in remainder.units if unit in state.hierarchy]
    changed = None
    if options.since:
        changed = git.changed_since(state.repository.root, options.since)
    units = select_units(state.hierarchy, options.levels, options.paths, changed)
    if not options.paths and changed is None:
        return units
    return units + rechecks.resting_on(state, options.kind, units)


def _run_sensors(state: WorkingState, options: Options, units: list[Unit], online: bool) -> SensorResults:
    """A kind that sensors grade scans every unit. Another scans a fresh one only if a sensor may say something new."""
    kind = options.kind
    may_stand = not (KIND_SPECS[kind].graded_by_sensors or options.force or options.upgrade)
    fresh = []
    others = []
    for unit in units:
        is_fresh = may_stand and state.status(unit, kind).state == "fresh"
        if is_fresh and not rechecks.is_due(state, state.reviews.summaries[unit, kind]):
            fresh.append(unit)
        else:
            others.append(unit)
    return SensorResults(state, kind, SensorScans(state, options.settings.sensors, kind, others, fresh, online=online))


def _review_jobs(
    tasks: list[ReviewTask], prompts: PromptBuilder, route_of: Callable[[Unit], Route]
) -> tuple[list[ReviewJob], list[Unit]]:
    """Returns the jobs, and the units that could not be read."""

    def sharing_key(task: ReviewTask) -> tuple[int, str, bool, str]:
        """The files of a folder may share a call, as may the functions of a file, if alike in urgency and route."""
        unit = task.unit
        place = unit.folder if unit.level == "file" else unit.path
        return LEVELS.index(unit.level), place, can_wait(unit), route_of(unit).reason

    jobs = []
    vanished: list[Unit] = []
    for _, group in groupby(sorted(tasks, key=sharing_key), sharing_key):
        neighbours = list(group)
        packed = set()
        for job in prompts.review_jobs(neighbours, route_of(neighbours[0].unit)):
            jobs.append(job)
            packed.update(job.units)
        vanished += [task.unit for task in neighbours if task.unit not in packed]
    return jobs, vanished


def _verification_jobs(
    state: WorkingState, kind: Kind, units: list[Unit], prompts: PromptBuilder, route_of: Callable[[Unit], Route]
) -> list[VerificationJob]:
    jobs = []
    for unit in units:
        review = state.review(unit, kind) if severe_findings(state, unit, kind) else None
        if review is None:
            continue
        if job := prompts.verifications.job(review, route_of(unit)):
            jobs.append(job)
    return jobs
