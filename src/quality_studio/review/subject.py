"""A unit as it is put before a reviewer."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from quality_studio.findings.identity import OwnersOf, PriorFinding, no_owners
from quality_studio.findings.placement import PlacedFinding
from quality_studio.formats.evidence import Evidence
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Aggregate, Reading, Review, SubjectInput
from quality_studio.formats.words import Level
from quality_studio.guidelines.guideline import Guideline
from quality_studio.review.change_view import ChangeView
from quality_studio.review.facts import Fact
from quality_studio.review.snippets import Snippet
from quality_studio.system.line_diff import LineEdit
from quality_studio.units.moved_functions import MovedFunction
from quality_studio.units.source_file import SourceFile, Span


def _none_decided(source: SourceFile, level: Level) -> list[PriorFinding]:
    return []


@dataclass(frozen=True)
class Subject:
    unit: Unit
    unit_id: str
    inputs: list[SubjectInput]
    sources: dict[str, SourceFile]  # where quotes may stand; the unit's own file comes first
    reading: Reading
    span: Span | None = None  # of a function
    view: str | None = None  # what is shown in place of the plain text: a change, or a digest
    change: ChangeView | None = None  # what changed since the last review, if the view shows that
    earlier: SourceFile | None = None  # the text of the last review, whether or not the view shows the change
    edits: list[LineEdit] = field(default_factory=list)  # since that text
    moved: Sequence[MovedFunction] = ()  # told apart from new code, where the edits mark one as added
    aggregate: Aggregate | None = None
    guidelines: list[Guideline] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    previous: Review | None = None
    prior: list[PriorFinding] = field(default_factory=list)  # of its last review, and those that have moved into it
    departed: list[PlacedFinding] = field(default_factory=list)  # of its last review: gone, or now in another unit
    related: list[PriorFinding] = field(default_factory=list)  # in the same file, from its reviews at the other level
    owners_of: OwnersOf = no_owners
    find_decided: Callable[[SourceFile, Level], list[PriorFinding]] = _none_decided
    shown_elsewhere: dict[str, set[int]] = field(default_factory=dict)  # the lines of `sources` that were context
    # By fingerprint, for the prior findings that rest on code that has changed: that code as it is today.
    rested_on: dict[str, list[Snippet]] = field(default_factory=dict)

    @property
    def source(self) -> SourceFile:
        """The file that a file or function unit is in."""
        return self.sources[self.unit.path]

    def decided_in(self, sources: Iterable[SourceFile]) -> list[PriorFinding]:
        """Returns the findings in these files that are known only from a person's decision."""
        known = {prior.finding.fingerprint for prior in (*self.prior, *self.related)}
        decided = []
        for source in sources:
            decided += self.find_decided(source, self.unit.level)
        return [prior for prior in decided if prior.finding.fingerprint not in known]


@dataclass(frozen=True)
class Reminder:
    """What a call shows of a finding that is known already."""

    prior: PriorFinding
    details: str = ""  # its problem, its quote and today's code. Only with these can it be withdrawn.
    is_related: bool = False
    is_only_decided: bool = False  # no review holds it


@dataclass(frozen=True)
class Piece:
    """What one call shows of a subject: all of it, one part, or the notes on its parts."""

    subject: Subject
    body: str
    reminders: list[Reminder]
    facts: list[Fact]
    part: tuple[int, int] | None = None  # which, of how many
    closing: bool = False
    lines: Collection[int] = ()  # of its file, that the body shows
    marks_change: bool = False  # the body of this part marks edits
    context: list[Snippet] = field(default_factory=list)
    callers_note: str = ""  # on the callers of what its change has altered
    false_positives: str = ""  # why findings in other files were called false; the same for all pieces of a call
    suspicions: list[str] = field(default_factory=list)  # of a follow-up call: what it is to settle

    @property
    def shows_change(self) -> bool:
        """Whether its reviewer can say that a defect was there before."""
        return self.marks_change or self.subject.change is not None
