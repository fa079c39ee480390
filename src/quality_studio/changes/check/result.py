"""What a check found. Every format of `quality check`, and the MCP tool, render this."""

from typing import Literal

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.boundary import BoundaryDelta, ChangedBoundary
from quality_studio.formats.change import Cause, PolicyChange, WorseVerdict
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.record import Record
from quality_studio.formats.words import Kind, Severity
from quality_studio.source.scope import Category

# `not-checked`: nothing that was read fails the gate, but some of the change was not read.
CheckVerdict = Literal["passed", "failed", "not-checked"]
FileOutcome = Literal["reviewed", "kept", "same-code", "deleted", "out-of-scope", "not-asked", "not-checked"]


class CheckedFile(Record, frozen=True):
    """A changed file, or one that was read again because a finding in it rests on a changed one.

    `kept`: this machine had a review of its text. `same-code`: it was only moved or reformatted. `not-asked`: it is
    outside the paths that were named.
    """

    path: str
    outcome: FileOutcome
    reason: str | None = None
    changed: bool = True
    category: Category | None = None  # of a file that is out of scope


class CheckedFinding(ListedFinding, frozen=True, kw_only=True):
    """Here `was_there_before` is the gate's answer, and no longer just the reviewer's word."""

    gates: bool
    note: str | None = None
    dismiss: str | None = None  # the command that dismisses it from any clone, if it counts


class CheckedFindings(Record, frozen=True, kw_only=True):
    new: list[CheckedFinding]  # no review of the base has them; some were there before, or are dismissed
    resolved: list[CheckedFinding]  # of the base's reviews
    persisting: list[CheckedFinding]  # of the base's reviews of the changed files
    gone_since_last_check: list[CheckedFinding]  # the last check of this branch on this machine reported them


class CheckFailure(Record, frozen=True, kw_only=True):
    cause: Cause
    count: int
    message: str  # names the worst case, and how many more there are
    next_step: str
    path: str  # of the worst case
    line: int | None = None
    fingerprint: str | None = None  # if the worst case is a finding


class UncheckedBySensor(Record, frozen=True):
    sensor: str
    files: int
    reason: str


class Spent(Record, frozen=True, kw_only=True):
    """Sums of what is known, for this check's own calls."""

    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    calls_without_usage: int
    calls_without_price: int


class CheckResult(Record, frozen=True, kw_only=True):
    verdict: CheckVerdict
    kind: Kind
    fail_on: Severity
    paths: list[str]  # that were named, from the repository's root; none if the whole change was asked for
    base_commit: str
    head_commit: str
    has_uncommitted_work: bool
    failures: list[CheckFailure]
    findings: CheckedFindings
    files: list[CheckedFile]
    decisions: list[PolicyChange]  # made or taken back since the base; they are honoured
    ignored_rules: list[str]  # the changed files of scope, guidelines and settings, which count once they are merged
    worse_sensor_verdicts: list[WorseVerdict]
    sensor_gaps: list[UncheckedBySensor]
    boundaries: BoundaryDelta
    lost_authentication: list[ChangedBoundary]
    models: list[str]  # that wrote the reviews
    spent: Spent
    ledger: list[LedgerLine]  # of this check's calls
    notes: list[str]
    interrupted: bool = False

    @property
    def exit_code(self) -> int:
        if self.interrupted:
            return 130
        return {"passed": 0, "failed": 1, "not-checked": 3}[self.verdict]
