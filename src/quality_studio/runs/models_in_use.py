"""Which models today's settings choose, and for which reviews."""

from quality_studio.agents import registry
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.rates import Price
from quality_studio.catalog.route_prices import price_on_route
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, LEVELS, AgentName, Kind, Level, Tier
from quality_studio.runs.router import ModelRouter
from quality_studio.system.settings import Settings


class ModelInUse(Record, frozen=True):
    agent: AgentName
    model: str
    thinking: str | None
    tier: Tier | None
    context_tokens: int  # what its prompts are sized for
    is_free: bool
    price: Price | None
    reviews: dict[Kind, list[Level]]


def list_models_in_use(catalog: Catalog, settings: Settings) -> list[ModelInUse]:
    """Returns one entry for each model and thinking level. Raises `QualityError` for a route that cannot work."""
    agent = registry.named_or_detected(settings)
    if agent is None:
        return []
    in_use: dict[tuple[str, str | None], ModelInUse] = {}
    for kind in KINDS:
        router = ModelRouter(catalog, agent, settings, kind)
        for level in LEVELS:
            route = router.route(level)
            if (route.model, route.thinking) not in in_use:
                in_use[route.model, route.thinking] = ModelInUse(
                    agent=agent,
                    model=route.model,
                    thinking=route.thinking,
                    tier=route.tier,
                    context_tokens=route.context_tokens,
                    is_free=route.is_free,
                    price=price_on_route(catalog, route),
                    reviews={},
                )
            in_use[route.model, route.thinking].reviews.setdefault(kind, []).append(level)
    return list(in_use.values())
