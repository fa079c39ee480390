"""A triage decision on one finding."""

from datetime import date

from quality_studio.formats.finding import claims_agree
from quality_studio.formats.record import SparseRecord
from quality_studio.formats.words import Severity, TriageState, at_least

VERSION = 1
DISMISSED: tuple[TriageState, ...] = ("waived", "false-positive")


class Decision(SparseRecord, frozen=True):
    schema_version: int
    fingerprint: str
    state: TriageState
    reason: str
    author: str
    decided_at: str
    severity: Severity | None  # of the finding when it was judged; upstream records none
    path: str
    title: str  # empty in a decision of upstream
    until: date | None = None  # the last day on which it holds
    claim: str | None = None  # of the finding; see `Mark.claim`

    def is_for(self, claim: str | None) -> bool:
        """Whether it is on the finding with this claim. Two branches may give two findings one fingerprint."""
        return claims_agree(self.claim, claim)

    def lapse(self, severity: Severity, today: date) -> str | None:
        """Returns why the decision has lapsed for a finding of this severity, or None if it still holds."""
        if self.until and self.until < today:
            return f"{self.state} until {self.until}"
        if self.severity and not at_least(self.severity, severity):
            return f"{self.state} when it was {self.severity}"
        return None
