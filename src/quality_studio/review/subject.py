"""A unit as it is put before a reviewer."""

from dataclasses import dataclass, field

from quality_studio.formats.evidence import Evidence
from quality_studio.formats.finding import Finding, Mark
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Aggregate, Reading, Review, SubjectInput
from quality_studio.guidelines.guideline import Guideline
from quality_studio.review.facts import Fact
from quality_studio.units.source_file import SourceFile, Span


@dataclass(frozen=True)
class PriorFinding:
    """A finding of the last statement, placed in today's text. Its range is None if its code is gone."""

    finding: Finding
    mark: Mark
    dismissed: str | None = None  # by whom or why


@dataclass(frozen=True)
class Subject:
    unit: Unit
    unit_id: str
    inputs: list[SubjectInput]
    sources: dict[str, SourceFile]  # where quotes may stand
    reading: Reading
    span: Span | None = None  # of a function
    view: str | None = None  # what is shown in place of the whole text: a change, or a digest
    aggregate: Aggregate | None = None
    guidelines: list[Guideline] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    previous: Review | None = None
    earlier: list[PriorFinding] = field(default_factory=list)
    related: list[PriorFinding] = field(
        default_factory=list
    )  # in the same file, from its statements at the other level
    decided: frozenset[str] = frozenset()  # the fingerprints that have a triage decision

    @property
    def told(self) -> list[PriorFinding]:
        """The findings that the reviewer is told of."""
        return self.earlier + [item for item in self.related if item.dismissed and self.holds(item, self.span)]

    def holds(self, earlier: PriorFinding, span: Span | None) -> bool:
        """Whether the finding's code starts within a span of the file, or with no span, anywhere in it."""
        own = self.source.span_of(earlier.finding.range) if earlier.finding.range else None
        return own is not None and (span is None or span[0] <= own[0] < span[1])

    @property
    def source(self) -> SourceFile:
        """The text of a file or function."""
        return self.sources[self.unit.path]


@dataclass(frozen=True)
class Piece:
    """What one call shows of a subject: all of it, one part, or the notes on its parts."""

    subject: Subject
    body: str
    earlier: list[PriorFinding]
    facts: list[Fact]
    part: tuple[int, int] | None = None  # which, of how many
    closing: bool = False
