"""The state and the effective score of a unit. Both are computed, never stored."""

from collections.abc import Iterable
from typing import NamedTuple

from quality_studio.formats.evidence import CAPS, verdict_of, worst
from quality_studio.formats.grades import Band, band_of, effective_score
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.formats.review import policy_of
from quality_studio.formats.words import STATES, Kind, Level, State
from quality_studio.guidelines.guideline import Guideline
from quality_studio.state.decisions import Triage
from quality_studio.state.summaries import BrokenSidecar, ReviewIndex, ReviewSummary
from quality_studio.system.text import percent, printable
from quality_studio.units.hierarchy import Hierarchy


class UnitStatus(Record, frozen=True, gc=False):
    level: Level
    path: str
    symbol: str | None
    kind: Kind
    state: State
    score: int | None = None  # after triage
    band: Band | None = None
    recorded_score: int | None = None  # as the sidecar has it
    findings: int = 0  # those that count
    reason: str | None = None  # for its state and its score; of a fresh aggregate, how much the reviewer saw

    @property
    def unit(self) -> Unit:
        return Unit(self.level, self.path, self.symbol)


class Coverage(Record, frozen=True):
    """How many units are in each state. The mean is over the fresh ones alone."""

    units: int
    states: dict[State, int]
    mean_of_fresh: float | None
    findings: int  # in fresh statements


class CoverageCounter:
    """The sums behind a `Coverage`."""

    def __init__(self) -> None:
        self._states = dict.fromkeys(STATES, 0)
        self._scores = self._findings = 0

    def add(self, status: UnitStatus, times: int = 1) -> None:
        """-1 times takes a status out again."""
        self._states[status.state] += times
        if status.state == "fresh":
            self._scores += times * (status.score or 0)
            self._findings += times * status.findings

    def coverage(self) -> Coverage:
        fresh = self._states["fresh"]
        mean = round(self._scores / fresh, 1) if fresh else None
        return Coverage(sum(self._states.values()), dict(self._states), mean, self._findings)


def coverage_of(statuses: Iterable[UnitStatus]) -> Coverage:
    tally = CoverageCounter()
    for status in statuses:
        tally.add(status)
    return tally.coverage()


class Scored(NamedTuple):
    score: int  # after triage, and under the sensors' cap
    findings: int  # those that count
    cap: str | None


class TreeState:
    """Lays statements, guidelines and triage over the units of a working tree or of a commit."""

    def __init__(self, hierarchy: Hierarchy, index: ReviewIndex, guidelines: list[Guideline], triage: Triage) -> None:
        self.hierarchy = hierarchy
        self.index = index
        self.guidelines = guidelines
        self.triage = triage
        self._policies: dict[tuple[str, ...], str] = {}

    def guidelines_for(self, unit: Unit, kind: Kind) -> list[Guideline]:
        if not self.guidelines:
            return []
        files = self.hierarchy.files_of(unit)
        return [guideline for guideline in self.guidelines if not guideline.why_not(kind, unit.level, files)]

    def status(self, unit: Unit, kind: Kind) -> UnitStatus:
        if unit.level == "file" and not (source := self.hierarchy.files[unit.path]).content_hash:
            return UnitStatus("file", printable(unit.path), None, kind, "unsupported", reason=source.reason)
        found = self.index.find(unit, kind)
        if found is None:
            return UnitStatus(unit.level, unit.path, unit.symbol, kind, "missing")
        summary = found[1]
        if isinstance(summary, BrokenSidecar):
            return UnitStatus(unit.level, unit.path, unit.symbol, kind, "invalid", reason=summary.reason)
        state, reason = self._state(unit, summary)
        score, findings, cap = self.score(summary) if summary.findings or summary.sensed else (summary.score, 0, None)
        reason = f"{reason}; {cap}" if reason and cap else reason or cap
        return UnitStatus(
            unit.level, unit.path, unit.symbol, kind, state, score, band_of(score), summary.score, findings, reason
        )

    def holds(self, unit: Unit, summary: ReviewSummary) -> bool:
        # Nearly every statement covers just its own file, and that is much quicker to see.
        own = unit.level == "file" and [(unit.path, "file", self.hierarchy.listed[unit.path].content_hash)]
        return summary.covered == own or self.hierarchy.holds(unit, summary.inputs)

    def _state(self, unit: Unit, summary: ReviewSummary) -> tuple[State, str | None]:
        if not self.holds(unit, summary):
            return "stale", None
        policy = self._policy(unit, summary.kind) if self.guidelines else ""
        if policy == summary.policy:
            seen = summary.share_seen
            return "fresh", None if seen is None else f"the reviewer saw {percent(seen)} of the source"
        changed = sorted({entry.partition("=")[0] for entry in set(policy.split()) ^ set(summary.policy.split())})
        return "policyDrift", f"guidelines changed: {', '.join(changed)}"

    def _policy(self, unit: Unit, kind: Kind) -> str:
        guidelines = self.guidelines_for(unit, kind)
        key = tuple([guideline.content_hash + guideline.id for guideline in guidelines])
        if key not in self._policies:
            self._policies[key] = policy_of([guideline.standard for guideline in guidelines])
        return self._policies[key]

    def score(self, summary: ReviewSummary) -> Scored:
        weighed, counted = [], 0
        for fingerprint, severity, refuted, anchored in summary.findings:
            excluded = refuted or self.triage.dismisses(fingerprint, severity)
            weighed.append((severity, excluded))
            counted += anchored and not excluded
        if not summary.sensed:
            return Scored(effective_score(summary.score, weighed), counted, None)
        # Triage never lifts the stored cap, but a waiver that has lapsed brings its cap back.
        still_open = [found[1] for found in summary.sensed.findings if not self.triage.dismisses(*found)]
        verdict = worst([summary.sensed.verdict, verdict_of(still_open)])
        own = effective_score(summary.sensed.agent_score, weighed)
        cause = summary.sensed.cause if verdict == summary.sensed.verdict else f"{verdict}, as a waiver has lapsed"
        cap = f"capped at {CAPS[verdict]} by the verdict {cause}; the agent's score is {own}"
        return Scored(min(own, CAPS[verdict]), counted + len(still_open), None if verdict == "pass" else cap)
