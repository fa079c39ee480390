"""List prices and context windows from genai-prices, which is slow to import and so is loaded on first use."""

from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from quality_studio.catalog.names import key_of, split_provider, undated
from quality_studio.catalog.rates import Price, Rates

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, ModelPrice, TieredPrices

_RATE_NAMES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")


class Listing:
    """One model of one provider."""

    def __init__(self, info: "ModelInfo", source: str) -> None:
        self.context_tokens = info.context_window
        self._info = info
        self._source = source
        self._prices: dict[int, Price | None] = {}

    def price_at(self, at: datetime) -> Price | None:
        listed = self._info.get_prices(at)  # one of the model's own objects, which cannot be hashed
        if id(listed) not in self._prices:
            self._prices[id(listed)] = _price(listed, self._source)
        return self._prices[id(listed)]


@cache
def listing_of(model: str) -> Listing | None:
    """A provider prefix asks for that provider's price, so `ollama/gpt-oss-20b` has none."""
    import genai_prices
    from genai_prices.data_snapshot import get_snapshot

    provider, name = split_provider(model)
    for spelling in (name, undated(name)):
        try:
            _, info = get_snapshot().find_provider_model(spelling, None, provider, None)
        except LookupError:
            continue
        # The library also matches by prefix and substring, which would price an unknown model as its look-alike.
        if key_of(spelling) == key_of(info.id) or spelling in _exact_names(info.match):
            return Listing(info, f"genai-prices {genai_prices.__version__}")
    return None


def _exact_names(match: "MatchLogic") -> list[str]:
    from genai_prices.types import ClauseEquals, ClauseOr

    if isinstance(match, ClauseOr):
        return [name for clause in match.or_ for name in _exact_names(clause)]
    return [match.equals.lower()] if isinstance(match, ClauseEquals) else []


def _price(listed: "ModelPrice", source: str) -> Price | None:
    columns = [_steps(getattr(listed, name)) for name in _RATE_NAMES]
    sizes = []
    for start in sorted({0}.union(*columns)):
        prompt, answer, *caches = (steps[max(s for s in steps if s <= start)] if steps else None for steps in columns)
        if not prompt or not answer:
            return None
        sizes.append(Rates(prompt, answer, caches[0], caches[1], caches[2], start))
    return Price(source, tuple(sizes))


def _steps(rate: "Decimal | TieredPrices | None") -> dict[int, float]:
    """The rate by the smallest prompt that it applies to. The library's tiers begin above their `start`."""
    if rate is None:
        return {}
    if isinstance(rate, Decimal):
        return {0: float(rate)}
    return {0: float(rate.base)} | {tier.start + 1: float(tier.price) for tier in rate.tiers}
