"""What every sensor takes and returns."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from quality_studio.formats.finding import Range
from quality_studio.formats.record import Record
from quality_studio.formats.words import Kind, Severity
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system.repository import Repository
from quality_studio.system.sensor_settings import SensorSettings


class Hit(Record, frozen=True, kw_only=True):
    """One thing that a tool reported."""

    path: str  # relative to the repository, with `/`; "." where it is about no file of it
    range: Range | None = None  # columns count code points
    rule: str
    severity: Severity
    title: str
    detail: str = ""
    fix: str = ""
    key: str | None = None  # what identifies it within its file and rule; by default the code on its line
    producer: str | None = None  # where that is not the sensor itself


class FileCoverage(Record, frozen=True):
    report: str
    run: list[int]
    not_run: list[int]
    outdated: bool  # the report is older than the file


class Scan(Record, frozen=True, kw_only=True):
    """A target that is not in `covered` was not checked, whether or not `gaps` says why."""

    version: str
    covered: frozenset[str]
    gaps: dict[str, str] = {}
    hits: list[Hit] = []
    suppressed: dict[str, int] = {}  # by path: results that the repository's own comments or files hide
    coverage: dict[str, FileCoverage] = {}
    not_applicable: frozenset[str] = frozenset()  # targets that turned out not to be the tool's business


@dataclass(frozen=True)
class Context:
    tree: WorkingTree
    settings: SensorSettings
    trusted: bool  # the user ran `quality trust` here

    @property
    def repository(self) -> Repository:
        return self.tree.repository

    @property
    def root(self) -> Path:
        return self.tree.repository.root


@dataclass(frozen=True, kw_only=True)
class Sensor:
    id: str
    kinds: tuple[Kind, ...]  # the reviews that get its results; in a security review they cap the grade
    aspect: str  # the aspect of its findings
    targets: Callable[[Context], list[str]]
    """The listed files that it should check. With none, it does not apply. It runs nothing, and is fast."""
    check: Callable[[Context, list[str]], None]
    """Raises `Unavailable` if it is clear, without running anything, that these targets cannot be scanned."""
    scan: Callable[[Context, list[str], Path], Awaitable[Scan]]
    """Scans some of its targets, with an empty scratch folder, after `check`. It may raise `Unavailable`."""
    applies_to: str  # completes "It applies to ..."
    uses_network: bool = False
