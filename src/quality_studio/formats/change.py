"""A change review: what one transition between two commits did to the standing review."""

from typing import Literal

from quality_studio.formats.boundary import BoundaryDelta, ChangedBoundary
from quality_studio.formats.evidence import Verdict
from quality_studio.formats.finding import CellPlace
from quality_studio.formats.judgement import Economy, Judgement
from quality_studio.formats.record import Record, SparseRecord
from quality_studio.formats.words import Kind, Level, Severity, State

VERSION = 1
FOLDER = ".quality/changes"
ChangeVerdict = Literal["regression", "improvement", "neutral", "no-quality-delta"]
Cause = Literal[
    "new-finding", "worse-finding", "worse-sensor-verdict", "lost-authentication", "unreviewed", "new-boundary"
]
DEFAULT_FAIL_ON: Severity = "high"


class TouchedFile(Record, frozen=True, kw_only=True):
    """A file that the change touched. An added one has no old path and blob, and a deleted one no new ones."""

    status: Literal["added", "modified", "deleted", "renamed"]
    type: Literal["file", "link", "submodule"]  # a submodule's "blobs" are commits of another repository
    old_path: str | None
    new_path: str | None
    old_blob: str | None
    new_blob: str | None
    text_changed: bool  # not for a pure move, nor for a new mode or new line ends
    out_of_scope: str | None = None  # why it is no source, in its later form

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""


class ChangeSet(SparseRecord, frozen=True, kw_only=True):
    base_commit: str | None  # a root commit has none
    head_commit: str  # of a merge, its second parent
    merge_commit: str | None = None
    title: str  # the subject of the last commit
    committed_at: str
    files: list[TouchedFile]  # without those in a `.quality` folder

    @property
    def result_commit(self) -> str:
        """The commit at which the diff ends."""
        return self.merge_commit or self.head_commit


class UnitDelta(Record, frozen=True, kw_only=True):
    level: Level
    unit_path: str
    symbol: str | None
    kind: Kind


class GradeMove(UnitDelta, frozen=True, kw_only=True):
    """A unit's score, after triage, before and after the change. A score is null where that commit has no review."""

    before: int | None
    after: int | None
    regression: bool  # the score fell, which alone fails no gate
    note: str | None = None


class WorseVerdict(UnitDelta, frozen=True, kw_only=True):
    """A unit's sensor verdict, after triage, before and after a change that made it worse."""

    before: Verdict
    after: Verdict
    fingerprint: str | None  # of the worst finding behind it; null where a sensor is unavailable
    reason: str


class UnitState(UnitDelta, frozen=True, kw_only=True):
    state: State
    reason: str | None = None


class ChangedFinding(UnitDelta, frozen=True, kw_only=True):
    fingerprint: str
    path: str
    line: int | None
    severity: Severity
    title: str
    baseline: bool = False  # it is new to the reviews, and was there before the change
    gates: bool = False  # it makes the change a regression
    note: str | None = None
    cell: CellPlace | None = None  # in a notebook


class FindingsDelta(Record, frozen=True):
    new: list[ChangedFinding]
    resolved: list[ChangedFinding]
    persisting: list[ChangedFinding]  # of the units that the change touched


class PolicyChange(Record, frozen=True):
    """A change to what is reviewed, or to how it counts."""

    subject: Literal["scope", "guideline", "triage", "settings"]
    path: str
    description: str


class Delta(Record, frozen=True, kw_only=True):
    grades: list[GradeMove]
    findings: FindingsDelta
    newly_stale: list[UnitState]  # reviews that held before and no longer do
    unreviewed: list[UnitState]  # changed code with no fresh review
    boundaries: BoundaryDelta
    policy: list[PolicyChange]
    worse_sensor_verdicts: list[WorseVerdict] = []
    lost_authentication: list[ChangedBoundary] = []


class ChangeReview(Record, frozen=True, kw_only=True):
    schema_version: int
    key: str
    change_set: ChangeSet
    delta: Delta
    judgement: Judgement
    economy: Economy
    verdict: ChangeVerdict
    fail_on: Severity | None = None  # the threshold behind `verdict` and `gates`; a stored review may lack it
    causes: dict[Cause, int] = {}  # of a regression


def change_path(key: str) -> str:
    return f"{FOLDER}/{key}.json"
