"""A run: its scope, routes, cap, state and totals."""

from typing import Literal

from msgspec import UNSET, UnsetType

from quality_studio.formats.out_of_scope import OutOfScopeSummary
from quality_studio.formats.record import Record, SparseRecord
from quality_studio.formats.usage import Usage
from quality_studio.formats.words import AgentName, Kind, Level, Tier

SCHEMA = "quality-studio/run-snapshot"
VERSION = 2

RunState = Literal["running", "paused", "interrupted", "done", "failed", "cancelled", "capped"]


class RunScope(Record, frozen=True):
    paths: list[str]  # none means the whole repository
    levels: list[Level]
    since: str | None = None


class RunRoute(Record, frozen=True):
    agent: AgentName
    model: str
    thinking: str | None
    tier: Tier | None
    reason: str
    levels: list[Level]
    operations: int


class RunOptions(SparseRecord, frozen=True):
    """What was asked of a run that bears on its cost, apart from its scope and its cap."""

    agent: AgentName | None = None
    model: str | None = None  # None leaves the choice to the routes
    thinking: str | None = None
    flex: bool = False
    force: bool = False
    upgrade: bool = False
    full: bool = False
    verify: bool = False


class Cap(Record, frozen=True):
    max_tokens: int | None = None
    max_cost: float | None = None


class Expected(Record, frozen=True):
    """What a run should take. It is an estimate."""

    operations: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    seconds: float | None
    samples: int  # the earlier calls that output size and duration were learned from


class Counts(Record, frozen=True):
    reviewed: int = 0
    skipped_fresh: int = 0
    failed: int = 0
    not_started: int = 0
    running: int = 0
    unsupported: int = 0
    carried: int = 0  # those of `skipped_fresh` that were carried over a rename, a change of layout or a merge


class Unlisted(SparseRecord, frozen=True):
    """The units of one level that a run did not work on and only counts. `Counts` includes them."""

    level: Level
    fresh: int = 0
    not_started: int = 0
    unsupported: int = 0


class CallWait(Record, frozen=True, kw_only=True):
    """A call has failed, and is tried again."""

    cause: Literal["rateLimit", "server", "unreachable"]
    message: str  # the provider's
    until: str  # when the next attempt may start
    is_asked_for: bool  # the provider named the time, so no other call starts before it either
    attempt: int  # the number of the next one
    most_attempts: int


class RunActivity(Record, frozen=True, kw_only=True):
    """What a running run is doing at this moment."""

    calls_in_flight: int
    oldest_call_at: str | None
    wait: CallWait | None  # the one that ends last


class Run(Record, frozen=True, kw_only=True):
    schema: str = SCHEMA
    schema_version: int = VERSION
    run_id: str
    state: RunState
    reason: str | None = None  # why it stopped short
    activity: RunActivity | UnsetType = UNSET  # only while it is running
    created_at: str
    finished_at: str | None = None
    commit: str | None = None
    kind: Kind
    scope: RunScope
    out_of_scope: OutOfScopeSummary | None = None  # below its paths, when it began
    options: RunOptions | None = None  # earlier releases did not record them
    routes: list[RunRoute]
    cap: Cap
    cap_reached: Cap | None = None  # of a capped run: those of its limits that left no room
    estimate: Expected
    counts: Counts = Counts()
    unlisted: list[Unlisted] = []
    operations: int = 0
    usage: Usage = Usage(0, 0)
    cost: float | None = 0.0
    # Usage and cost are sums of what is known. Calls that did not say are counted here, never added as 0.
    operations_without_usage: int = 0
    operations_without_price: int = 0

    @property
    def unlisted_fresh(self) -> int:
        return sum(units.fresh for units in self.unlisted)

    @property
    def had_nothing_to_do(self) -> bool:
        """Whether it is done, and every unit was fresh from the start or is unsupported."""
        if self.state != "done" or self.operations or self.counts.reviewed:
            return False
        return self.counts.skipped_fresh == self.unlisted_fresh
