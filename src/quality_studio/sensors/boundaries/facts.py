"""What one file says about boundaries, before the other files are known.

A *reference* names a value. It is a head and any number of steps. Heads: `@12-40` (the expression at those bytes),
`module|` (an import), `*name` (declared somewhere in the service), or nothing (this file's own exports). Steps:
`.name` (a member), `#r` (what a call returns) and `#0` (a parameter).
"""

from typing import Literal

from quality_studio.formats.boundary import BoundaryKind
from quality_studio.formats.record import SparseRecord

ANY = "ANY"
MAIN = "main program"


class Access(SparseRecord, frozen=True):
    state: Literal["required", "anonymous"]
    evidence: str


class Router(SparseRecord, frozen=True):
    """An application, router, group or controller."""

    framework: str  # empty: that of whatever it is mounted in
    prefix: str = ""
    access: Access | None = None
    excludes: tuple[str, ...] = ()  # routes that do not get the prefix


class Entry(SparseRecord, frozen=True):
    kind: BoundaryKind
    framework: str  # empty: a boundary only if its router turns out to be one
    name: str  # for a route, its path below its router
    line: int
    handler: str | None = None
    access: Access | None = None
    router: str | None = None
    methods: tuple[str, ...] = ()
    at: int = 0  # its place in the order of registration
    view: str | None = None  # a reference to the definition that may show its access


class Mount(SparseRecord, frozen=True):
    parent: str
    child: str
    prefix: str = ""
    access: Access | None = None
    at: int = 0
    overrides: bool = False  # its prefix replaces the child's own
    isolates: bool = False  # the guards above do not reach the child


class Guard(SparseRecord, frozen=True):
    """Middleware on a router."""

    router: str
    access: Access
    prefix: str = ""
    at: int | None = None  # covers only what its file registers from here on; None covers all
    middleware: str | None = None  # a reference; no guard if it turns out to be a router with a name like `auth`


class Facts(SparseRecord, frozen=True):
    entries: list[Entry] = []
    routers: dict[str, Router] = {}
    mounts: list[Mount] = []
    guards: list[Guard] = []
    views: dict[str, Access] = {}
    aliases: dict[str, str] = {}  # reference to reference
    reexports: list[str] = []  # the modules of `export *`
