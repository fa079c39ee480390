"""The record that every format renders."""

from typing import Literal

from quality_studio.findings.listed import ListedFinding, worst_first
from quality_studio.formats.grades import Band
from quality_studio.formats.layout import Unit
from quality_studio.formats.out_of_scope import OutOfScopeSummary
from quality_studio.formats.record import Record
from quality_studio.formats.run import Run
from quality_studio.formats.words import Kind, Level, Severity, State
from quality_studio.reports.overview import MissingBaseline, ModelUse, Ownership, SeverityAges, SinceBaseline, Spend
from quality_studio.reports.trend import Trend

SCHEMA = "quality-studio/report"
VERSION = 1

ReportState = State | Literal["failed", "notStarted"]  # a run knows only what became of the units that it took on


class Selection(Record, frozen=True):
    """What is asked for. With no kind or level, those that have been reviewed."""

    paths: list[str] = []
    kind: Kind | None = None
    level: Level | None = None


class ReportedUnit(Record, frozen=True, gc=False):
    level: Level
    path: str
    symbol: str | None
    kind: Kind
    state: ReportState
    score: int | None = None  # as shown
    recorded_score: int | None = None
    findings: int = 0
    reason: str | None = None  # for its state
    cap: str | None = None  # the sensor verdict that limits its score
    share_seen: float | None = None
    unavailable: dict[str, str] = {}
    cap_cause: str | None = None  # `cap` without the agent's score, so that units can be grouped by it
    score_cause: str | None = None  # why `score` is not `recorded_score`; a run's report has none

    @property
    def unit(self) -> Unit:
        return Unit(self.level, self.path, self.symbol)


class Tally(Record, frozen=True):
    """The means and the bands are of the fresh reviews alone."""

    units: int
    states: dict[ReportState, int]
    mean_of_fresh: float | None
    mean_before_triage: float | None  # of the scores in the sidecars
    bands: dict[Band, int]

    @property
    def fresh(self) -> int:
        return self.states["fresh"]


class Folder(Tally, frozen=True):
    path: str
    findings: int
    open_critical: int = 0
    open_high: int = 0


class Section(Tally, frozen=True):
    kind: Kind
    level: Level
    capped: int  # the fresh reviews that a sensor verdict limits
    share_seen: float | None  # of aggregates: the mean share of their source that the reviewer saw
    folders: list[Folder]  # of files, most findings first
    open_critical: int = 0  # of its kind, at any level of the report
    open_high: int = 0


class UnavailableSensor(Record, frozen=True):
    kind: Kind
    sensor: str
    reason: str  # the most frequent one
    units: int
    next_step: str = ""


class Excerpt(Record, frozen=True):
    first_line: int | None
    lines: list[str]


class Gate(Record, frozen=True):
    name: Literal["fail-under", "fail-on"]
    kind: Kind
    passed: bool
    reason: str


class Report(Record, frozen=True, kw_only=True):
    schema: str = SCHEMA
    schema_version: int = VERSION
    repository: str | None = None  # the name of its folder; a run's report is the same in every clone
    commit: str | None
    reviewed_at: str | None  # the newest review, or the end of the run
    run: Run | None = None
    selection: Selection
    gates: list[Gate] = []
    as_of: str | None = None  # the UTC day to which ages are counted: today, or the end of the run
    ages: list[SeverityAges] = []
    since_baseline: list[SinceBaseline] = []  # a run's report has no baseline and no owners, which can change
    missing_baselines: list[MissingBaseline] = []
    ownership: Ownership | None = None
    models: list[ModelUse] = []  # that wrote the reported reviews; a run's report names its own in `run`
    spend: Spend | None = None
    sections: list[Section]
    out_of_scope: OutOfScopeSummary | None = None  # None where a run did not record it
    unavailable_sensors: list[UnavailableSensor]
    notes: list[str]
    severities: dict[Severity, int]
    findings: list[ListedFinding]  # those that count, worst first
    not_counted: dict[str, int]  # the others, by why
    new: list[str] = []  # the fingerprints that the run brought
    resolved: list[ListedFinding] = []
    excerpts: dict[str, Excerpt]  # by fingerprint, for the worst findings
    trend: Trend | None = None
    units: list[ReportedUnit]

    @property
    def kinds(self) -> list[Kind]:
        return list(dict.fromkeys(section.kind for section in self.sections))

    @property
    def is_compared(self) -> bool:
        """Whether it is known which findings are new and which are fixed."""
        return self.run is not None or bool(self.since_baseline)

    @property
    def new_fingerprints(self) -> set[str]:
        """Those of the findings that are new in the run, or since the baseline."""
        fingerprints = set(self.new)
        for change in self.since_baseline:
            fingerprints.update(change.new)
        return fingerprints

    @property
    def fixed(self) -> list[ListedFinding]:
        """The findings that have ended in the run, or since the baseline, worst first."""
        findings = list(self.resolved)
        for change in self.since_baseline:
            findings += change.fixed
        return sorted(findings, key=worst_first)

    def owners_of(self, finding: ListedFinding) -> list[str]:
        if self.ownership is None:
            return []
        return self.ownership.by_path.get(finding.path, [])

    @property
    def capped(self) -> list[ReportedUnit]:
        return [unit for unit in self.units if unit.cap]

    @property
    def without_verdict(self) -> list[ReportedUnit]:
        return [unit for unit in self.units if unit.state in ("invalid", "failed", "unsupported")]

    @property
    def passed(self) -> bool:
        return all(gate.passed for gate in self.gates)

    def sections_of(self, kind: Kind) -> list[Section]:
        return [section for section in self.sections if section.kind == kind]
