"""A triage decision on one finding."""

from datetime import date

from quality_studio.formats.finding import Holder, claims_agree
from quality_studio.formats.record import SparseRecord
from quality_studio.formats.words import Kind, Level, Severity, TriageState, at_least

VERSION = 1
DISMISSED: tuple[TriageState, ...] = ("waived", "false-positive")


class CodeHash(SparseRecord, frozen=True):
    """What finds the code of a finding in a text, and holds none of it."""

    line: int
    end_line: int
    length: int  # of what was hashed: the start of the quote, without its layout
    hash: int
    # These two are absent if the clone in which the person decided did not have the code.
    holder: Holder | None = None
    lines: str = ""  # short hashes of the lines that another reading may quote for the same finding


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
    kind: Kind | None = None  # like the three below, it is absent from older decisions
    level: Level | None = None
    sensor: str | None = None  # the tool that reported it, if no agent did
    code: CodeHash | None = None  # absent for a finding that has no quote in the code

    def is_for(self, claim: str | None) -> bool:
        """Whether it is on the finding with this claim. Two branches may give two findings one fingerprint."""
        return claims_agree(self.claim, claim)

    def has_expired(self, today: date) -> bool:
        return self.until is not None and self.until < today

    def lapse(self, severity: Severity, today: date) -> str | None:
        """Returns why the decision has lapsed for a finding of this severity, or None if it still holds."""
        if self.has_expired(today):
            return f"{self.state} until {self.until}"
        if self.severity and not at_least(self.severity, severity):
            return f"{self.state} when it was {self.severity}"
        return None
