"""What a call costs at list prices."""

from datetime import UTC, datetime

from quality_studio.catalog.listed import listing_of
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.rates import Price
from quality_studio.formats.usage import Cost, Usage


def price_at(catalog: Catalog, model: str, at: datetime) -> Price | None:
    """Returns the synced price where one holds at that time, else that of genai-prices."""
    history = catalog.history_of(model)
    if history and (price := history.price_at(at)):
        return price
    return _listed_price(model, at)


def price_of(catalog: Catalog, model: str, usage: Usage, at: datetime) -> Cost | None:
    """Returns the cost of one call, or None if it is unknown.

    Do not pass the sum of several calls: the size of the prompt chooses the rate.
    """
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    at = at.astimezone(UTC)
    price = price_at(catalog, model, at)
    if price is None:
        return None
    rates = price.rates_for(usage.input_tokens)
    # Older synced catalogs do not have the one-hour rate, which is well above the one that would stand in for it.
    if usage.cache_write_one_hour_tokens and not rates.cache_write_one_hour:
        listed = _listed_price(model, at)
        if listed:
            rates = rates.completed_from(listed.rates_for(usage.input_tokens))
    return Cost(rates.bill(usage), at.date().isoformat(), price.source)


def _listed_price(model: str, at: datetime) -> Price | None:
    listing = listing_of(model)
    return listing.price_at(at) if listing else None
