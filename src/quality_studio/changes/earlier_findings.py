"""The findings that stood before a change, by fingerprint."""

from collections import defaultdict
from dataclasses import dataclass

from quality_studio.changes.commit_pair import CommitPair
from quality_studio.findings.counting import why_not_counted
from quality_studio.formats.change import ChangedFinding
from quality_studio.formats.words import Kind, Severity


@dataclass(frozen=True)
class EarlierFinding:
    severity: Severity
    counts: bool


class EarlierFindings:
    def __init__(self, change: CommitPair) -> None:
        self._copies: dict[tuple[Kind, str], list[EarlierFinding]] = defaultdict(list)
        for pair in change.pairs:
            if pair.old is None:
                continue
            findings = list(pair.old.side.as_of_today(pair.old.summary).findings)
            if pair.old.summary.sensors:
                findings += pair.old.summary.sensors.findings
            for finding in findings:
                state = pair.old.side.triage.state(finding.fingerprint, finding.severity, finding.claim)
                counts = why_not_counted(state, refuted=finding.refuted) is None
                self._copies[pair.kind, finding.fingerprint].append(EarlierFinding(finding.severity, counts))

    def copies(self, kind: Kind, fingerprint: str) -> list[EarlierFinding]:
        """Returns the finding as each review held it. A function and its file may both have reported it."""
        return self._copies.get((kind, fingerprint), [])

    def any_counted(self, findings: list[ChangedFinding]) -> bool:
        for finding in findings:
            for copy in self.copies(finding.kind, finding.fingerprint):
                if copy.counts:
                    return True
        return False
