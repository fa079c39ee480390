"""Which of people's decisions on findings hold today."""

from collections.abc import Iterable, Mapping
from datetime import date

from msgspec.structs import replace

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.decision import DISMISSED, Decision
from quality_studio.formats.hashes import second_fingerprint
from quality_studio.formats.words import Severity, TriageState
from quality_studio.source.secrets import mask

FindingKey = tuple[str, str | None]  # a fingerprint and a claim


class Triage:
    def __init__(
        self,
        decisions: Iterable[Decision],
        day: date,
        problems: Iterable[str] = (),
        matches: Mapping[FindingKey, Decision] | None = None,
    ) -> None:
        """`problems` name the decisions that could not be read.

        `matches` has the decisions that were made on another report of a finding, under another id.
        """
        self.matches = matches or {}
        self.decisions = {decision.fingerprint: decision for decision in decisions}
        self.problems = list(problems)
        self.day = day

    def differences_from(self, other: "Triage") -> set[str]:
        """Returns the fingerprints on which the two have different decisions."""
        fingerprints = other.decisions.keys() - self.decisions.keys()
        for fingerprint, decision in self.decisions.items():
            if other.decisions.get(fingerprint) != decision:
                fingerprints.add(fingerprint)
        for key in self.matches.keys() | other.matches.keys():
            if self.matches.get(key) != other.matches.get(key):
                fingerprints.add(key[0])
        return fingerprints

    def decision_on(self, fingerprint: str, claim: str | None) -> Decision | None:
        """Returns the latest decision on a finding, whether or not it has lapsed."""
        own = self.decisions.get(fingerprint)
        if own and claim and not own.is_for(claim):
            own = self.decisions.get(second_fingerprint(fingerprint, claim))
        matched = self.matches.get((fingerprint, claim))
        if matched and (own is None or own.decided_at < matched.decided_at):
            return matched
        return own

    def in_force(self, fingerprint: str, severity: Severity, claim: str | None = None) -> Decision | None:
        """Returns the decision on a finding, unless it has expired or the finding has become more severe.

        A sensor's finding has no claim. An agent's must come with its own.
        """
        decision = self.decision_on(fingerprint, claim)
        if decision is None or decision.lapse(severity, self.day):
            return None
        return decision

    def state(self, fingerprint: str, severity: Severity, claim: str | None = None) -> TriageState:
        if self.decisions and (decision := self.in_force(fingerprint, severity, claim)):
            return decision.state
        return "open"

    def dismisses(self, fingerprint: str, severity: Severity, claim: str | None = None) -> bool:
        return self.state(fingerprint, severity, claim) in DISMISSED

    def apply(self, finding: ListedFinding) -> ListedFinding:
        """Returns an open finding with the decision on it, or with the reason why that no longer holds."""
        decision = self.decision_on(finding.fingerprint, finding.claim)
        if decision is None:
            return finding
        lapse = decision.lapse(finding.severity, self.day)
        if not lapse:
            note = mask(f"{decision.reason} ({decision.author})")
            return replace(finding, state=decision.state, triage_note=note, until=decision.until)
        if decision.state == "open":
            return finding
        return replace(finding, triage_note=mask(f"reopened: it was {lapse}"))
