"""The sidecars of a working tree: finding, reading and writing them."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

import msgspec

from quality_studio.formats import layout
from quality_studio.formats.evidence import Verdict
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable, conflict_sides, to_json
from quality_studio.formats.statement import (
    MAX_BYTES,
    Statement,
    SubjectInput,
    foreign_extensions,
    policy_of,
    read_statement,
)
from quality_studio.formats.words import Kind, Level, Severity, Tier
from quality_studio.repo import git
from quality_studio.repo.repository import Repository
from quality_studio.repo.stat_cache import StatCache
from quality_studio.repo.text import decode

_LEVEL_FOLDERS = ("files", "functions", "namespaces")
_PLACE = re.compile(rf"(?:^|/)\.quality/reviews/(?:(?:{'|'.join(_LEVEL_FOLDERS)})/)*([^/]+)\Z")


class SensedHead(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The sensor verdict of a security statement."""

    key: str
    verdict: Verdict
    cause: str
    agent_score: int
    findings: list[tuple[str, Severity]]


class Head(msgspec.Struct, frozen=True, array_like=True, gc=False, tag=0):
    """As much of a statement as its state and its effective score need."""

    level: Level
    path: str
    symbol: str | None
    kind: Kind
    covered: list[tuple[str, str, str]]
    policy: str
    score: int
    findings: list[tuple[str, Severity, bool, bool]]  # fingerprint, severity, refuted, anchored
    tier: Tier | None
    share_seen: float | None
    reviewed_at: str
    in_place: bool  # it has the name and folder that we would give it
    sensed: SensedHead | None
    unavailable: dict[str, str]  # the sensors that could not check the unit, with the reason

    @property
    def fingerprints(self) -> list[str]:
        return [found[0] for found in (*self.findings, *(self.sensed.findings if self.sensed else ()))]

    @property
    def unit(self) -> Unit:
        return Unit(self.level, self.path, self.symbol)

    @property
    def inputs(self) -> list[SubjectInput]:
        return [SubjectInput(*item) for item in self.covered]


class Broken(msgspec.Struct, frozen=True, array_like=True, gc=False, tag=1):
    reason: str
    replaceable: bool


def sidecar_home(file: str) -> str | None:
    """The folder whose `.quality` holds this file, if it has the place and the name of a sidecar."""
    found = _PLACE.search(file)
    return (file[: found.start()] or ".") if found and layout.is_sidecar_name(found[1]) else None


def broken_by(error: Unreadable) -> Broken:
    return Broken(f"its sidecar {error}", error.replaceable)


def head_of(file: str, statement: Statement) -> Head:
    unit = statement.subject
    marked = ((finding, statement.mark(finding)) for finding in statement.findings)
    return Head(
        unit.level,
        unit.path,
        unit.symbol,
        statement.kind,
        [(item.path, item.selector, item.content_hash) for item in statement.subject_inputs],
        policy_of(statement.review_inputs.standards),
        statement.grade.score,
        [(found.fingerprint, found.severity, mark.verdict == "refuted", not mark.unverified) for found, mark in marked],
        statement.reading.tier if statement.reading else None,
        statement.reading.share_seen if statement.reading else None,
        statement.reviewed_at,
        file == layout.sidecar_path(unit, statement.kind),
        _sensed_head(statement),
        {
            item.provenance.sensor_id: item.unavailable_reason or "no reason was recorded"
            for item in statement.deterministic_evidence or ()
            if not item.available
        },
    )


def _sensed_head(statement: Statement) -> SensedHead | None:
    security, own = statement.security, statement.agent_grade or statement.grade
    findings = [(finding.fingerprint, finding.severity) for finding in statement.sensor_findings]
    return SensedHead(security.key, security.verdict, security.cause, own.score, findings) if security else None


class Index:
    """Which sidecar speaks for which unit. A statement is found by its unit and kind, whatever its file is called."""

    def __init__(self, entries: Mapping[str, Head | Broken]) -> None:
        self.heads: dict[tuple[Unit, Kind], tuple[str, Head]] = {}
        self.broken: dict[str, Broken] = {}
        self.duplicates: list[tuple[str, Head]] = []
        for file, entry in entries.items():
            if isinstance(entry, Broken):
                self.broken[file] = entry
                continue
            key = (Unit(entry.level, entry.path, entry.symbol), entry.kind)
            rival = self.heads.get(key)
            if rival and (rival[1].in_place, rival[1].reviewed_at, file) >= (
                entry.in_place,
                entry.reviewed_at,
                rival[0],
            ):
                self.duplicates.append((file, entry))
                continue
            if rival:
                self.duplicates.append(rival)
            self.heads[key] = (file, entry)

    def find(self, unit: Unit, kind: Kind) -> tuple[str, Head | Broken] | None:
        found = self.heads.get((unit, kind))
        if self.broken and not (found and found[1].in_place):
            file = layout.sidecar_path(unit, kind)
            if file in self.broken:
                return file, self.broken[file]
        return found


class Sidecars:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._cache = StatCache[Head | Broken](repository, "sidecars", Head | Broken)
        self._homes: set[str] = set()
        self._entries: dict[str, Head | Broken] = {}
        self.index = Index({})

    def look_ahead(self) -> None:
        self._cache.look_ahead()

    def scan(self, homes: set[str]) -> None:
        """Fills the index with the sidecars in the `.quality` of these folders."""
        files: list[str] = []
        for home in sorted(homes):
            self._list(layout.join(home, layout.SIDECAR_FOLDERS["project"]), files)
        self._homes, self._entries = homes, self._cache.look_up(files, self._learn)
        self.index = Index(self._entries)

    def covers(self, file: str) -> bool:
        """Whether the scan would have found a sidecar at this path."""
        return sidecar_home(file) in self._homes

    def refreshed(self, repository: Repository, files: Collection[str]) -> "Sidecars":
        """The scan after these covered sidecars were written or removed."""
        scan = Sidecars(repository)
        scan._homes, scan._entries, scan.index = self._homes, self._entries, self.index
        if files:
            present = repository.statuses(files)
            scan._entries = {file: entry for file, entry in self._entries.items() if file not in files}
            scan._entries.update(zip((file for file, _ in present), scan._learn(present), strict=True))
            scan.index = Index(scan._entries)
        return scan

    def _list(self, folder: str, files: list[str]) -> None:
        for name in sorted(self._repository.names_in(folder)):
            if layout.is_sidecar_name(name):
                files.append(f"{folder}/{name}")
            elif name in _LEVEL_FOLDERS:
                self._list(f"{folder}/{name}", files)

    def _learn(self, files: list[tuple[str, os.stat_result]]) -> Iterator[Head | Broken]:
        for file, _ in files:
            try:
                yield head_of(file, self.read(file))
            except Unreadable as error:
                yield broken_by(error)

    def read(self, file: str) -> Statement:
        """Raises `Unreadable`."""
        return read_statement(self._text(file))

    def _text(self, file: str) -> str:
        return decode(self._repository.read(file, MAX_BYTES) or b"")

    def versions(self, file: str) -> list[Statement]:
        """The statement in a sidecar, or those of both sides if it is in conflict."""
        with suppress(Unreadable):
            return [self.read(file)]
        sides: list[str] = []
        with suppress(Unreadable):
            sides = conflict_sides(self._text(file))
        if sides:
            # Git blends the two sides outside the markers, so its own copies are better while it has them.
            staged = git.read_blobs(self._repository.root, [f":2:{file}", f":3:{file}"])
            sides = [decode(blob) if blob else side for blob, side in zip(staged, sides, strict=True)]
        found = []
        for side in sides:
            with suppress(Unreadable):
                found.append(read_statement(side))
        return found

    def encode(self, statement: Statement, earlier_file: str | None) -> bytes:
        """The sidecar's bytes, with the extensions that other tools added to the one that it replaces."""
        foreign = {}
        if earlier_file:
            with suppress(Unreadable, msgspec.DecodeError, RecursionError):
                foreign = foreign_extensions(self._text(earlier_file))
        return to_json(msgspec.to_builtins(statement) | foreign if foreign else statement)
