"""What a call will take, learned from this repository's ledger and from the run itself."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import fmean, linear_regression
from typing import NamedTuple

from quality_studio.catalog.models import Catalog
from quality_studio.catalog.prices import price_of
from quality_studio.catalog.routing import Route
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.usage import Usage
from quality_studio.formats.words import Level

_REMEMBERED = 200
_FEW = 3
_LATEST = 8
_DOUBT = 0.25  # of the output that one sample suggests; it shrinks with each further sample
# With no history: thinking and the frame of an answer, and each unit's share of it.
_OUTPUT_PER_CALL = 700
_OUTPUT_PER_UNIT = 250
_VERIFICATIONS_PER_UNIT = 0.2


class CallSize(NamedTuple):
    """A call before it is made."""

    level: Level
    purpose: str
    input_tokens: int  # from its length alone
    units: int


class Amount(NamedTuple):
    tokens: int = 0
    usd: float = 0.0


Sort = tuple[str, str | None, Level, str]  # calls of one sort have answers of like size


def shown_model(model: str) -> str:
    """A model's name for stored documents, which hold no absolute path: a folder goes by its last part."""
    return (os.path.basename(model.rstrip("/\\")) if os.path.isabs(model) else model)[:200] or "unknown"


class _Output(NamedTuple):
    per_call: float = _OUTPUT_PER_CALL
    per_unit: float = _OUTPUT_PER_UNIT
    per_token: float = 0.0

    def of(self, units: int, input_tokens: int) -> float:
        return self.per_call + self.per_unit * units + self.per_token * input_tokens


@dataclass(frozen=True)
class _Fit:
    input_ratio: float = 1.0
    input_spread: float = 0.0
    cache_write_share: float = 0.0
    one_hour_share: float = 0.0
    output: _Output = field(default_factory=_Output)
    output_spread: float = 0.0
    # Where the samples are few or all alike, how output grows beyond them is unknown.
    only_units: int | None = None
    only_tokens: int | None = None
    seconds: float | None = None

    def usage(self, size: CallSize, careful: bool) -> Usage:
        output = self.output.of(size.units, size.input_tokens)
        growth = size.units / self.only_units if self.only_units else 1
        if careful:
            longer = size.input_tokens - (self.only_tokens or size.input_tokens)
            by_length = min(longer, output * longer / (self.only_tokens or 1))
            output += max(0, output * (growth - 1), by_length) + self.output_spread
        else:
            output *= (1 + growth) / 2
        tokens = round(size.input_tokens * (self.input_ratio + careful * self.input_spread))
        return Usage(tokens, round(output), 0, int(tokens * self.cache_write_share), int(tokens * self.one_hour_share))


class Forecast:
    def __init__(self, catalog: Catalog, history: Iterable[LedgerLine]) -> None:
        self.catalog = catalog
        self._samples: dict[Sort | None, deque[LedgerLine]] = {}  # under None: the latest of any sort
        self._fits: dict[Sort | None, _Fit] = {}
        self._verified_runs: dict[str | None, list[int]] = {}
        for line in history:
            self.learn(line)

    @staticmethod
    def sort_of(route: Route, size: CallSize) -> Sort:
        return shown_model(route.model), route.thinking, size.level, size.purpose

    def learn(self, line: LedgerLine) -> None:
        if line.outcome not in ("answered", "unreadable", "rejected") or not line.tokens.total:
            return
        sort = (line.requested_model or line.model, line.thinking, line.level, line.purpose)
        for key in (sort, None):
            self._samples.setdefault(key, deque(maxlen=_REMEMBERED)).append(line)
            self._fits.pop(key, None)
        self._verified_runs.setdefault(line.review_run_id, [0, 0])[line.purpose == "verify"] += len(line.units)

    def samples(self, sort: Sort) -> int:
        return len(self._samples.get(sort, ()))

    def verifications_per_unit(self) -> float:
        runs = [counts for counts in self._verified_runs.values() if all(counts)]
        return min(1, sum(run[1] for run in runs) / sum(run[0] for run in runs)) if runs else _VERIFICATIONS_PER_UNIT

    def _fit(self, sort: Sort | None) -> _Fit:
        if sort not in self._fits:
            self._fits[sort] = _fit(list(self._samples[sort])) if sort in self._samples else _Fit()
        return self._fits[sort]

    def usage(self, route: Route, size: CallSize, *, careful: bool = False) -> Usage:
        """The expected usage; or, if `careful`, enough for most calls of this size. No cache hit is assumed."""
        sort = self.sort_of(route, size)
        usage = self._fit(sort).usage(size, careful)
        if careful and self.samples(sort) < _FEW:  # until then, calls of other sorts may know better
            return max(usage, self._fit(None).usage(size, careful), key=lambda found: found.total or 0)
        return usage

    def seconds(self, route: Route, size: CallSize) -> float | None:
        return self._fit(self.sort_of(route, size)).seconds

    def cost(self, route: Route, usage: Usage) -> float | None:
        if route.is_free:
            return 0.0
        cost = price_of(self.catalog, route.model, usage, datetime.now(UTC))
        return cost.usd if cost else None

    def reservation(self, route: Route, size: CallSize) -> Amount:
        usage = self.usage(route, size, careful=True)
        return Amount(usage.total or 0, self.cost(route, usage) or 0.0)


def _fit(lines: list[LedgerLine]) -> _Fit:
    units = [max(1, len(line.units)) for line in lines]
    lengths = [max(1, line.estimated_input_tokens or line.tokens.input_tokens or 0) for line in lines]
    output, spread = _fit_output(units, lengths, [max(0, line.tokens.output_tokens or 0) for line in lines])
    few = len(lines) < _FEW
    pairs = [(line.tokens.input_tokens or 0, size) for line in lines if (size := line.estimated_input_tokens)]
    # The ledger is a file of the repository, so it must not be able to talk a reservation down to nothing.
    ratio = max(0.6, sum(pair[0] for pair in pairs) / max(1, sum(pair[1] for pair in pairs))) if pairs else 1.0
    total_input = max(1, sum(line.tokens.input_tokens or 0 for line in lines))
    return _Fit(
        ratio,
        _spread(billed / size - ratio for billed, size in pairs),
        min(1, max(0, sum(line.tokens.cache_write_tokens or 0 for line in lines) / total_input)),
        min(1, max(0, sum(line.tokens.cache_write_one_hour_tokens or 0 for line in lines) / total_input)),
        output,
        spread,
        max(units) if few or len(set(units)) == 1 else None,
        max(lengths) if few or max(lengths) < 1.5 * min(lengths) else None,
        fmean(line.tokens.duration_ms for line in lines) / 1000,
    )


def _fit_output(units: list[int], lengths: list[int], outputs: list[int]) -> tuple[_Output, float]:
    """Output is fixed, or grows with the units or the length of a call: whichever explains the samples best."""
    count = len(outputs)
    candidates = [_Output(fmean(outputs), 0)]
    if count >= _FEW:
        (base, per_unit), (floor, per_token) = _line(units, outputs), _line(lengths, outputs)
        candidates += [_Output(base, per_unit), _Output(floor, 0, per_token)]

    def errors(output: _Output) -> list[float]:
        return [billed - output.of(n, length) for billed, n, length in zip(outputs, units, lengths, strict=True)]

    best, missed = min(((output, errors(output)) for output in candidates), key=lambda pair: _spread(pair[1]))
    scatter = _spread(missed) * (count / max(1, count - 2)) ** 0.5  # a fit flatters few samples
    return best, max(scatter, fmean(missed[-_LATEST:]), fmean(outputs) * _DOUBT / count)


def _line(sizes: list[int], outputs: list[int]) -> tuple[float, float]:
    """Intercept and slope, neither of them negative."""
    slope, intercept = linear_regression(sizes, outputs) if len(set(sizes)) > 1 else (0.0, fmean(outputs))
    if slope < 0:
        return fmean(outputs), 0.0
    return (intercept, slope) if intercept >= 0 else (0.0, sum(outputs) / sum(sizes))


def _spread(errors: Iterable[float]) -> float:
    """The root mean square."""
    return float(fmean([error * error for error in errors] or [0]) ** 0.5)
