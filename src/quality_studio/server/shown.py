"""The records that hold findings, as the HTTP API sends them: with all that a page would otherwise have to work out.

Each class adds to the record that the command line prints. Where one narrows a list to the shown form of its items,
mypy objects, since it does not know that nothing writes to these lists.
"""

from collections.abc import Iterable

from msgspec.structs import asdict, replace

from quality_studio.changes.gate import GateFailure, GateOptions, failures_of
from quality_studio.changes.verdict import causes
from quality_studio.findings.labels import STALE, Label, labels_of
from quality_studio.findings.listed import ListedFinding, place_of, short_id
from quality_studio.formats.change import ChangedFinding, ChangeReview, Delta, FindingsDelta
from quality_studio.runs.comparison import Comparison
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.state.sensors import SensorReport


class ShownFinding(ListedFinding, frozen=True, kw_only=True):
    counts: bool
    short_id: str
    place: str
    labels: list[Label]


class ShownOutcome(UnitOutcome, frozen=True, kw_only=True):
    findings: list[ShownFinding] = []  # type: ignore[assignment]
    resolved: list[ShownFinding] = []  # type: ignore[assignment]
    finding_count: int  # of the findings that count
    new_count: int  # of those, the ones that the run brought


class ShownComparison(Comparison, frozen=True):
    new: list[ShownFinding]  # type: ignore[assignment]
    resolved: list[ShownFinding]  # type: ignore[assignment]


class ShownSensorReport(SensorReport, frozen=True):
    findings: list[ShownFinding]  # type: ignore[assignment]


class ShownChangedFinding(ChangedFinding, frozen=True, kw_only=True):
    short_id: str
    place: str


class ShownFindingsDelta(FindingsDelta, frozen=True):
    new: list[ShownChangedFinding]  # type: ignore[assignment]
    resolved: list[ShownChangedFinding]  # type: ignore[assignment]
    persisting: list[ShownChangedFinding]  # type: ignore[assignment]


class ShownDelta(Delta, frozen=True, kw_only=True):
    findings: ShownFindingsDelta


class ShownChangeReview(ChangeReview, frozen=True, kw_only=True):
    delta: ShownDelta
    failures: list[GateFailure]  # as `quality diff --fail-on-regression` would name them


def shown_findings(findings: Iterable[ListedFinding]) -> list[ShownFinding]:
    return [_shown_finding(finding) for finding in findings]


def _shown_finding(finding: ListedFinding) -> ShownFinding:
    return ShownFinding(
        **asdict(finding),
        counts=finding.counts,
        short_id=finding.short_id,
        place=finding.place,
        labels=labels_of(finding),
    )


def marked_stale(finding: ShownFinding) -> ShownFinding:
    """Marks a finding whose line is one of an earlier text, and so is no place in today's."""
    return replace(finding, place=finding.path, labels=[STALE, *finding.labels])


def shown_outcome(outcome: UnitOutcome) -> ShownOutcome:
    fields = asdict(outcome)
    fields.update(findings=shown_findings(outcome.findings), resolved=shown_findings(outcome.resolved))
    return ShownOutcome(**fields, finding_count=len(outcome.counting_findings), new_count=len(outcome.new_findings))


def shown_comparison(comparison: Comparison) -> ShownComparison:
    fields = asdict(comparison)
    fields.update(new=shown_findings(comparison.new), resolved=shown_findings(comparison.resolved))
    return ShownComparison(**fields)


def shown_sensor_report(report: SensorReport) -> ShownSensorReport:
    fields = asdict(report)
    fields.update(findings=shown_findings(report.findings))
    return ShownSensorReport(**fields)


def shown_change_review(review: ChangeReview) -> ShownChangeReview:
    findings = review.delta.findings
    delta = asdict(review.delta)
    delta["findings"] = ShownFindingsDelta(
        new=_shown_changed_findings(findings.new),
        resolved=_shown_changed_findings(findings.resolved),
        persisting=_shown_changed_findings(findings.persisting),
    )
    fields = asdict(review)
    fields.update(delta=ShownDelta(**delta))
    # A stored review may lack its causes, so they are read from the delta.
    failures = failures_of(replace(review, causes=causes(review.delta)), GateOptions(regressions=True))
    return ShownChangeReview(**fields, failures=failures)


def _shown_changed_findings(findings: list[ChangedFinding]) -> list[ShownChangedFinding]:
    shown = []
    for finding in findings:
        place = place_of(finding.path, finding.line, finding.cell)
        shown.append(ShownChangedFinding(**asdict(finding), short_id=short_id(finding.fingerprint), place=place))
    return shown
