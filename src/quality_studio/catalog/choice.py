"""The model that an agent uses for a tier when the user names none."""

from collections.abc import Iterator
from typing import NamedTuple

from quality_studio.catalog.builtin import DEFAULT_THINKING, DEFAULTS, FLOOR_THINKING, THINKING_LEVELS, Model
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.token_economy import Policy, PolicyRoute
from quality_studio.formats.words import TIERS, AgentName, Tier


class Choice(NamedTuple):
    model: str
    thinking: str | None
    reason: str


def for_tier(catalog: Catalog, agent: AgentName, tier: Tier, purpose: str) -> Choice:
    """The lowest synced route of the tier that the agent can take, else the agent's own model of that tier."""
    why = "the default local model" if agent == "local" else f"{tier} tier for {purpose}"
    if catalog.snapshot:
        policy = catalog.snapshot.policy
        routes = [r for r in policy.routes if r.workflow_role == "coreTask" and catalog.tier_of(r.model_id) == tier]
        if choice := next(_offers(catalog, policy, agent, routes, why), None):
            return choice
    return _own_model(catalog, agent, tier, DEFAULT_THINKING.get(agent), why)


def for_security_floor(catalog: Catalog, agent: AgentName) -> Choice:
    why = "the default local model" if agent == "local" else "security floor for code with boundaries"
    if catalog.snapshot:
        policy = catalog.snapshot.policy
        names = {floor.minimum_route_id for floor in policy.hard_floors if "securityBoundary" in floor.triggers}
        if floor := max((r for r in policy.routes if r.id in names), key=lambda r: r.rank, default=None):
            own = _own_model(catalog, agent, catalog.tier_of(floor.model_id) or "frontier", floor.thinking_level, why)
            return next(_offers(catalog, policy, agent, [floor], why), own)
    return _own_model(catalog, agent, "frontier", FLOOR_THINKING, why)


def _offers(
    catalog: Catalog, policy: Policy, agent: AgentName, routes: list[PolicyRoute], why: str
) -> Iterator[Choice]:
    routes = sorted(routes, key=lambda route: route.rank)
    offers = [(route.model_id, route.thinking_level, f"catalog route {route.id}") for route in routes]
    offers += [
        (fallback.model_id, fallback.thinking_level, f"catalog fallback for {route.id}")
        for route in routes
        for fallback in policy.provider_fallbacks
        if route.id in fallback.for_route_ids and route.id not in fallback.not_for_route_ids
    ]
    for name, thinking, origin in offers:
        model = catalog.find(name)
        if model and model.agent == agent and _usable(model):
            yield Choice(model.id, _supported(model, thinking), f"{why}, {origin}")


def _own_model(catalog: Catalog, agent: AgentName, tier: Tier, thinking: str | None, why: str) -> Choice:
    """Where a sync has retired the built-in model: another of that tier, or else of the next one up."""
    names = [
        name
        for step in TIERS[TIERS.index(tier) :]
        for name in (DEFAULTS[agent][step], *(m.id for m in catalog.models if (m.agent, m.tier) == (agent, step)))
    ]
    for name in names:
        if (model := catalog.find(name)) and _usable(model):
            return Choice(name, _supported(model, thinking), why)
    return Choice(names[0], None, why)


def _usable(model: Model) -> bool:
    return not model.retired and model.status not in ("restricted", "demo")


def _supported(model: Model, thinking: str | None) -> str | None:
    """The wanted level, or the highest below it that the model has."""
    if thinking is None:
        return None
    thinking = thinking.lower()
    wanted = THINKING_LEVELS[THINKING_LEVELS.index(thinking) :: -1] if thinking in THINKING_LEVELS else (thinking,)
    return next((level for level in wanted if level in (model.thinking_levels or ())), None)
