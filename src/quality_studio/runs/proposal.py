"""A run before it starts: the plan, its estimate, and all that the user consents to."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from quality_studio.agents import registry
from quality_studio.agents.cluster import require_extra
from quality_studio.agents.contract import Agent
from quality_studio.calls.forecast import Forecast
from quality_studio.calls.ledger import read_ledger
from quality_studio.catalog.models import Catalog, load_catalog
from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import timestamp
from quality_studio.formats.run import Run
from quality_studio.formats.words import AgentName
from quality_studio.runs.estimate import Estimate, estimate_of
from quality_studio.runs.journal import Journal
from quality_studio.runs.options import Options, read_options
from quality_studio.runs.plan import Plan
from quality_studio.runs.planner import make_plan
from quality_studio.runs.sidecar_writer import recover
from quality_studio.source.packaging.edits import PackagingEdit
from quality_studio.source.packaging.gaps import packaging_edits, packaging_warnings
from quality_studio.state.working import WorkingState
from quality_studio.system.repository import Repository
from quality_studio.system.settings import Settings

_HISTORY = 2000
_MOST_JOBS = 1024


@dataclass
class Proposal:
    plan: Plan
    forecast: Forecast
    estimate: Estimate
    agent: Agent | QualityError  # or why it cannot be used
    jobs: int
    packaging: list[PackagingEdit] = field(default_factory=list)
    resumes: Run | None = None

    @property
    def spends(self) -> bool:
        return bool(self.plan.jobs)

    @property
    def needs_consent(self) -> bool:
        return self.spends or bool(self.plan.sensed.waiting)


def read_run_options(
    paths: Sequence[str | os.PathLike[str]], flags: Mapping[str, Any]
) -> tuple[Repository, Options, list[str]]:
    """The `jobs` setting is about this machine. With a broker, only the flag keeps a run from filling its workers."""
    repository, options, notes = read_options(paths, flags)
    if options.settings.broker and flags.get("jobs") is None:
        options = replace(options, settings=replace(options.settings, jobs=_MOST_JOBS))
    return repository, options, notes


def propose(
    repository: Repository, options: Options, notes: Sequence[str] = (), resumes: Run | None = None
) -> Proposal:
    """Plans and estimates. It calls no model and changes no file in the working tree."""
    return _propose(repository, options, list(notes), {}, resumes, online=False)


def propose_to_run(
    repository: Repository,
    options: Options,
    notes: Sequence[str] = (),
    resumes: Run | None = None,
    *,
    online: bool = False,
) -> Proposal:
    """The same, once the answers that earlier runs paid for and could not write are in the working tree."""
    with closing(Journal(repository)) as journal:
        stuck = recover(repository, journal)
    blocked = {unit: reason for (unit, kind), reason in stuck.items() if kind == options.kind}
    proposal = _propose(repository, options, list(notes), blocked, resumes, online=online)
    if proposal.spends:  # no call is paid for that could not be accounted for
        for path in (f"{layout.LEDGER}/{timestamp()[:7]}.jsonl", f"{layout.SNAPSHOTS}/any.json"):
            repository.refuse_links(path)
    return with_packaging(proposal)


def with_packaging(proposal: Proposal) -> Proposal:
    """Adds the edits that keep the run's sidecars out of published packages."""
    state = proposal.plan.state
    if proposal.spends or proposal.plan.carried:
        listed = list(state.tree.listed)
        proposal.packaging = packaging_edits(state.repository.root, listed)
        proposal.estimate.notes.extend(packaging_warnings(state.repository.root, listed))
    return proposal


def with_local_agent(proposal: Proposal) -> Proposal:
    plan = proposal.plan
    options = replace(plan.options, settings=replace(plan.options.settings, agent=registry.LOCAL))
    return propose_to_run(plan.state.repository, options, resumes=proposal.resumes)


def with_audits(proposal: Proposal) -> Proposal:
    """Once the user has agreed, the sensors that use the network run too."""
    return propose_to_run(proposal.plan.state.repository, proposal.plan.options, resumes=proposal.resumes, online=True)


def forecast_for(repository: Repository, catalog: Catalog) -> Forecast:
    return Forecast(catalog, read_ledger(repository, _HISTORY).lines)


def _on_this_machine(settings: Settings) -> tuple[AgentName | None, Agent | QualityError]:
    name = registry.named_or_detected(settings)
    try:
        return name, registry.connect(name, settings.base_url) if name else registry.NoAgentError()
    except QualityError as error:
        return name, error


def _on_workers(settings: Settings, broker: str) -> tuple[AgentName | None, Agent | QualityError]:
    if settings.base_url:
        raise QualityError(
            "broker-with-base-url",
            "--base-url cannot go with --broker: a worker sends its own login only to the endpoint that it was given.",
            "Give --base-url to `quality worker`, and leave it out here, as QUALITY_BASE_URL and as a setting too.",
        )
    require_extra()
    from quality_studio.agents.cluster.coordinator import connect

    try:
        agent = connect(broker, settings.agent)
    except QualityError as error:
        if not settings.agent:  # with no agent there is no route, and so nothing to estimate
            raise
        return settings.agent, error
    return agent.name, agent


def _propose(
    repository: Repository,
    options: Options,
    notes: list[str],
    blocked: dict[Unit, str],
    resumes: Run | None,
    *,
    online: bool,
) -> Proposal:
    only, begun_at = None, None
    if resumes:
        with closing(Journal(repository)) as journal:
            only, begun_at = [item.unit for item in journal.outcomes(resumes.run_id)], resumes.created_at
    settings = options.settings
    name, agent = _on_workers(settings, settings.broker) if settings.broker else _on_this_machine(settings)
    if name and not settings.agent:
        why = f"the workers run {name}" if settings.broker else f"{name} was found first"
        notes.append(f"No agent was named, and {why}. --agent chooses another.")
    options = replace(options, settings=replace(settings, agent=name))
    catalog = load_catalog()
    plan = make_plan(
        WorkingState(repository), options, name or registry.LOCAL, catalog, blocked, only, begun_at, online=online
    )
    notes += (*plan.sensed.notes, *filter(None, [plan.state.masker.failure]))
    forecast = forecast_for(repository, catalog) if plan.jobs else Forecast(catalog, ())
    if isinstance(agent, QualityError) and plan.jobs:
        notes.append(str(agent))
    usable = agent if isinstance(agent, Agent) else None
    jobs = min(settings.jobs, (usable and usable.max_jobs) or settings.jobs)
    estimate = estimate_of(plan, forecast, usable.destination if usable else None, jobs, notes)
    if settings.max_cost is not None and estimate.cost is None:
        models = ", ".join(sorted({route.model for route in estimate.routes}))
        raise QualityError(
            "no-price", f"No price is known for {models}, so a cost cap cannot hold.", "Use --max-tokens instead."
        )
    return Proposal(plan, forecast, estimate, agent, jobs, resumes=resumes)
