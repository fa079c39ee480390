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
        missing = [name for name in _CACHE_RATES if getattr(self, name) is None and getattr(other, name) is not None]
        return replace(self, **{name: getattr(other, name) * scale for name in missing})

    def bill(self, usage: Usage) -> float:
        """Cache tokens with no rate of their own are billed as the broader class that they belong to."""
        read_rate = self.input if self.cache_read is None else self.cache_read
        write_rate = self.input if self.cache_write is None else self.cache_write
        hour_rate = write_rate if self.cache_write_one_hour is None else self.cache_write_one_hour
        read = usage.cached_input_tokens or 0
        hour = usage.cache_write_one_hour_tokens or 0
        written = max(usage.cache_write_tokens or 0, hour)
        plain = max((usage.input_tokens or 0) - read - written, 0)
        prompt = plain * self.input + read * read_rate + (written - hour) * write_rate + hour * hour_rate
        return (prompt + (usage.output_tokens or 0) * self.output) / 1e6


class Price(Record, frozen=True):
    source: str
    sizes: tuple[Rates, ...]  # smallest prompts first, from 0; one entry applies to the whole request

    def rates_for(self, prompt_tokens: int) -> Rates:
        return next((rates for rates in self.sizes[::-1] if prompt_tokens >= rates.min_prompt_tokens), self.sizes[0])
