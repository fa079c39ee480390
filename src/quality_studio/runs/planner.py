"""Decides what each unit in scope needs: nothing, a move, a reading or a verification."""

import math
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from quality_studio.catalog.models import Catalog
from quality_studio.formats.grades import WEIGHTS
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review, own_hash, policy_of
from quality_studio.formats.words import LEVELS, TIERS, AgentName, Severity, at_least
from quality_studio.review.compose import renamed
from quality_studio.runs.context import ReviewTask
from quality_studio.runs.options import Options
from quality_studio.runs.plan import Job, Plan
from quality_studio.runs.renewal import may_need_renewal, renewed
from quality_studio.runs.sensor_results import SensorResults
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.working import WorkingState
from quality_studio.system import git

_RECENT_COMMITS = 200


def make_plan(
    state: WorkingState,
    options: Options,
    agent: AgentName,
    catalog: Catalog,
    blocked: Mapping[Unit, str],
    only: Collection[Unit] | None = None,
    begun_at: str | None = None,
    *,
    sensed: SensorResults | None = None,
    online: bool = False,
) -> Plan:
    """`blocked` units get no call. With `only` and `begun_at`, plans what is left of a run that has begun.

    Sensors run unless their results are given; those that use the network only if `online`.
    """
    units = _in_scope(state, options, only)
    if sensed is None:
        # Only a security verdict is renewed, so other kinds scan nothing that is fresh.
        everything = options.kind == "security" or options.force or options.upgrade
        due = [unit for unit in units if everything or state.status(unit, options.kind).state != "fresh"]
        sensed = SensorResults(state, options.settings.sensors, options.kind, due, online)
    plan = Plan(state, options, agent, catalog, sensed)
    plan.unsupported = {unit: "it is gone" for unit in only or () if unit not in state.hierarchy}
    for level in options.levels:
        plan.route(Unit(level, "."))  # a route that cannot work is refused even when nothing needs it
    renames = plan.renames
    plan.blocked = {unit: blocked[unit] for unit in units if unit in blocked} if blocked else {}
    needs = (_sort_out(plan, unit, renames.get(unit), begun_at) for unit in units if unit not in blocked)
    tasks = [task for task in needs if task]
    # A renamed file takes its statements along at both levels, whichever was asked for.
    paths, selected = {unit.path for unit in units if not unit.is_aggregate}, set(units)
    for unit, (file, summary) in renames.items():
        if unit.path in paths and unit not in selected and not state.obstacle(unit, options.kind):
            plan.carried += ((file, review) for review in filter(None, [_moved(plan, unit, file, summary)]))
    plan.materials.prepare(tasks)
    _scrub(plan)
    plan.jobs = _by_risk(plan, list(_reading_jobs(plan, tasks)))
    if options.verify:
        settled = [*plan.fresh, *(review.subject for _, review in plan.renewed)]
        reviews = (state.review(unit, options.kind) for unit in settled if _has_severe(plan, unit))
        plan.jobs += filter(None, map(plan.verification, filter(None, reviews)))
    return plan


def _scrub(plan: Plan) -> None:
    """A statement from before gitleaks was installed may quote a secret, which this run must not copy."""
    state, masker = plan.state, plan.state.masker
    quoting = [unit for unit in plan.fresh if _findings(plan, unit)]
    units = [*quoting, *(review.subject for _, review in (*plan.carried, *plan.renewed) if review.findings)]
    masker.learn_files(path for unit in units for path in state.hierarchy.files_of(unit))
    if not masker.knows_secrets:
        return
    for rewritten in (plan.carried, plan.renewed):
        rewritten[:] = [(file, masker.scrubbed(review)) for file, review in rewritten]
    for unit in quoting:
        review = state.review(unit, plan.options.kind)
        if review and masker.scrubbed(review) != review and not state.obstacle(unit, review.kind):
            plan.fresh.remove(unit)
            plan.renewed.append((state.index.summaries[unit, review.kind][0], masker.scrubbed(review)))


def _in_scope(state: WorkingState, options: Options, only: Collection[Unit] | None) -> list[Unit]:
    if only is not None:
        state.hierarchy.load_functions({unit.path for unit in only if unit.symbol})
        return [unit for unit in only if unit in state.hierarchy]
    changed = git.changed_since(state.repository.root, options.since) if options.since else None
    return state.hierarchy.select(options.levels, list(options.paths), changed)


def _sort_out(
    plan: Plan, unit: Unit, rename: tuple[str, ReviewSummary] | None, begun_at: str | None
) -> ReviewTask | None:
    state, options = plan.state, plan.options
    status = state.status(unit, options.kind)
    if status.state == "unsupported":
        plan.unsupported[status.unit] = status.reason or ""
        return None
    file, summary = state.index.find(unit, options.kind) or rename or (None, None)
    may_stand = False
    if isinstance(summary, ReviewSummary):
        weak = options.force or (options.upgrade and _weaker(plan, unit, summary))
        policy = policy_of([item.standard for item in state.guidelines_for(unit, options.kind)])
        may_stand = summary.policy == policy and not (weak and summary.reviewed_at < (begun_at or "~"))
        up_to_date = options.kind != "security" or not may_need_renewal(plan.sensed, unit, summary, state.triage)
        if status.state == "fresh" and may_stand and up_to_date:
            plan.fresh.append(unit)
            return None
    if obstacle := state.obstacle(unit, options.kind):
        plan.blocked[unit] = obstacle
        return None
    if file and may_stand:
        standing = (
            _moved(plan, unit, *rename)
            if rename
            else state.review(unit, options.kind)
            if status.state == "fresh"
            else None
        )
        if standing:
            return None if _keep(plan, file, standing, was_renamed=bool(rename)) else ReviewTask(unit, file)
    return ReviewTask(unit, file, unit.level == "file" and may_stand and not options.full)


def _keep(plan: Plan, file: str, review: Review, *, was_renamed: bool) -> bool:
    """Lets a statement on today's text stand, unless the sensors have found what its reviewer never saw."""
    today = renewed(plan.sensed, review, plan.state.triage) if review.kind == "security" else None
    if today == "review":
        return False
    if was_renamed:
        plan.carried.append((file, today or review))
    elif today:
        plan.renewed.append((file, today))
    else:
        plan.fresh.append(review.subject)
    return True


def _weaker(plan: Plan, unit: Unit, summary: ReviewSummary) -> bool:
    """A statement by a model of unknown tier counts as weaker than any known one."""
    wanted = plan.route(unit).tier
    return wanted is not None and (summary.tier is None or TIERS.index(summary.tier) < TIERS.index(wanted))


def _moved(plan: Plan, unit: Unit, file: str, summary: ReviewSummary) -> Review | None:
    """The statement under the unit's new name, if the name is all that changed."""
    hierarchy = plan.state.hierarchy
    inputs = hierarchy.inputs(unit)
    same_text = len(summary.covered) == 1 and own_hash(summary.unit, summary.inputs) == inputs[0].content_hash
    versions = plan.state.sidecars.versions(file) if same_text else []
    return renamed(versions[0], unit, hierarchy.id_of(unit), inputs) if versions else None


def _has_severe(plan: Plan, unit: Unit) -> bool:
    return any(at_least(severity, "high") for _, severity, _, _ in _findings(plan, unit))


def _findings(plan: Plan, unit: Unit) -> list[tuple[str, Severity, bool, bool]]:
    found = plan.state.index.summaries.get((unit, plan.options.kind))
    return found[1].findings if found else []


def _reading_jobs(plan: Plan, tasks: list[ReviewTask]) -> Iterator[Job]:
    def company(task: ReviewTask) -> tuple[int, str, str]:
        unit = task.unit
        return LEVELS.index(unit.level), unit.folder if unit.level == "file" else unit.path, plan.route(unit).reason

    for _, group in groupby(sorted(tasks, key=company), company):
        waiting = {task.unit: task for task in group}
        first = next(iter(waiting))
        chosen = plan.route(first)
        for batch in plan.batches(list(waiting.values()), chosen):
            subjects, calls = batch.subjects, plan.calls(batch, chosen)
            sizes = [plan.size(call, first.level, len(subjects)) for call in calls]
            incremental = sum(subject.reading.mode == "incremental" for subject in subjects)
            characters = sum(call.characters for call in calls)
            yield Job([waiting.pop(subject.unit) for subject in subjects], chosen, sizes, incremental, characters)
        plan.blocked |= dict.fromkeys(waiting, "it changed or vanished while the run was planned")


def _by_risk(plan: Plan, jobs: list[Job]) -> list[Job]:
    """Recent churn, size and open severe findings each raise a unit's risk."""
    if len(jobs) < 2:
        return jobs
    state = plan.state
    churn = git.churn(state.repository.root, _RECENT_COMMITS)

    def risk(unit: Unit) -> float:
        paths = state.hierarchy.files_of(unit)
        commits = sum(churn[path] for path in paths) / len(paths)
        severe = sum(
            WEIGHTS[severity]
            for fingerprint, severity, refuted, _ in _findings(plan, unit)
            if at_least(severity, "high") and not refuted and not state.triage.dismisses(fingerprint, severity)
        )
        size = max(state.hierarchy.files[path].characters for path in paths)
        return math.log2(1 + size / 1000) + 2 * math.log2(1 + commits) + 2 * math.log2(1 + severe)

    return sorted(jobs, key=lambda job: -max(map(risk, job.units)))
