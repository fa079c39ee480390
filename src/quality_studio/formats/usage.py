"""Tokens and money. Unknown is always None, never 0."""

from collections.abc import Iterable, Sequence

from quality_studio.formats.record import Record


class Usage(Record, frozen=True):
    """The tokens of one call or of several.

    Input includes cache reads and writes, and output includes reasoning, whatever the agent's own convention.
    """

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_input_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_write_one_hour_tokens: int | None = None  # the part of the cache writes that is kept for an hour
    reasoning_output_tokens: int | None = None

    @property
    def total(self) -> int | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens

    def _known_counts(self) -> dict[str, int]:
        counts = {}
        for name in Usage.__struct_fields__:
            count = getattr(self, name)
            if count is not None:
                counts[name] = count
        return counts

    @staticmethod
    def sum(usages: Iterable["Usage"]) -> "Usage":
        """Adds what is known. A field that no usage knows stays unknown."""
        totals: dict[str, int] = {}
        for usage in usages:
            for name, count in usage._known_counts().items():
                totals[name] = totals.get(name, 0) + count
        return Usage(**totals)

    def shares(self, weights: Sequence[int]) -> list["Usage"]:
        """Splits the usage in proportion to positive weights. The shares add up exactly."""
        counts = self._known_counts()
        total_weight = sum(weights)
        shares = []
        start = 0
        for weight in weights:
            end = start + weight
            share = {}
            for name, count in counts.items():
                share[name] = count * end // total_weight - count * start // total_weight
            shares.append(Usage(**share))
            start = end
        return shares


class Cost(Record, frozen=True):
    """A list price in US dollars."""

    usd: float
    price_date: str  # the day whose price was applied
    price_source: str
