"""Which agent takes the calls: the one that was named or is found here, or the one that the workers run."""

from dataclasses import dataclass

from quality_studio.agents import registry
from quality_studio.agents.cluster import require_extra
from quality_studio.agents.contract import Agent
from quality_studio.errors import QualityError
from quality_studio.formats.words import AgentName
from quality_studio.system.settings import Settings


@dataclass(frozen=True, kw_only=True)
class AgentChoice:
    name: AgentName | None  # None if no agent was named or found
    agent: Agent | QualityError  # or why it cannot be used; an estimate needs no more than its name
    parallel_calls: int
    notes: list[str]

    @property
    def name_for_estimate(self) -> AgentName:
        """With no agent, the estimate is for the embedded model."""
        return self.name or registry.LOCAL


def choose_agent(settings: Settings) -> AgentChoice:
    if settings.broker:
        name, agent = _on_workers(settings, settings.broker)
        why = f"the workers run {name}"
    else:
        name, agent = _on_this_machine(settings)
        why = f"{name} was found first"
    notes = []
    if name and not settings.agent:
        notes.append(f"No agent was named, and {why}. You can name another.")
    parallel_calls = settings.jobs
    if isinstance(agent, Agent) and agent.max_jobs:
        parallel_calls = min(parallel_calls, agent.max_jobs)
    return AgentChoice(name=name, agent=agent, parallel_calls=parallel_calls, notes=notes)


def _on_this_machine(settings: Settings) -> tuple[AgentName | None, Agent | QualityError]:
    name = registry.named_or_detected(settings)
    if name is None:
        return None, registry.NoAgentError()
    try:
        return name, registry.connect(name, settings.base_url)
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
