"""The records of what a report opens with: what is open, what has changed, whose it is and what it cost."""

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.record import Record
from quality_studio.formats.words import Kind, Severity


class Age(Record, frozen=True):
    """The days since a finding was first reported. A finding with no date is at least 0 days old."""

    days: int
    at_least: bool


class SeverityAges(Record, frozen=True, kw_only=True):
    severity: Severity
    median: Age
    oldest: Age


class SinceBaseline(Record, frozen=True, kw_only=True):
    """How today's findings of one kind differ from those of its pinned run."""

    kind: Kind
    run_id: str
    ended_at: str
    fixed: list[ListedFinding]  # withdrawn by a reviewer, cleared by their sensor, or deleted with their code
    new: list[str]  # fingerprints
    new_outside_baseline: int  # those of `new` in units that the baseline has no review of
    older_outside_baseline: int  # open in such units, and found before the baseline ended
    reopened: int  # dismissed or refuted then, and open today
    dismissed: int  # open then, and dismissed or refuted today
    unaccounted: int  # open then and missing today, with no reason on record


class MissingBaseline(Record, frozen=True):
    kind: Kind
    problem: str | None  # why the pinned run cannot be used; None if no run is pinned


class OwnerTally(Record, frozen=True, kw_only=True):
    owner: str | None  # None for the findings that nobody owns
    severities: dict[Severity, int]
    oldest: Age


class Ownership(Record, frozen=True, kw_only=True):
    file: str
    problem: str | None = None  # why the file could not be used
    tallies: list[OwnerTally] = []  # worst first; a finding with two owners is in the tally of each
    by_path: dict[str, list[str]] = {}  # for the paths that have open findings


class ModelUse(Record, frozen=True):
    model: str
    reviews: int


class Spend(Record, frozen=True, kw_only=True):
    """Calls and their list price. An unknown cost is None, and with calls that have no price it is a lower bound."""

    calls: int
    cost: float | None
    calls_without_price: int
    first_month: str | None = None
    last_month: str | None = None
