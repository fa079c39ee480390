"""The synced prices of one model through time."""

from datetime import datetime

from quality_studio.catalog.rates import Price, Rates
from quality_studio.catalog.token_economy import Period, PricedModel, Tariff


class History:
    def __init__(self, priced: PricedModel, source: str) -> None:
        self.vendor = (priced.vendor or "").strip().lower()
        # A rate of 0 is a placeholder more often than a gift, and would let any cost cap pass.
        usable = [p for p in priced.history or () if p.currency.upper() == "USD" and p.input and p.output]
        usable.sort(key=lambda period: period.valid_from, reverse=True)
        self._prices = [(period, Price(source, _sizes(period))) for period in usable]

    def price_at(self, at: datetime) -> Price | None:
        for period, price in self._prices:
            if period.valid_from <= at and (period.valid_to is None or at <= period.valid_to):
                return price
        return None


def _sizes(period: Period) -> tuple[Rates, ...]:
    tiers = sorted(period.prompt_size_tiers or (), key=lambda tier: tier.min_prompt_tokens)
    base = _rates(period, 0)
    return base, *(_rates(tier, tier.min_prompt_tokens).completed_from(base) for tier in tiers)


def _rates(tariff: Tariff, start: int) -> Rates:
    return Rates(tariff.input, tariff.output, tariff.cache_read, tariff.cache_write, tariff.cache_write_one_hour, start)
