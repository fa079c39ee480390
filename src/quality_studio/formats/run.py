"""A run, and the snapshot that it leaves."""

from typing import Literal

from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record, SparseRecord
from quality_studio.formats.usage import Usage
from quality_studio.formats.words import LEVELS, SEVERITIES, AgentName, Kind, Level, Severity, Tier, TriageState

SCHEMA = "quality-studio/run-snapshot"
VERSION = 1
UNREADABLE = "the answer could not be read, twice"  # the reason of a failed unit

RunState = Literal["running", "paused", "interrupted", "done", "failed", "cancelled", "capped"]
OutcomeName = Literal["notStarted", "running", "reviewed", "skippedFresh", "carried", "failed", "unsupported"]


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
    carried: int = 0  # those of `skipped_fresh` that were carried over a rename


class ListedFinding(SparseRecord, frozen=True, kw_only=True):
    """A finding with all that a reader needs, and no reference to another document."""

    fingerprint: str
    path: str
    line: int | None  # in the text of the moment; None without an anchor
    end_line: int | None = None
    severity: Severity
    title: str
    state: TriageState
    kind: Kind
    level: Level
    symbol: str | None = None
    aspect: str
    rule_id: str
    quote: str | None = None
    description: str
    recommendation: str
    from_earlier_version: bool = False  # its statement is stale
    unverified: bool = False  # its quote was nowhere in the unit
    code_gone: bool = False
    verdict: Literal["upheld", "refuted"] | None = None
    verdict_reason: str | None = None
    triage_note: str | None = None
    sensor: str | None = None  # the tool that reported it, if no agent did

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def counts(self) -> bool:
        """Whether it stands against the code, for lists and gates."""
        return self.state in ("open", "accepted") and not (
            self.unverified or self.code_gone or self.verdict == "refuted"
        )


def worst_first(item: ListedFinding) -> tuple[int, str, int, int]:
    return SEVERITIES.index(item.severity), item.path, item.line or 0, LEVELS.index(item.level)


class UnitOutcome(SparseRecord, frozen=True):
    level: Level
    path: str
    outcome: OutcomeName
    symbol: str | None = None
    reason: str | None = None
    score: int | None = None  # after triage
    recorded_score: int | None = None  # as the sidecar has it; absent where no finding could make it differ
    share_seen: float | None = None  # of an aggregate's source
    unavailable: dict[str, str] = {}  # the sensors that could not check it, each with its reason
    findings: list[ListedFinding] = []
    new: list[str] = []  # the fingerprints that this run brought
    resolved: list[ListedFinding] = []
    renamed_from: str | None = None

    @property
    def unit(self) -> Unit:
        return Unit(self.level, self.path, self.symbol)


class Run(Record, frozen=True, kw_only=True):
    schema: str = SCHEMA
    schema_version: int = VERSION
    run_id: str
    state: RunState
    reason: str | None = None  # why it stopped short
    created_at: str
    finished_at: str | None = None
    commit: str | None = None
    kind: Kind
    scope: RunScope
    routes: list[RunRoute]
    cap: Cap
    estimate: Expected
    counts: Counts = Counts()
    operations: int = 0
    usage: Usage = Usage(0, 0)
    cost: float | None = 0.0
    # Usage and cost are sums of what is known. Calls that did not say are counted here, never added as 0.
    operations_without_usage: int = 0
    operations_without_price: int = 0


class Snapshot(Run, frozen=True, kw_only=True):
    units: list[UnitOutcome]

    @property
    def run(self) -> Run:
        return Run(**{name: getattr(self, name) for name in Run.__struct_fields__})
