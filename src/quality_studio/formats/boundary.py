"""The boundary inventory: what can be called from outside. An entry is evidence, not a finding."""

from typing import Literal

from quality_studio.formats.record import Record

VERSION = 1
BoundaryKind = Literal["http", "websocket", "queue", "schedule", "command"]


class Boundary(Record, frozen=True, kw_only=True):
    id: str  # stays the same when lines move or the file is renamed
    kind: BoundaryKind
    name: str  # such as `GET /orders/{id}`, a queue, a schedule or a command
    framework: str
    path: str
    line: int
    handler: str | None = None
    authentication: Literal["required", "anonymous", "unknown"] = "unknown"
    authentication_evidence: str | None = None  # the decorator, dependency or middleware that shows it


class ChangedBoundary(Boundary, frozen=True, kw_only=True):
    """A boundary in its later form."""

    before: Boundary | None = None  # a stored change review may lack it


class Inventory(Record, frozen=True):
    schema_version: int
    boundaries: list[Boundary]


class BoundaryDelta(Record, frozen=True):
    new: list[Boundary]
    changed: list[ChangedBoundary]
    removed: list[Boundary]
