"""Which model reviews a level and kind."""

from collections.abc import Mapping

from quality_studio.catalog.builtin import Model
from quality_studio.catalog.choice import Choice, for_security_floor, for_tier
from quality_studio.catalog.context import context_of
from quality_studio.catalog.models import Catalog
from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, LEVELS, TIERS, AgentName, Kind, Level, Tier

_OVERRIDE_KEYS = {*KINDS, *LEVELS, *(f"{kind}.{level}" for kind in KINDS for level in LEVELS)}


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
    """The user's flags win, then the user's settings, then the catalog. Refuses a route that cannot work."""
    settings = _settings_for(overrides, level, kind)
    choice = Choice(model, None, "your choice") if model else _from_settings(catalog, agent, settings)
    reason = ""
    if kind == "security" and has_boundaries:
        reason = ", in place of the security floor" if choice else ""
        choice = choice or for_security_floor(catalog, agent)
    choice = choice or for_tier(catalog, agent, _tier_for(level, kind), f"{kind} review at {level} level")
    thinking = thinking or next((one.thinking for one in settings.values() if one.thinking), choice.thinking)
    thinking = thinking and thinking.lower()
    known = catalog.find(choice.model)
    _refuse_model(catalog, agent, choice.model, known)
    _refuse_thinking(agent, choice.model, thinking, known)
    model = _spelled_for_agent(choice.model, known)
    tier = known.tier if known else None
    return Route(agent, model, thinking, tier, context_of(catalog, agent, model), choice.reason + reason)


def _tier_for(level: Level, kind: Kind) -> Tier:
    if kind == "security" or level in ("project", "module"):
        return "frontier"
    return "light" if level == "function" else "balanced"


def _settings_for(overrides: Mapping[str, RouteOverride], level: Level, kind: Kind) -> dict[str, RouteOverride]:
    """Those that apply, the most specific first."""
    if unknown := overrides.keys() - _OVERRIDE_KEYS:
        raise QualityError(
            "bad-route",
            f"Your settings have a route for {min(unknown)!r}, which is no kind or level.",
            f"Use a kind ({', '.join(KINDS)}), a level ({', '.join(LEVELS)}) or both, as in security.file.",
        )
    return {key: overrides[key] for key in (f"{kind}.{level}", kind, level) if key in overrides}


def _from_settings(catalog: Catalog, agent: AgentName, settings: Mapping[str, RouteOverride]) -> Choice | None:
    for key, override in settings.items():
        if override.model:
            return Choice(override.model, None, f"your setting for {key}")
        if override.tier:
            return for_tier(catalog, agent, override.tier, f"{key}, by your setting")
    return None


def _spelled_for_agent(model: str, known: Model | None) -> str:
    """The agents do not know the catalog's nicknames. A dated name stays, since it pins a release."""
    return known.id if known and model.lower() in known.aliases and not model.startswith(known.id) else model


def _refuse_model(catalog: Catalog, agent: AgentName, model: str, known: Model | None) -> None:
    if known and known.retired:
        tiers = sorted(TIERS, key=lambda tier: tier != known.tier)
        others = dict.fromkeys(for_tier(catalog, agent, tier, "").model for tier in tiers)
        raise QualityError("model-retired", f"{model} is retired.", f"Use --model with one of: {', '.join(others)}.")
    if agent == "opencode" and "/" not in model:
        raise QualityError(
            "bad-model", f"opencode needs a provider before {model}.", "Use provider/model, as `opencode models` lists."
        )


def _refuse_thinking(agent: AgentName, model: str, thinking: str | None, known: Model | None) -> None:
    # The embedded model is held to JSON from its first token, which leaves it no room to think.
    levels = () if agent == "local" else known.thinking_levels if known else None
    if thinking and levels is not None and thinking not in levels:
        raise QualityError(
            "thinking-unsupported",
            f"{model} has no thinking level {thinking!r}.",
            f"Use --thinking with one of: {', '.join(levels)}." if levels else "Leave the thinking level out.",
        )
