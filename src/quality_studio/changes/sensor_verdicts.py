"""The units whose sensor verdict a change made worse."""

from quality_studio.changes.commit_pair import CommitPair, CommittedReview
from quality_studio.changes.earlier_findings import EarlierFindings
from quality_studio.changes.units import storable_line
from quality_studio.formats.change import WorseVerdict
from quality_studio.formats.evidence import CAPS, Verdict, verdict_of
from quality_studio.formats.words import SEVERITIES, at_least
from quality_studio.state.summaries import FindingSummary
from quality_studio.system.text import printable


def worse_verdicts(change: CommitPair, earlier_findings: EarlierFindings) -> list[WorseVerdict]:
    """Compares verdicts by their cap, after triage. A unit with no earlier review has none that could get worse."""
    worse = []
    for unit, kind, old, new in change.pairs:
        if old is None or new is None or new.summary.sensors is None:
            continue
        before = _verdict_with(old, _open_findings(old))
        added = _added_findings(new, earlier_findings)
        after = _verdict_with(new, added)
        if CAPS[after] >= CAPS[before]:
            continue
        fingerprint = None
        if added and after != "unavailable":
            fingerprint = min(added, key=lambda finding: SEVERITIES.index(finding.severity)).fingerprint
        verdict = WorseVerdict(
            level=unit.level,
            unit_path=printable(unit.path),
            symbol=unit.symbol,
            kind=kind,
            before=before,
            after=after,
            fingerprint=fingerprint,
            reason=storable_line(_reason(new)),
        )
        worse.append(verdict)
    return sorted(worse, key=lambda verdict: CAPS[verdict.after])


def _open_findings(review: CommittedReview) -> list[FindingSummary]:
    sensors = review.summary.sensors
    if sensors is None:
        return []
    triage = review.side.triage
    return [finding for finding in sensors.findings if not triage.dismisses(finding.fingerprint, finding.severity)]


def _added_findings(review: CommittedReview, earlier_findings: EarlierFindings) -> list[FindingSummary]:
    """Returns the open sensor findings that are new or more severe. One that was only reopened or moved is neither."""
    added = []
    for finding in _open_findings(review):
        copies = earlier_findings.copies(review.summary.kind, finding.fingerprint)
        if not any(at_least(copy.severity, finding.severity) for copy in copies):
            added.append(finding)
    return added


def _verdict_with(review: CommittedReview, findings: list[FindingSummary]) -> Verdict:
    """Returns the verdict that a review has if only these of its sensors' findings count."""
    sensors = review.summary.sensors
    if sensors is None:
        return "pass"
    if sensors.verdict == "unavailable" or not sensors.findings:  # another tool may store a verdict alone
        return sensors.verdict
    return verdict_of(finding.severity for finding in findings)


def _reason(review: CommittedReview) -> str:
    sensors = review.summary.sensors
    assert sensors
    if sensors.verdict == "unavailable" and review.summary.unavailable:
        return "; ".join(f"{sensor}: {reason}" for sensor, reason in review.summary.unavailable.items())
    return sensors.cause
