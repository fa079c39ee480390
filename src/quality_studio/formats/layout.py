"""Where each document lives. All paths are relative to the repository, with `/`, and its root is `.`."""

from collections.abc import Sequence

import msgspec

from quality_studio.formats.hashes import hex_of
from quality_studio.formats.words import Kind, Level

FOLDER = ".quality"
SCOPE = ".quality/scope.json"
CONFIG = ".quality/config.toml"
GUIDELINES = ".quality/inputs"
LEDGER = ".quality/usage"
TRIAGE = ".quality/findings"
UPSTREAM_TRIAGE = ".quality/findings/state.json"
INVENTORY = ".quality/boundaries/inventory.json"
SNAPSHOTS = ".quality/reports/runs"

SIDECAR_FOLDERS: dict[Level, str] = {
    "project": ".quality/reviews",
    "module": ".quality/reviews",
    "namespace": ".quality/reviews/namespaces",
    "file": ".quality/reviews/files",
    "function": ".quality/reviews/functions",
}
_WEB_ROOTS = frozenset({"public", "static", "wwwroot"})


class Unit(msgspec.Struct, frozen=True, gc=False):
    """One thing to review. `path` is a file, or a folder from namespace up; only a function has a `symbol`."""

    level: Level
    path: str
    symbol: str | None = None

    @property
    def name(self) -> str:
        if self.symbol:
            return f"{self.path}#{self.symbol}"
        return self.path

    @property
    def label(self) -> str:
        """A readable name that is unique among all units."""
        if self.is_aggregate:
            return f"{self.level} {self.name}"
        return self.name

    @property
    def is_aggregate(self) -> bool:
        return self.level not in ("file", "function")

    @property
    def folder(self) -> str:
        if self.is_aggregate:
            return self.path
        return folder_of(self.path)


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] or "."


def join(folder: str, name: str) -> str:
    if folder == ".":
        return name
    return f"{folder}/{name}"


def is_within(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(folder + "/")


def selects(paths: Sequence[str], path: str) -> bool:
    """Whether `path` is within one of `paths`. An empty list selects everything."""
    return not paths or any(is_within(path, chosen) for chosen in paths)


def rolled_up(folders: set[str], most: int) -> dict[str, str]:
    """Groups folders by their ancestors at one depth, and returns each folder's ancestor.

    The depth is the greatest that gives at most `most` groups, but at least the first that gives two below the root.
    """
    ancestors = dict.fromkeys(folders, ".")
    greatest_depth = max((folder.count("/") + 1 for folder in folders), default=0)
    for depth in range(1, greatest_depth + 1):
        deeper = {folder: "/".join(folder.split("/")[:depth]) for folder in folders}
        is_split_already = len(set(ancestors.values()) - {"."}) > 1
        if is_split_already and len(set(deeper.values())) > most:
            break
        ancestors = deeper
    return ancestors


def home_of(folder: str) -> str:
    """Returns the folder whose `.quality` holds the sidecars of `folder`: itself, unless a web server publishes it."""
    parts = folder.split("/")
    for depth, part in enumerate(parts):
        if part.lower() in _WEB_ROOTS:
            return "/".join(parts[:depth]) or "."
    return folder


def sidecar_name(unit: Unit, kind: Kind) -> str:
    return f"{unit.level}.{hex_of(unit.name)}.review-meta.{kind}.json"


def sidecar_path(unit: Unit, kind: Kind) -> str:
    return join(home_of(unit.folder), f"{SIDECAR_FOLDERS[unit.level]}/{sidecar_name(unit, kind)}")


def is_sidecar_name(name: str) -> bool:
    return name.endswith(".json") and ".review-meta." in name


def triage_path(fingerprint: str) -> str:
    return f"{TRIAGE}/{fingerprint.removeprefix('sha256:')}.json"


def baseline_path(kind: Kind) -> str:
    return f".quality/reports/baseline.{kind}.json"
