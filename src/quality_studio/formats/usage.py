"""Tokens and money. Unknown is always None, never 0."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from quality_studio.formats.record import Record


class Usage(Record, frozen=True):
    """Input includes cache reads and writes, and output includes reasoning, whatever the agent's own convention."""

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

    @property
    def _counts(self) -> list[int | None]:
        return [getattr(self, name) for name in Usage.__struct_fields__]

    @staticmethod
    def sum(usages: Iterable["Usage"]) -> "Usage":
        """Adds what is known. A field that no usage knows stays unknown."""
        columns = zip(*(usage._counts for usage in usages), strict=True)
        known = ([count for count in column if count is not None] for column in columns)
        return Usage(*(sum(counts) if counts else None for counts in known))

    def shares(self, weights: Sequence[int]) -> list["Usage"]:
        """Splits the usage in proportion to positive weights. The shares add up exactly."""
        marks = list(accumulate(weights, initial=0))
        return [
            Usage(*(None if n is None else n * end // marks[-1] - n * start // marks[-1] for n in self._counts))
            for start, end in pairwise(marks)
        ]


class Cost(Record, frozen=True):
    """A list price in US dollars."""

    usd: float
    price_date: str  # the day whose price was applied
    price_source: str
