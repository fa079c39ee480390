"""Usage, quota, agents, models and sensors."""

from datetime import UTC, date, datetime

from litestar import get, post

from quality_studio.agents import registry
from quality_studio.agents.contract import Quota
from quality_studio.calls.usage import Grouping, UsageReport, usage_report
from quality_studio.catalog.models import load_catalog
from quality_studio.catalog.table import ModelRow, list_models
from quality_studio.errors import QualityError
from quality_studio.formats.boundary import Boundary
from quality_studio.formats.record import Record
from quality_studio.formats.words import AGENT_NAMES, AgentName
from quality_studio.server.shown import ShownSensorReport, shown_sensor_report
from quality_studio.server.studio import Studio
from quality_studio.state.boundaries import boundaries_of
from quality_studio.state.sensors import SensorState, boundary_gaps, sensor_reports, sensor_states
from quality_studio.system.settings import Settings, load_settings


class AgentRow(Record, frozen=True):
    name: AgentName
    is_default: bool
    destination: str | None
    obstacle: str | None  # why it cannot be used


class SensorRequest(Record, frozen=True, forbid_unknown_fields=True):
    ids: list[str] = []  # none means all that apply


def _settings(studio: Studio) -> Settings:
    settings, _ = load_settings(studio.repository, studio.flags)
    return settings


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


@get("/agents", sync_to_thread=True)
def agents(studio: Studio) -> list[AgentRow]:
    settings = _settings(studio)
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


@get("/sensors", sync_to_thread=True)
def sensors(studio: Studio) -> list[SensorState]:
    return sensor_states(studio.cache.state, _settings(studio).sensors)


@post("/sensors/run", status_code=200, sync_to_thread=True)
def run_sensors(studio: Studio, data: SensorRequest) -> list[ShownSensorReport]:
    """The audits ask an advisory service. Trust can be given only on the command line."""
    reports = sensor_reports(studio.cache.state, _settings(studio).sensors, data.ids)
    return [shown_sensor_report(report) for report in reports]


@get("/boundaries", sync_to_thread=True)
def boundaries(studio: Studio) -> list[Boundary]:
    return boundaries_of(studio.cache.state)


@get("/boundaries/not-covered", sync_to_thread=True)
def boundaries_not_covered(studio: Studio) -> dict[str, str]:
    """The files whose entry points may be missing, with the reason."""
    return boundary_gaps(studio.cache.state)


ROUTES = (usage, quota, models, agents, sensors, run_sensors, boundaries, boundaries_not_covered)
