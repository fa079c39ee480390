"""A unit as it is put before a reviewer."""

from dataclasses import dataclass, field

from quality_studio.findings.identity import PriorFinding
from quality_studio.formats.evidence import Evidence
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Aggregate, Reading, Review, SubjectInput
from quality_studio.guidelines.guideline import Guideline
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
    view: str | None = None  # what is shown in place of the whole text: a change, or a digest
    aggregate: Aggregate | None = None
    guidelines: list[Guideline] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    previous: Review | None = None
    prior: list[PriorFinding] = field(default_factory=list)
    related: list[PriorFinding] = field(default_factory=list)  # in the same file, from its reviews at the other level
    decided: frozenset[str] = frozenset()  # the fingerprints that have a triage decision

    @property
    def shown_findings(self) -> list[PriorFinding]:
        """The prior findings that the reviewer is shown."""
        dismissed = [prior for prior in self.related if prior.dismissed and self.holds(prior, self.span)]
        return self.prior + dismissed

    def holds(self, prior: PriorFinding, span: Span | None) -> bool:
        """Whether the finding's code starts within a span of the file, or with no span, anywhere in it."""
        if prior.finding.range is None:
            return False
        code = self.source.span_of(prior.finding.range)
        if code is None:
            return False
        return span is None or span[0] <= code[0] < span[1]

    @property
    def source(self) -> SourceFile:
        """The file that a file or function unit is in."""
        return self.sources[self.unit.path]


@dataclass(frozen=True)
class Piece:
    """What one call shows of a subject: all of it, one part, or the notes on its parts."""

    subject: Subject
    body: str
    prior: list[PriorFinding]
    facts: list[Fact]
    part: tuple[int, int] | None = None  # which, of how many
    closing: bool = False
