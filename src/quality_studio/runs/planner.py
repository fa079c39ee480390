"""Decides what each unit in scope needs: nothing, a move, a reading or a verification."""

import math
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from quality_studio.catalog.models import Catalog
from quality_studio.formats.grades import WEIGHTS
from quality_studio.formats.layout import Unit
from quality_studio.formats.statement import Statement, own_hash, policy_of
from quality_studio.formats.words import LEVELS, TIERS, AgentName, Severity, at_least
from quality_studio.repo import git
from quality_studio.review.verdicts import renamed
from quality_studio.runs.evidence import Sensed
from quality_studio.runs.materials import Task
from quality_studio.runs.options import Options
from quality_studio.runs.plan import Job, Plan
from quality_studio.runs.renewal import may_need_renewal, renewed
from quality_studio.standing.heads import Head
from quality_studio.standing.survey import Survey

_RECENT_COMMITS = 200


def make_plan(
    survey: Survey,
    options: Options,
    agent: AgentName,
    catalog: Catalog,
    blocked: Mapping[Unit, str],
    only: Collection[Unit] | None = None,
    begun_at: str | None = None,
    *,
    sensed: Sensed | None = None,
    online: bool = False,
) -> Plan:
    """`blocked` units get no call. With `only` and `begun_at`, plans what is left of a run that has begun.

    Sensors run unless their results are given; those that use the network only if `online`.
    """
    units = _in_scope(survey, options, only)
    if sensed is None:
        # Only a security verdict is renewed, so other kinds scan nothing that is fresh.
        everything = options.kind == "security" or options.force or options.upgrade
        due = [unit for unit in units if everything or survey.status(unit, options.kind).state != "fresh"]
        sensed = Sensed(survey, options.settings.sensors, options.kind, due, online)
    plan = Plan(survey, options, agent, catalog, sensed)
    plan.unsupported = {unit: "it is gone" for unit in only or () if unit not in survey.hierarchy}
    for level in options.levels:
        plan.route(Unit(level, "."))  # a route that cannot work is refused even when nothing needs it
    renames = plan.renames
    plan.blocked = {unit: blocked[unit] for unit in units if unit in blocked} if blocked else {}
    needs = (_sort_out(plan, unit, renames.get(unit), begun_at) for unit in units if unit not in blocked)
    tasks = [task for task in needs if task]
    # A renamed file takes its statements along at both levels, whichever was asked for.
    paths, selected = {unit.path for unit in units if not unit.is_aggregate}, set(units)
    for unit, (file, head) in renames.items():
        if unit.path in paths and unit not in selected and not survey.obstacle(unit, options.kind):
            plan.carried += ((file, statement) for statement in filter(None, [_moved(plan, unit, file, head)]))
    plan.materials.prepare(tasks)
    _scrub(plan)
    plan.jobs = _by_risk(plan, list(_reading_jobs(plan, tasks)))
    if options.verify:
        settled = [*plan.fresh, *(statement.subject for _, statement in plan.renewed)]
        statements = (survey.statement(unit, options.kind) for unit in settled if _has_severe(plan, unit))
        plan.jobs += filter(None, map(plan.verification, filter(None, statements)))
    return plan


def _scrub(plan: Plan) -> None:
    """A statement from before gitleaks was installed may quote a secret, which this run must not copy."""
    survey, masker = plan.survey, plan.survey.masker
    quoting = [unit for unit in plan.fresh if _findings(plan, unit)]
    units = [*quoting, *(statement.subject for _, statement in (*plan.carried, *plan.renewed) if statement.findings)]
    masker.learn_files(path for unit in units for path in survey.hierarchy.files_of(unit))
    if not masker.knows_secrets:
        return
    for rewritten in (plan.carried, plan.renewed):
        rewritten[:] = [(file, masker.scrubbed(statement)) for file, statement in rewritten]
    for unit in quoting:
        statement = survey.statement(unit, plan.options.kind)
        if statement and masker.scrubbed(statement) != statement and not survey.obstacle(unit, statement.kind):
            plan.fresh.remove(unit)
            plan.renewed.append((survey.index.heads[unit, statement.kind][0], masker.scrubbed(statement)))


def _in_scope(survey: Survey, options: Options, only: Collection[Unit] | None) -> list[Unit]:
    if only is not None:
        survey.hierarchy.load_functions({unit.path for unit in only if unit.symbol})
        return [unit for unit in only if unit in survey.hierarchy]
    changed = git.changed_since(survey.repository.root, options.since) if options.since else None
    return survey.hierarchy.select(options.levels, list(options.paths), changed)


def _sort_out(plan: Plan, unit: Unit, rename: tuple[str, Head] | None, begun_at: str | None) -> Task | None:
    survey, options = plan.survey, plan.options
    status = survey.status(unit, options.kind)
    if status.state == "unsupported":
        plan.unsupported[status.unit] = status.reason or ""
        return None
    file, head = survey.index.find(unit, options.kind) or rename or (None, None)
    may_stand = False
    if isinstance(head, Head):
        weak = options.force or (options.upgrade and _weaker(plan, unit, head))
        policy = policy_of([item.standard for item in survey.guidelines_for(unit, options.kind)])
        may_stand = head.policy == policy and not (weak and head.reviewed_at < (begun_at or "~"))
        up_to_date = options.kind != "security" or not may_need_renewal(plan.sensed, unit, head, survey.triage)
        if status.state == "fresh" and may_stand and up_to_date:
            plan.fresh.append(unit)
            return None
    if obstacle := survey.obstacle(unit, options.kind):
        plan.blocked[unit] = obstacle
        return None
    if file and may_stand:
        standing = (
            _moved(plan, unit, *rename)
            if rename
            else survey.statement(unit, options.kind)
            if status.state == "fresh"
            else None
        )
        if standing:
            return None if _keep(plan, file, standing, was_renamed=bool(rename)) else Task(unit, file)
    return Task(unit, file, unit.level == "file" and may_stand and not options.full)


def _keep(plan: Plan, file: str, statement: Statement, *, was_renamed: bool) -> bool:
    """Lets a statement on today's text stand, unless the sensors have found what its reviewer never saw."""
    today = renewed(plan.sensed, statement, plan.survey.triage) if statement.kind == "security" else None
    if today == "review":
        return False
    if was_renamed:
        plan.carried.append((file, today or statement))
    elif today:
        plan.renewed.append((file, today))
    else:
        plan.fresh.append(statement.subject)
    return True


def _weaker(plan: Plan, unit: Unit, head: Head) -> bool:
    """A statement by a model of unknown tier counts as weaker than any known one."""
    wanted = plan.route(unit).tier
    return wanted is not None and (head.tier is None or TIERS.index(head.tier) < TIERS.index(wanted))


def _moved(plan: Plan, unit: Unit, file: str, head: Head) -> Statement | None:
    """The statement under the unit's new name, if the name is all that changed."""
    hierarchy = plan.survey.hierarchy
    inputs = hierarchy.inputs(unit)
    same_text = len(head.covered) == 1 and own_hash(head.unit, head.inputs) == inputs[0].content_hash
    versions = plan.survey.sidecars.versions(file) if same_text else []
    return renamed(versions[0], unit, hierarchy.id_of(unit), inputs) if versions else None


def _has_severe(plan: Plan, unit: Unit) -> bool:
    return any(at_least(severity, "high") for _, severity, _, _ in _findings(plan, unit))


def _findings(plan: Plan, unit: Unit) -> list[tuple[str, Severity, bool, bool]]:
    found = plan.survey.index.heads.get((unit, plan.options.kind))
    return found[1].findings if found else []


def _reading_jobs(plan: Plan, tasks: list[Task]) -> Iterator[Job]:
    def company(task: Task) -> tuple[int, str, str]:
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
    survey = plan.survey
    churn = git.churn(survey.repository.root, _RECENT_COMMITS)

    def risk(unit: Unit) -> float:
        paths = survey.hierarchy.files_of(unit)
        commits = sum(churn[path] for path in paths) / len(paths)
        severe = sum(
            WEIGHTS[severity]
            for fingerprint, severity, refuted, _ in _findings(plan, unit)
            if at_least(severity, "high") and not refuted and not survey.triage.dismisses(fingerprint, severity)
        )
        size = max(survey.hierarchy.files[path].characters for path in paths)
        return math.log2(1 + size / 1000) + 2 * math.log2(1 + commits) + 2 * math.log2(1 + severe)

    return sorted(jobs, key=lambda job: -max(map(risk, job.units)))
