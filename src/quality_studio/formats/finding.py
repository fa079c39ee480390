"""A finding, whether an agent or a sensor made it."""

from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import replace

from quality_studio.formats.record import Record, SparseRecord
from quality_studio.formats.words import Severity

ON_OR_BEFORE = "../"  # as in an ISO 8601 interval with an open start


class Position(Record, frozen=True, order=True):
    """A place in a file. Lines and columns start at 1, and columns count code points."""

    line: int
    column: int


class Range(Record, frozen=True):
    start: Position
    end: Position  # exclusive


class Location(SparseRecord, frozen=True):
    path: str
    range: Range | None = None
    symbol_id: str | None = None


class CellPlace(Record, frozen=True, kw_only=True):
    """Where a line of code stands in a Jupyter notebook."""

    number: int  # of the cell, among those of all types, from 1
    line: int  # in the cell
    file_line: int  # in the JSON file, which is what a forge shows


class FindingSource(SparseRecord, frozen=True):
    kind: Literal["deterministic"]
    sensor_id: str
    producer: str
    producer_version: str | None = None
    run_index: int | None = None


class Finding(SparseRecord, frozen=True, kw_only=True):
    id: str
    fingerprint: Annotated[str, Meta(pattern="^sha256:[a-f0-9]{64}$")] = ""
    aspect: str
    severity: Severity
    rule_id: str = ""
    title: str
    description: str
    evidence: str | None = None
    recommendation: str
    locations: list[Location]
    source: FindingSource | None = None
    # Written by upstream, and kept as they are.
    anchors: list[Any] | None = None
    evidence_items: list[Any] | None = None
    reproduction: dict[str, Any] | None = None

    @property
    def range(self) -> Range | None:
        if not self.locations:
            return None
        return self.locations[0].range


class Surroundings(Record, frozen=True):
    """What tells a finding's code from identical code elsewhere in the file, once lines have moved."""

    lines: str  # short hashes of the enclosing and neighbouring lines
    occurrence: int
    occurrences: int
    rival: int  # how well the most similar other occurrence agreed with `lines`


class Holder(SparseRecord, frozen=True):
    """The definition that holds a finding's code. It tells an edit or a move of that code from its deletion."""

    name: str  # with the names of the definitions around it; empty at the top level of a file
    bare_name: str = ""
    sketch: str = ""  # short hashes of some lines of its body
    lookalikes: str = ""  # short hashes of the names of other definitions in the file that resembled it


class VerifiedCode(SparseRecord, frozen=True):
    """What a verifier was shown of one file."""

    text_hash: str
    passages: list[str]  # digests, by which each is found again if the file has changed elsewhere
    path: str | None = None  # absent for the file of the unit


class Dependency(SparseRecord, frozen=True, kw_only=True):
    """Code in another file that the reviewer saw, and that a finding rests on."""

    path: str
    name: str  # of the definition that the code is, or is a use of
    text_hash: str
    passages: list[str]  # as in `VerifiedCode`
    is_use: bool = False


class Mark(SparseRecord, frozen=True):
    """What we know about a finding beyond the shared format. With a mark, the finding's `evidence` is its quote."""

    surroundings: Surroundings | None = None
    holder: Holder | None = None
    claim: str | None = None  # a short hash of its first title and definition, which tells apart two that share an id
    first_seen: str | None = None  # the UTC day of its first report. After `ON_OR_BEFORE`, it may be older.
    unverified: bool = False  # unanchored: its quote is nowhere in the unit
    claimed_line: int | None = None  # unanchored: the line that the reviewer named, which only prompts use
    to_recheck: bool = False  # its quote was edited away, and its range is the nearest line
    was_there_before: bool = False  # the reviewer who was shown a change said that the change did not bring it
    moved_from: str | None = None  # the file in which another unit held it before
    rests_on: list[Dependency] = []
    verdict: Literal["upheld", "refuted"] | None = None  # of a second reviewer who tried to refute it
    verdict_reason: str | None = None
    reviewer_severity: Severity | None = None  # if the second reviewer lowered it. The finding has the lower one.
    verified_code: list[VerifiedCode] = []  # what a refutation or a lowered severity rests on

    @property
    def can_lapse(self) -> bool:
        """Whether it records a refutation. A lowered severity is one in part, and lapses like any other."""
        return self.verdict == "refuted" or self.reviewer_severity is not None

    def without_verdict(self) -> "Mark":
        return replace(self, verdict=None, verdict_reason=None, reviewer_severity=None, verified_code=[])


def as_reviewed(finding: Finding, mark: Mark) -> Finding:
    """Returns the finding with the severity that it had before a second reviewer lowered it."""
    if mark.reviewer_severity is None:
        return finding
    return replace(finding, severity=mark.reviewer_severity)


def claims_agree(one: str | None, other: str | None) -> bool:
    """Whether two things with one fingerprint are about the same finding. What has no claim cannot be told apart."""
    return one is None or other is None or one == other


class Ending(SparseRecord, frozen=True):
    """The record that a finding was withdrawn, or that its code was deleted."""

    id: str  # the short id
    at: str
    withdrawn: bool = False
    claim: str | None = None
