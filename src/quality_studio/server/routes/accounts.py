"""Usage, quota, agents and models."""

from datetime import UTC, date, datetime

from litestar import get

from quality_studio.agents import registry
from quality_studio.agents.contract import Quota
from quality_studio.calls.usage import Grouping, UsageReport, usage_report
from quality_studio.catalog.models import load_catalog
from quality_studio.catalog.table import ModelRow, list_models
from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.formats.words import AGENT_NAMES, AgentName
from quality_studio.runs.models_in_use import ModelInUse, list_models_in_use
from quality_studio.server.studio import Studio


class AgentRow(Record, frozen=True):
    name: AgentName
    is_default: bool
    destination: str | None
    obstacle: str | None  # why it cannot be used


@get("/usage", sync_to_thread=True)
def usage(studio: Studio, by: Grouping = "day", since: date | None = None) -> UsageReport:
    return usage_report(studio.repository, by, since)


@get("/quota")
async def quota() -> dict[AgentName, Quota]:
    return await registry.quotas(AGENT_NAMES)


@get("/models", sync_to_thread=True)
def models(agent: AgentName | None = None) -> list[ModelRow]:
    """With `agent`, only the models that it offers or uses by default."""
    return list_models(load_catalog(), registry.all_model_rules(), datetime.now(UTC), only_for=agent)


@get("/models/in-use", sync_to_thread=True)
def models_in_use(studio: Studio) -> list[ModelInUse]:
    """The models that a run takes unless it names another, and for which reviews. It is empty with no agent."""
    return list_models_in_use(load_catalog(), studio.settings)


@get("/agents", sync_to_thread=True)
def agents(studio: Studio) -> list[AgentRow]:
    settings = studio.settings
    default = registry.named_or_detected(settings)
    rows = []
    for name in AGENT_NAMES:
        destination = None
        obstacle = None
        try:
            destination = registry.connect(name, settings.base_url).destination
        except QualityError as error:
            obstacle = str(error)
        rows.append(AgentRow(name=name, is_default=name == default, destination=destination, obstacle=obstacle))
    return rows


ROUTES = (usage, quota, models, models_in_use, agents)
