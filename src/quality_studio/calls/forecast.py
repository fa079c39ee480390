"""What a call will take, learned from this repository's ledger and from the run itself."""

import os
from collections import Counter, deque
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from quality_studio.calls.usage_fit import ENOUGH_SAMPLES, UsageFit, fit_usage
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.route_prices import FLEX, cost_on_route
from quality_studio.catalog.routing import Route
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import TRIAL_PURPOSE, LedgerLine
from quality_studio.formats.usage import Usage
from quality_studio.formats.words import Kind, Level

FOLLOW_UP = "follow-up"  # the purpose of the call that shows a reviewer what it asked for
COUNT_CHECK = "count-check"  # the purpose of the tiny call that shows whether an endpoint counts tokens at all
_REMEMBERED = 200  # calls of each sort
_VERIFICATIONS_PER_UNIT = 0.2  # with no history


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
    """Returns a model's name for stored documents, which hold no absolute path: a folder goes by its last part."""
    if os.path.isabs(model):
        model = os.path.basename(model.rstrip("/\\"))
    return model[:200] or "unknown"


class Forecast:
    def __init__(self, catalog: Catalog, history: Iterable[LedgerLine]) -> None:
        self.catalog = catalog
        self._samples: dict[Sort | None, deque[LedgerLine]] = {}  # under None: the latest of any sort
        self._fits: dict[Sort | None, UsageFit] = {}
        self._reviewed_units: Counter[str | None] = Counter()  # by run
        self._verified_units: Counter[str | None] = Counter()
        self._rejected: dict[tuple[str, Kind], set[Unit]] = {}  # by model and kind
        for line in history:
            self.learn(line)
            self._note_rejection(line)

    def _note_rejection(self, line: LedgerLine) -> None:
        if line.purpose in (FOLLOW_UP, COUNT_CHECK):
            return
        rejected = self._rejected.setdefault((line.requested_model or line.model, line.kind), set())
        if line.outcome in ("rejected", "setup", "unreadable"):
            rejected.update(line.units)
        elif rejected and line.outcome == "answered":
            rejected.difference_update(line.units)

    def rejected_units(self, route: Route, kind: Kind) -> set[Unit]:
        """Returns the units for which the last call to this model, before this run, brought nothing."""
        return self._rejected.get((shown_model(route.model), kind), set())

    @staticmethod
    def sort_of(route: Route, size: CallSize) -> Sort:
        return shown_model(route.model), route.thinking, size.level, size.purpose

    def learn(self, line: LedgerLine) -> None:
        if line.outcome not in ("answered", "unreadable", "rejected") or not line.tokens.total:
            return
        if line.purpose in (TRIAL_PURPOSE, COUNT_CHECK):  # scaled up to a review, its answer would be far too long
            return
        sort = (line.requested_model or line.model, line.thinking, line.level, line.purpose)
        for key in (sort, None):
            self._samples.setdefault(key, deque(maxlen=_REMEMBERED)).append(line)
            self._fits.pop(key, None)
        if line.purpose == "verify":
            self._verified_units[line.review_run_id] += len(line.units)
        elif line.purpose != FOLLOW_UP:
            self._reviewed_units[line.review_run_id] += len(line.units)

    def samples(self, sort: Sort) -> int:
        return len(self._samples.get(sort, ()))

    def follow_ups(self, route: Route, level: Level) -> tuple[float, CallSize] | None:
        """Returns the share of this model's latest review calls that had a follow-up, and the usual size of one."""
        model = shown_model(route.model)
        reviews = self._samples.get((model, route.thinking, level, "review"))
        follow_ups = self._samples.get((model, route.thinking, level, FOLLOW_UP), ())
        if not reviews:
            return None
        since = [line for line in follow_ups if line.timestamp >= reviews[0].timestamp]
        if not since:
            return None
        tokens = round(fmean(line.estimated_input_tokens or 0 for line in since))
        return min(1, len(since) / len(reviews)), CallSize(level=level, purpose=FOLLOW_UP, input_tokens=tokens, units=1)

    def verifications_per_unit(self) -> float:
        """Returns the share of reviewed units that needed a verification, in the runs that did both."""
        reviewed = 0
        verified = 0
        for run_id, verified_in_run in self._verified_units.items():
            if verified_in_run and self._reviewed_units[run_id]:
                reviewed += self._reviewed_units[run_id]
                verified += verified_in_run
        if not reviewed:
            return _VERIFICATIONS_PER_UNIT
        return min(1, verified / reviewed)

    def _fit(self, sort: Sort | None) -> UsageFit:
        if sort not in self._fits:
            self._fits[sort] = fit_usage(list(self._samples.get(sort, ())))
        return self._fits[sort]

    def usage(self, route: Route, size: CallSize, *, careful: bool = False) -> Usage:
        """Returns the expected usage or, if `careful`, enough for most calls of this size. No cache hit is assumed."""
        sort = self.sort_of(route, size)
        if not careful:
            return self._fit(sort).expected_usage(size.units, size.input_tokens)
        usage = self._fit(sort).careful_usage(size.units, size.input_tokens)
        if self.samples(sort) < ENOUGH_SAMPLES:  # until then, calls of other sorts may know better
            by_any_sort = self._fit(None).careful_usage(size.units, size.input_tokens)
            if (by_any_sort.total or 0) > (usage.total or 0):
                return by_any_sort
        return usage

    def seconds(self, route: Route, size: CallSize) -> float | None:
        return self._fit(self.sort_of(route, size)).seconds

    def cost(self, route: Route, usage: Usage) -> float | None:
        """Returns the price in US dollars at the service tier that the route asks for, or None where it is unknown."""
        service_tier = FLEX if route.flex else None
        cost = cost_on_route(self.catalog, route, usage, service_tier=service_tier)
        if cost is None:
            return None
        return cost.usd

    def reservation(self, route: Route, size: CallSize) -> Amount:
        """Returns what to set aside under the cap before the call starts."""
        usage = self.usage(route, size, careful=True)
        full_price = self.cost(replace(route, flex=False), usage)  # the endpoint decides at which tier it serves a call
        return Amount(usage.total or 0, full_price or 0.0)
