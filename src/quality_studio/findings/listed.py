"""A finding as every reader gets it: in a list, a report, a snapshot or an API."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Literal

from msgspec.structs import replace

from quality_studio.findings.counting import WhyNotCounted, is_excluded, why_not_counted
from quality_studio.formats.finding import ON_OR_BEFORE, CellPlace, Finding, Mark
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import SparseRecord
from quality_studio.formats.review import Review
from quality_studio.formats.words import LEVELS, SEVERITIES, Kind, Level, Severity, TriageState
from quality_studio.source.quotations import without_source
from quality_studio.source.secrets import mask

_PROSE_FIELDS = ("title", "quote", "description", "recommendation", "verdict_reason", "triage_note")


class ListedFinding(SparseRecord, frozen=True, kw_only=True):
    """A finding with all that a reader needs, and no reference to another document."""

    fingerprint: str
    path: str
    line: int | None  # in the text of the moment; None without an anchor
    end_line: int | None = None
    cell: CellPlace | None = None  # in a notebook, whose `line` counts the lines of its code cells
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
    from_earlier_version: bool = False  # its review is stale
    unverified: bool = False  # it is unanchored: its quote was nowhere in the unit
    to_recheck: bool = False  # its line was edited, so `line` is the nearest one and `quote` the earlier code
    rests_on: list[str] = []  # the other files whose code it rests on
    other_file_changed: bool = False  # it is to be rechecked for that reason, and its own line is as it was
    code_gone: bool = False  # the definition or file that held it was deleted
    was_there_before: bool = False  # so said a reviewer who was shown a change
    claim: str | None = None  # see `Mark.claim`
    first_seen: str | None = None  # a UTC day
    may_be_older: bool = False  # its first report was not dated, and `first_seen` is the earliest day known
    verdict: Literal["upheld", "refuted"] | None = None  # of its verification
    verdict_reason: str | None = None
    reviewer_severity: Severity | None = None  # if its verification lowered `severity`
    triage_note: str | None = None
    until: date | None = None  # the last day on which its `state` holds
    sensor: str | None = None  # the tool that reported it, if no agent did

    @property
    def short_id(self) -> str:
        return short_id(self.fingerprint)

    @property
    def place(self) -> str:
        return place_of(self.path, self.line, self.cell)

    @property
    def own_rule(self) -> str | None:
        """The guideline or the sensor's rule that it breaks; None for what any review looks for."""
        if self.rule_id.startswith("built-in:"):
            return None
        return self.rule_id

    @property
    def is_excluded(self) -> bool:
        return is_excluded(self.state, refuted=self.verdict == "refuted")

    @property
    def why_not_counted(self) -> WhyNotCounted | None:
        return why_not_counted(self.state, refuted=self.verdict == "refuted", code_gone=self.code_gone)

    @property
    def counts(self) -> bool:
        return self.why_not_counted is None


def short_id(fingerprint: str) -> str:
    """Returns the id that people see and type."""
    return fingerprint.removeprefix("sha256:")[:12]


def place_of(path: str, line: int | None, cell: CellPlace | None = None) -> str:
    if cell:
        return f"{path}:cell {cell.number}:{cell.line}"
    if line:
        return f"{path}:{line}"
    return path


def fingerprint_start(typed: str) -> str:
    """Returns the start of the fingerprint that a person means by a short id, a sidecar's id or a fingerprint."""
    return "sha256:" + typed.strip().lower().removeprefix("sha256:").removeprefix("finding-")


def list_finding(finding: Finding, mark: Mark, unit: Unit, kind: Kind) -> ListedFinding:
    """Returns a stored finding as an open one. `Triage.apply` adds the decision on it."""
    line = end_line = sensor = None
    if finding.range:
        line = finding.range.start.line
        end_line = finding.range.end.line
    if finding.source:
        sensor = finding.source.sensor_id
    first_seen = mark.first_seen or ""
    listed = ListedFinding(
        fingerprint=finding.fingerprint,
        path=finding.locations[0].path if finding.locations else unit.path,
        line=line,
        end_line=end_line,
        severity=finding.severity,
        title=finding.title,
        state="open",
        kind=kind,
        level=unit.level,
        symbol=unit.symbol,
        aspect=finding.aspect,
        rule_id=finding.rule_id,
        quote=finding.evidence,
        description=finding.description,
        recommendation=finding.recommendation,
        unverified=mark.unverified,
        to_recheck=mark.to_recheck,
        rests_on=sorted({dependency.path for dependency in mark.rests_on}),
        was_there_before=mark.was_there_before,
        claim=mark.claim,
        first_seen=first_seen.removeprefix(ON_OR_BEFORE)[:10] or None,
        may_be_older=first_seen.startswith(ON_OR_BEFORE),
        verdict=mark.verdict,
        verdict_reason=mark.verdict_reason,
        reviewer_severity=mark.reviewer_severity,
        sensor=sensor,
    )
    return masked(listed, mask)  # a sidecar may come from another tool, which may have masked nothing


def list_as_recorded(review: Review) -> list[ListedFinding]:
    """Returns the findings of a review at the lines of the reviewed text."""
    return [list_finding(finding, review.mark(finding), review.subject, review.kind) for finding in review.all_findings]


def list_moved(review: Review) -> list[ListedFinding]:
    """Returns the findings that wait in a review for that of the file that their code moved to."""
    return [list_finding(finding, review.mark(finding), review.subject, review.kind) for finding in review.moved]


def masked(finding: ListedFinding, mask: Callable[[str], str]) -> ListedFinding:
    texts = {}
    for name in _PROSE_FIELDS:
        if text := getattr(finding, name):
            texts[name] = mask(text)
    return replace(finding, **texts)


def without_quote(finding: ListedFinding) -> ListedFinding:
    """Returns the finding as it may be stored outside a sidecar: with no source text, in its quote or its prose."""
    texts: dict[str, str | None] = {}
    topic = f"{finding.title} {finding.description}"
    for name in _PROSE_FIELDS:
        if text := getattr(finding, name):
            texts[name] = without_source(text, finding.quote, topic)
    texts["quote"] = None
    return replace(finding, **texts)


def worst_first(finding: ListedFinding) -> tuple[int, str, int, int]:
    return SEVERITIES.index(finding.severity), finding.path, finding.line or 0, LEVELS.index(finding.level)


def distinct(findings: Iterable[ListedFinding]) -> list[ListedFinding]:
    """Returns each finding once, worst first. A function and its file may both have reported it."""
    best_copies = {}
    ranked = sorted(findings, key=_best_copy_first)
    for finding in reversed(ranked):
        best_copies[finding.fingerprint, finding.aspect, finding.claim] = finding
    return sorted(best_copies.values(), key=worst_first)


def _best_copy_first(finding: ListedFinding) -> tuple[bool, bool, bool, int]:
    is_unplaced = finding.line is None or finding.to_recheck
    return not finding.counts, finding.from_earlier_version, is_unplaced, SEVERITIES.index(finding.severity)
