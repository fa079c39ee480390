"""The agents by name. Each is the module of that name in this package, which is imported only when it is needed."""

import asyncio
import os
from collections.abc import Sequence
from importlib import import_module

from quality_studio.agents.contract import Agent, AgentSpec, Health, Quota
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError
from quality_studio.formats.words import AGENT_NAMES, AgentName
from quality_studio.system.programs import find_program
from quality_studio.system.settings import Settings

LOCAL: AgentName = "local"  # the agent that runs the embedded model


class NoAgentError(QualityError):
    """No agent was named, and none was found. The message says what was looked for."""

    def __init__(self) -> None:
        programs = []
        variable_clauses = ""
        for name in AGENT_NAMES:
            agent = spec(name)
            if agent.program:
                programs.append(agent.program)
            if agent.variables:
                variable_clauses += f", and {agent.variables[0]} is not set"
        super().__init__(
            "no-agent",
            f"No agent was found: none of {', '.join(programs[:-1])} and {programs[-1]} is on PATH{variable_clauses}.",
            f"Install one, or review on this machine with `--agent {LOCAL}`.",
            form_step=f"Install one, or choose the agent {LOCAL} to review on this machine.",
        )


def spec(name: AgentName) -> AgentSpec:
    agent: AgentSpec = import_module(f"quality_studio.agents.{name}").SPEC
    return agent


def all_model_rules() -> list[ModelRules]:
    return [spec(name).models for name in AGENT_NAMES]


def connect(name: AgentName, base_url: str | None = None) -> Agent:
    """Returns the agent, ready to be asked. Raises QualityError when it is absent or its destination is in doubt."""
    return spec(name).connect(base_url)


def inspect(name: AgentName) -> Health:
    """Checks the agent for `quality doctor`. It may run the agent's program, so call it outside an event loop."""
    return spec(name).inspect()


def named_or_detected(settings: Settings) -> AgentName | None:
    return settings.agent or detect(settings.base_url)


def detect(base_url: str | None = None) -> AgentName | None:
    """Returns the first agent that is found on this machine, in the order of `AgentName`."""
    for name in AGENT_NAMES:
        if _is_present(spec(name), base_url):
            return name
    return None


def _is_present(agent: AgentSpec, base_url: str | None) -> bool:
    if agent.program and find_program(agent.program):
        return True
    if agent.needs_only_endpoint and base_url:
        return True
    return any(os.environ.get(variable) for variable in agent.variables)


async def quota(name: AgentName) -> Quota:
    """Asks the agent's own program, which calls no model for it. No credential is read here."""
    ask_for_quota = spec(name).quota
    if ask_for_quota is None:
        return Quota(unavailable=f"The {name} agent has no way to report a quota.")
    try:
        return await ask_for_quota()
    except QualityError as error:
        return Quota(unavailable=str(error))


async def quotas(names: Sequence[AgentName]) -> dict[AgentName, Quota]:
    answers = await asyncio.gather(*(quota(name) for name in names))
    return dict(zip(names, answers, strict=True))
