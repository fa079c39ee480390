"""A unit as it is put before a reviewer."""

from dataclasses import dataclass, field

from quality_studio.findings.identity import OwnersOf, PriorFinding, no_owners
from quality_studio.findings.placement import PlacedFinding
from quality_studio.formats.evidence import Evidence
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Aggregate, Reading, Review, SubjectInput
from quality_studio.guidelines.guideline import Guideline
from quality_studio.review.change_view import ChangeView
from quality_studio.review.facts import Fact
from quality_studio.units.source_file import SourceFile, Span


@dataclass(frozen=True)
class Subject:
    unit: Unit
    unit_id: str
    inputs: list[SubjectInput]
    sources: dict[str, SourceFile]  # where quotes may stand
    reading: Reading
    span: Span | None = None  # of a function
    view: str | None = None  # what is shown in place of the plain text: a change, or a digest
    change: ChangeView | None = None  # what changed since the last review, if the view shows that
    aggregate: Aggregate | None = None
    guidelines: list[Guideline] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    previous: Review | None = None
    prior: list[PriorFinding] = field(default_factory=list)  # of its last review, and those that have moved into it
    departed: list[PlacedFinding] = field(default_factory=list)  # of its last review: gone, or now in another unit
    related: list[PriorFinding] = field(default_factory=list)  # in the same file, from its reviews at the other level
    owners_of: OwnersOf = no_owners

    @property
    def source(self) -> SourceFile:
        """The file that a file or function unit is in."""
        return self.sources[self.unit.path]


@dataclass(frozen=True)
class Reminder:
    """What a call shows of a finding that is known already."""

    prior: PriorFinding
    details: str = ""  # its problem, its quote and today's code. Only with these can it be withdrawn.
    is_related: bool = False


@dataclass(frozen=True)
class Piece:
    """What one call shows of a subject: all of it, one part, or the notes on its parts."""

    subject: Subject
    body: str
    reminders: list[Reminder]
    facts: list[Fact]
    part: tuple[int, int] | None = None  # which, of how many
    closing: bool = False
