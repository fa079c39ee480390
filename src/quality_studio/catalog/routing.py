"""Which model reviews a level and kind."""

from collections.abc import Mapping

from quality_studio.catalog.builtin import DEFAULT_THINKING, DEFAULTS
from quality_studio.catalog.context import context_of
from quality_studio.catalog.models import Catalog
from quality_studio.formats.record import Record
from quality_studio.formats.words import AgentName, Kind, Level, Tier


class Route(Record, frozen=True):
    agent: AgentName
    model: str
    thinking: str | None
    tier: Tier | None
    context_tokens: int
    reason: str


class RouteOverride(Record, frozen=True, forbid_unknown_fields=True):
    """The user's choice for "kind.level", "kind" or "level"."""

    model: str | None = None
    thinking: str | None = None
    tier: Tier | None = None


def route(
    catalog: Catalog,
    agent: AgentName,
    level: Level,
    kind: Kind,
    *,
    model: str | None = None,
    thinking: str | None = None,
    overrides: Mapping[str, RouteOverride] = {},
    has_boundaries: bool = False,
) -> Route:
    key = next((key for key in (f"{kind}.{level}", kind, level) if key in overrides), "")
    override = overrides.get(key, RouteOverride())
    tier = override.tier or _tier_for(level, kind)
    chosen = model or override.model
    reason = "your choice" if chosen else f"{tier} tier for {kind} review at {level} level"
    model = chosen or DEFAULTS[agent][tier]
    thinking = thinking or override.thinking or (None if chosen else DEFAULT_THINKING.get(agent))
    return Route(agent, model, thinking, catalog.tier_of(model), context_of(catalog, agent, model), reason)


def _tier_for(level: Level, kind: Kind) -> Tier:
    if kind == "security" or level in ("project", "module"):
        return "frontier"
    return "light" if level == "function" else "balanced"
