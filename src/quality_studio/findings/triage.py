"""Which of people's decisions on findings hold today."""

from collections.abc import Iterable
from datetime import date

from msgspec.structs import replace

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.decision import DISMISSED, Decision
from quality_studio.formats.words import Severity, TriageState
from quality_studio.source.secrets import mask


class Triage:
    def __init__(self, decisions: Iterable[Decision], day: date, problems: Iterable[str] = ()) -> None:
        """`problems` name the decisions that could not be read."""
        self.decisions = {decision.fingerprint: decision for decision in decisions}
        self.problems = list(problems)
        self.day = day

    def differences_from(self, other: "Triage") -> set[str]:
        """Returns the fingerprints on which the two have different decisions."""
        fingerprints = other.decisions.keys() - self.decisions.keys()
        for fingerprint, decision in self.decisions.items():
            if other.decisions.get(fingerprint) != decision:
                fingerprints.add(fingerprint)
        return fingerprints

    def in_force(self, fingerprint: str, severity: Severity, claim: str | None = None) -> Decision | None:
        """Returns the decision on a finding, unless it has expired or the finding has become more severe.

        A sensor's finding has no claim. An agent's must come with its own.
        """
        decision = self.decisions.get(fingerprint)
        if decision is None or not decision.is_for(claim) or decision.lapse(severity, self.day):
            return None
        return decision

    def state(self, fingerprint: str, severity: Severity, claim: str | None = None) -> TriageState:
        if fingerprint in self.decisions and (decision := self.in_force(fingerprint, severity, claim)):
            return decision.state
        return "open"

    def dismisses(self, fingerprint: str, severity: Severity, claim: str | None = None) -> bool:
        return self.state(fingerprint, severity, claim) in DISMISSED

    def apply(self, finding: ListedFinding) -> ListedFinding:
        """Returns an open finding with the decision on it, or with the reason why that no longer holds."""
        decision = self.decisions.get(finding.fingerprint)
        if decision is None or not decision.is_for(finding.claim):
            return finding
        lapse = decision.lapse(finding.severity, self.day)
        if not lapse:
            return replace(finding, state=decision.state, triage_note=mask(f"{decision.reason} ({decision.author})"))
        if decision.state == "open":
            return finding
        return replace(finding, triage_note=mask(f"reopened: it was {lapse}"))
