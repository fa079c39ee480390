"""The snapshot that a run leaves: the run, and what became of the units that it worked on."""

from typing import Literal

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import SparseRecord
from quality_studio.formats.run import Run
from quality_studio.formats.words import Level

OutcomeName = Literal["notStarted", "running", "reviewed", "skippedFresh", "carried", "failed", "unsupported"]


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
    reworded: list[ListedFinding] = []  # the earlier form of the findings that this run put in other words
    renamed_from: str | None = None
    cap: str | None = None  # how a sensor verdict limits its score; `reason` says that too, with the agent's score
    checked_by: list[str] | None = None  # the sensors that checked it, in a kind that sensors grade
    ended: list[str] | None = None  # the short ids that its review records as ended, if it keeps a record
    unreadable: bool = False  # it failed because the agent's answers could not be read

    @property
    def unit(self) -> Unit:
        return Unit(self.level, self.path, self.symbol)

    def order(self) -> tuple[str, str, str]:
        """The key by which a run's units are sorted."""
        return self.path, self.level, self.symbol or ""

    @property
    def counting_findings(self) -> list[ListedFinding]:
        return [finding for finding in self.findings if finding.counts]

    @property
    def new_findings(self) -> list[ListedFinding]:
        """The findings that this run brought and that count."""
        return [finding for finding in self.counting_findings if finding.fingerprint in self.new]


class Snapshot(Run, frozen=True, kw_only=True):
    units: list[UnitOutcome]

    @property
    def graded(self) -> dict[Unit, UnitOutcome]:
        return {outcome.unit: outcome for outcome in self.units if outcome.score is not None}

    @property
    def run(self) -> Run:
        return Run(**{name: getattr(self, name) for name in Run.__struct_fields__})
