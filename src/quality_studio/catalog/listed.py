"""List prices and context windows from genai-prices, which is slow to import and so is loaded on first use."""

from datetime import date, datetime
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from quality_studio.catalog.names import key_of, split_provider, undated
from quality_studio.catalog.rates import Price, Rates

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, ModelPrice, PriceContext, TieredPrices

_RATE_NAMES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")


class Listing:
    """One model of one provider."""

    def __init__(self, info: "ModelInfo", provider: str, source: str) -> None:
        self.context_tokens = info.context_window
        self._info = info
        self._provider = provider
        self._source = source
        self._prices: dict[tuple[int, date, str | None], Price | None] = {}

    def offers(self, service_tier: str) -> bool:
        variants = self._info.price_variants or ()
        return any(variant.when == {"service_tier": service_tier} for variant in variants)

    def price_at(self, at: datetime, service_tier: str | None = None) -> Price | None:
        """Returns the price at a service tier, or the standard price if none is listed for that tier."""
        standard = self._info.get_prices(at)  # one of the model's own objects, which cannot be hashed
        key = (id(standard), at.date(), service_tier)
        if key not in self._prices:
            self._prices[key] = _price(self._info.get_prices(at, self._price_context(service_tier)), self._source)
        return self._prices[key]

    def _price_context(self, service_tier: str | None) -> "PriceContext | None":
        if service_tier is None:
            return None
        if service_tier == "flex" and self._provider == "openai" and not self.offers("flex"):
            return {"processing": "batch"}  # OpenAI bills flex at its batch rates
        return {"service_tier": service_tier}


def provider_at(url: str) -> str | None:
    """Returns the id of the provider whose API has this address."""
    if not url.startswith("https://"):  # none has another, and a local server is spared the import
        return None
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider(None, None, url).id
    except LookupError:
        return None


@cache
def listing_of(model: str) -> Listing | None:
    """Looks the model up. A provider prefix asks for that provider's price, so `ollama/gpt-oss-20b` has none."""
    import genai_prices
    from genai_prices.data_snapshot import get_snapshot

    provider, name = split_provider(model)
    for spelling in (name, undated(name)):
        try:
            listed_provider, info = get_snapshot().find_provider_model(spelling, None, provider, None)
        except LookupError:
            continue
        # The library also matches by prefix and substring, which would price an unknown model as its look-alike.
        if key_of(spelling) == key_of(info.id) or spelling in _exact_names(info.match):
            return Listing(info, listed_provider.id, f"genai-prices {genai_prices.__version__}")
    return None


def _exact_names(match: "MatchLogic") -> list[str]:
    """Returns the names that the library's rule for a model spells out in full."""
    from genai_prices.types import ClauseEquals, ClauseOr

    names = []
    if isinstance(match, ClauseEquals):
        names.append(match.equals.lower())
    elif isinstance(match, ClauseOr):
        for clause in match.or_:
            names += _exact_names(clause)
    return names


def _price(listed: "ModelPrice", source: str) -> Price | None:
    """Turns the library's size tiers for each rate into one set of rates for each prompt size."""
    starts = {0}
    for name in _RATE_NAMES:
        starts.update(_steps(getattr(listed, name)))
    sizes = []
    for start in sorted(starts):
        input_rate = _rate_at(listed.input_mtok, start)
        output_rate = _rate_at(listed.output_mtok, start)
        if not input_rate or not output_rate:
            return None
        rates = Rates(
            input=input_rate,
            output=output_rate,
            cache_read=_rate_at(listed.cache_read_mtok, start),
            cache_write=_rate_at(listed.cache_write_mtok, start),
            cache_write_one_hour=_rate_at(listed.cache_write_1h_mtok, start),
            min_prompt_tokens=start,
        )
        sizes.append(rates)
    return Price(source, tuple(sizes))


def _rate_at(rate: "Decimal | TieredPrices | None", prompt_tokens: int) -> float | None:
    for start, dollars in sorted(_steps(rate).items(), reverse=True):
        if start <= prompt_tokens:
            return dollars
    return None


def _steps(rate: "Decimal | TieredPrices | None") -> dict[int, float]:
    """Returns the rate by the smallest prompt that it applies to."""
    if rate is None:
        return {}
    if isinstance(rate, Decimal):
        return {0: float(rate)}
    steps = {0: float(rate.base)}
    for tier in rate.tiers:
        steps[tier.start + 1] = float(tier.price)  # the library's tiers begin above their `start`
    return steps
