"""A price list, and the bill that it gives."""

from msgspec.structs import replace

from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage

_CACHE_RATES = ("cache_read", "cache_write", "cache_write_one_hour")


class Rates(Record, frozen=True):
    """US dollars per million tokens, for requests with at least `min_prompt_tokens` of input."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_one_hour: float | None = None
    min_prompt_tokens: int = 0

    def completed_from(self, other: "Rates") -> "Rates":
        """Fills in missing cache rates. Providers set them as multiples of the input rate, so they scale with it."""
        scale = self.input / other.input
        filled = {}
        for name in _CACHE_RATES:
            if getattr(self, name) is None and getattr(other, name) is not None:
                filled[name] = getattr(other, name) * scale
        return replace(self, **filled)

    def bill(self, usage: Usage) -> float:
        """Returns the cost in US dollars. Cache tokens with no rate of their own are billed as their broader class."""
        read_rate = self.input if self.cache_read is None else self.cache_read
        write_rate = self.input if self.cache_write is None else self.cache_write
        hour_rate = write_rate if self.cache_write_one_hour is None else self.cache_write_one_hour

        read_tokens = usage.cached_input_tokens or 0
        hour_tokens = usage.cache_write_one_hour_tokens or 0
        written_tokens = max(usage.cache_write_tokens or 0, hour_tokens)
        plain_tokens = max((usage.input_tokens or 0) - read_tokens - written_tokens, 0)
        output_tokens = usage.output_tokens or 0

        millionths = (
            plain_tokens * self.input
            + read_tokens * read_rate
            + (written_tokens - hour_tokens) * write_rate
            + hour_tokens * hour_rate
            + output_tokens * self.output
        )
        return millionths / 1e6


class Price(Record, frozen=True):
    source: str
    sizes: tuple[Rates, ...]  # smallest prompts first, from 0; one entry applies to the whole request

    def rates_for(self, prompt_tokens: int) -> Rates:
        for rates in reversed(self.sizes):
            if prompt_tokens >= rates.min_prompt_tokens:
                return rates
        return self.sizes[0]
