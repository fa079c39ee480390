"""What a call will take, learned from this repository's ledger and from the run itself."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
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
# With no history: thinking and the frame of an answer, and each unit's share of it.
_OUTPUT_PER_CALL = 700
_OUTPUT_PER_UNIT = 250
_VERIFICATIONS_PER_UNIT = 0.2


class Size(NamedTuple):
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


@dataclass(frozen=True)
class _Fit:
    input_ratio: float = 1.0
    input_spread: float = 0.0
    cache_write_share: float = 0.0
    one_hour_share: float = 0.0
    per_call: float = _OUTPUT_PER_CALL
    per_unit: float = _OUTPUT_PER_UNIT
    output_spread: float = 0.0
    only_size: float | None = None  # if all samples had this many units, how output grows with units is unknown
    seconds: float | None = None


class Forecast:
    def __init__(self, catalog: Catalog, history: Iterable[LedgerLine]) -> None:
        self.catalog = catalog
        self._samples: dict[Sort, deque[LedgerLine]] = {}
        self._fits: dict[Sort, _Fit] = {}
        self._verified_runs: dict[str | None, list[int]] = {}
        for line in history:
            self.learn(line)

    @staticmethod
    def sort_of(route: Route, size: Size) -> Sort:
        return shown_model(route.model), route.thinking, size.level, size.purpose

    def learn(self, line: LedgerLine) -> None:
        if line.outcome != "answered" or not line.tokens.total:
            return
        sort = (line.requested_model or line.model, line.thinking, line.level, line.purpose)
        self._samples.setdefault(sort, deque(maxlen=_REMEMBERED)).append(line)
        self._fits.pop(sort, None)
        self._verified_runs.setdefault(line.review_run_id, [0, 0])[line.purpose == "verify"] += len(line.units)

    def samples(self, sort: Sort) -> int:
        return len(self._samples.get(sort, ()))

    def verifications_per_unit(self) -> float:
        runs = [counts for counts in self._verified_runs.values() if all(counts)]
        return min(1, sum(run[1] for run in runs) / sum(run[0] for run in runs)) if runs else _VERIFICATIONS_PER_UNIT

    def _fit(self, sort: Sort) -> _Fit:
        if sort not in self._fits:
            self._fits[sort] = _fit(list(self._samples[sort])) if sort in self._samples else _Fit()
        return self._fits[sort]

    def usage(self, route: Route, size: Size, *, careful: bool = False) -> Usage:
        """The expected usage; or, if `careful`, enough for most calls of this size. No cache hit is assumed."""
        fit = self._fit(self.sort_of(route, size))
        output = fit.per_call + fit.per_unit * size.units + careful * fit.output_spread
        if fit.only_size:
            growth = size.units / fit.only_size
            output *= max(1, growth) if careful else (1 + growth) / 2
        tokens = round(size.input_tokens * (fit.input_ratio + careful * fit.input_spread))
        return Usage(tokens, round(output), 0, int(tokens * fit.cache_write_share), int(tokens * fit.one_hour_share))

    def seconds(self, route: Route, size: Size) -> float | None:
        return self._fit(self.sort_of(route, size)).seconds

    def cost(self, route: Route, usage: Usage) -> float | None:
        cost = price_of(self.catalog, route.model, usage, datetime.now(UTC))
        return 0.0 if route.agent == "local" else cost.usd if cost else None

    def reservation(self, route: Route, size: Size) -> Amount:
        usage = self.usage(route, size, careful=True)
        return Amount(usage.total or 0, self.cost(route, usage) or 0.0)


def _fit(lines: list[LedgerLine]) -> _Fit:
    units = [max(1, len(line.units)) for line in lines]
    outputs = [line.tokens.output_tokens or 0 for line in lines]
    per_unit, per_call = linear_regression(units, outputs) if len(set(units)) > 1 else (0.0, fmean(outputs))
    if per_unit < 0:
        per_unit, per_call = 0.0, fmean(outputs)
    elif per_call < 0:
        per_unit, per_call = sum(outputs) / sum(units), 0.0
    pairs = [(line.tokens.input_tokens or 0, size) for line in lines if (size := line.estimated_input_tokens)]
    # The ledger is a file of the repository, so it must not be able to talk a reservation down to nothing.
    ratio = max(0.6, sum(pair[0] for pair in pairs) / max(1, sum(pair[1] for pair in pairs))) if pairs else 1.0
    total_input = max(1, sum(line.tokens.input_tokens or 0 for line in lines))
    return _Fit(
        ratio,
        _spread(billed / size - ratio for billed, size in pairs),
        min(1, max(0, sum(line.tokens.cache_write_tokens or 0 for line in lines) / total_input)),
        min(1, max(0, sum(line.tokens.cache_write_one_hour_tokens or 0 for line in lines) / total_input)),
        max(0, per_call),
        max(0, per_unit),
        _spread(output - per_call - per_unit * count for output, count in zip(outputs, units, strict=True)),
        units[0] if len(set(units)) == 1 else None,
        fmean(line.tokens.duration_ms for line in lines) / 1000,
    )


def _spread(errors: Iterable[float]) -> float:
    """The root mean square."""
    return float(fmean([error * error for error in errors] or [0]) ** 0.5)
