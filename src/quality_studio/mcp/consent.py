"""What the user agreed to by starting the server with a cap."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from quality_studio.agents.contract import Agent
from quality_studio.catalog.models import load_catalog
from quality_studio.changes.check.failures import CheckGate
from quality_studio.errors import QualityError
from quality_studio.formats.run import Cap
from quality_studio.formats.words import KINDS, Kind
from quality_studio.runs.agent_choice import AgentChoice, choose_agent
from quality_studio.runs.router import ModelRouter
from quality_studio.system.settings import Settings, load_settings


@dataclass(frozen=True, kw_only=True)
class Consent:
    flags: Mapping[str, Any]  # those of `quality review`, by their names in Python
    base: str | None
    kind: Kind  # of a check that names none
    gate: CheckGate
    settings: Settings  # without the repository's own
    choice: AgentChoice
    models: list[str]  # of all kinds

    @property
    def cap(self) -> Cap:
        return Cap(self.settings.max_tokens, self.settings.max_cost)

    def require_same_terms(self, choice: AgentChoice) -> None:
        """Each check reads the settings anew, and a coding agent can edit them."""
        settings, _ = load_settings(None, self.flags)
        has_moved = isinstance(choice.agent, Agent) and _destination(choice) != _destination(self.choice)
        if has_moved or settings != self.settings:
            cause = "The settings, the agent or its endpoint have changed since this server started."
            raise QualityError("no-consent", cause, "The user can restart the server to agree to them.")


def consent_from(flags: Mapping[str, Any], base: str | None, kind: Kind, gate: CheckGate) -> Consent:
    settings, _ = load_settings(None, flags)
    choice = choose_agent(settings)
    catalog = load_catalog()
    models = set()
    for any_kind in KINDS:
        router = ModelRouter(catalog, choice.name_for_estimate, settings, any_kind)
        for has_boundaries in (False, True):
            models.add(router.route("file", has_boundaries=has_boundaries).model)
    return Consent(
        flags=flags, base=base, kind=kind, gate=gate, settings=settings, choice=choice, models=sorted(models)
    )


def _destination(choice: AgentChoice) -> tuple[str, str] | None:
    if isinstance(choice.agent, Agent):
        return choice.agent.name, choice.agent.destination
    return None
