"""What a call on a route costs: by the user's own price, or by the list price that holds at its endpoint."""

from datetime import UTC, datetime

from msgspec.structs import replace

from quality_studio.catalog.hosting import has_open_weights, listed_name
from quality_studio.catalog.listed import listing_of
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.prices import price_at, price_of
from quality_studio.catalog.rates import Price
from quality_studio.catalog.routing import Route
from quality_studio.formats.usage import Cost, Usage

FLEX = "flex"


def cost_on_route(
    catalog: Catalog,
    route: Route,
    usage: Usage,
    *,
    reported_model: str | None = None,
    service_tier: str | None = None,
) -> Cost | None:
    """Returns the cost of one call today, or None if it is unknown."""
    now = datetime.now(UTC)
    today = now.date().isoformat()
    if route.is_free:
        return Cost(0.0, today, "runs on this machine")
    if usage.total is None:
        return None
    if route.own_rates:
        return Cost(route.own_rates.bill(usage), today, "your settings")
    for name in _names_to_price(route, reported_model):
        if cost := price_of(catalog, name, usage, now):
            return _at_service_tier(cost, name, usage, service_tier, now)
    return None


def price_on_route(catalog: Catalog, route: Route) -> Price | None:
    """Returns today's rates at the standard service tier, or None if they are unknown or the route is free."""
    if route.is_free:
        return None
    if route.own_rates:
        return Price("your settings", (route.own_rates,))
    name = listed_name(route.model, route.hosting)
    return price_at(catalog, name, datetime.now(UTC)) if name else None


def _names_to_price(route: Route, reported_model: str | None) -> list[str]:
    names = []
    if reported_model:
        if name := listed_name(reported_model, route.hosting):
            names.append(name)
        if has_open_weights(reported_model) and not has_open_weights(route.model):
            return names  # llama.cpp answers with the model that it has loaded, whichever was asked for
    if name := listed_name(route.model, route.hosting):
        names.append(name)
    return names


def _at_service_tier(cost: Cost, model: str, usage: Usage, service_tier: str | None, at: datetime) -> Cost:
    """Scales the cost as genai-prices does for the tier. Synced prices know no tiers, and are scaled alike."""
    listing = listing_of(model) if service_tier else None
    if listing is None:
        return cost
    standard = listing.price_at(at)
    at_tier = listing.price_at(at, service_tier)
    if standard is None or at_tier is None or at_tier == standard or not usage.total:
        return cost
    input_tokens = usage.input_tokens or 0
    share = at_tier.rates_for(input_tokens).bill(usage) / standard.rates_for(input_tokens).bill(usage)
    return replace(cost, usd=cost.usd * share, price_source=f"{cost.price_source}, {service_tier} tier")


def has_flex_price(route: Route) -> bool:
    """Returns whether the model's provider publishes a price for its flex tier, and so is known to offer it."""
    name = listed_name(route.model, route.hosting)
    listing = listing_of(name) if name else None
    return listing is not None and listing.offers(FLEX)
