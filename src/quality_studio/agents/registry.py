"""The agents by name. A module is imported only when its agent is used."""

import asyncio
import os
from collections.abc import Sequence
from importlib import import_module
from typing import Protocol, cast

from quality_studio.agents.contract import Agent, Health, Quota
from quality_studio.errors import QualityError
from quality_studio.formats.words import AgentName
from quality_studio.system.programs import find_program

_PROGRAMS: tuple[AgentName, ...] = ("codex", "claude", "gemini", "opencode")
_OVERHEAD_TOKENS: dict[AgentName, int] = {"claude": 95, "gemini": 355, "opencode": 100}


class _AgentModule(Protocol):
    def connect(self, base_url: str | None) -> Agent: ...
    def inspect(self) -> Health: ...


def connect(name: AgentName, base_url: str | None = None) -> Agent:
    """Starts no process. Raises QualityError when the agent is absent or its destination cannot be told."""
    return _module(name).connect(base_url)


def inspect(name: AgentName) -> Health:
    """May run the program to learn its version. Call it outside an event loop."""
    return _module(name).inspect()


def detect() -> AgentName | None:
    """The first of codex, claude, gemini and opencode on PATH, else `api` if its variables are set. Never `local`."""
    for name in _PROGRAMS:
        if find_program(name):
            return name
    return "api" if os.environ.get("OPENAI_API_KEY") or os.environ.get("OPENAI_BASE_URL") else None


def overhead_tokens(name: AgentName) -> int:
    """The input that the agent adds to each request, beyond system text, prompt and schema."""
    return _OVERHEAD_TOKENS.get(name, 0)


async def quota(name: AgentName) -> Quota:
    """Asks the agent's own program, which calls no model for it. No credential is read here."""
    if name not in ("codex", "claude"):
        return Quota(unavailable=f"The {name} agent has no way to report a quota.")
    try:
        return cast(Quota, await import_module(f"quality_studio.agents.{name}").quota())
    except QualityError as error:
        return Quota(unavailable=str(error))


async def quotas(names: Sequence[AgentName]) -> dict[AgentName, Quota]:
    return dict(zip(names, await asyncio.gather(*map(quota, names)), strict=True))


def _module(name: AgentName) -> _AgentModule:
    return cast(_AgentModule, import_module(f"quality_studio.agents.{name}"))
