"""Which Python build back ends ship nested `.quality` folders, and the setting that stops each."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from quality_studio.formats.record import Record
from quality_studio.source.packaging.edits import BOM, PackagingEdit, read_manifest, value_at

_PRUNE = "prune **/.quality"
_SWEEPS = re.compile(r"\s*(?:graft|recursive-include|global-include)\s|\s*include\s[^#]*\*[^#\s]*/")
_ANY_DEPTH = "**/.quality"
# By the top-level module of the back end: its list of exclusions, and what to put there.
_EXCLUSIONS = {
    "poetry": (("tool", "poetry", "exclude"), _ANY_DEPTH),
    "pdm": (("tool", "pdm", "build", "excludes"), _ANY_DEPTH),
    "uv_build": (("tool", "uv", "build-backend", "source-exclude"), ".quality"),
    "flit_core": (("tool", "flit", "sdist", "exclude"), _ANY_DEPTH),
}
_NO_SETTING = "Build releases from the output of `git archive`, which holds no .quality files."


class Unguarded(Record, frozen=True):
    path: str
    why: str


def gaps_in(root: Path, path: str) -> Iterator[PackagingEdit | Unguarded]:
    """Raises OSError or ValueError for a manifest that cannot be read."""
    name = path.rpartition("/")[2]
    if name == "MANIFEST.in":
        yield from _setuptools(path, read_manifest(root, path))
    elif name == "pyproject.toml":
        manifest = _read_toml(root, path)
        backend = str(value_at(manifest, "build-system", "build-backend")).partition(".")[0]
        if backend == "hatchling":
            yield from _hatchling(root, path, manifest)
        elif backend in _EXCLUSIONS:
            yield from _exclusion(backend, path, manifest, *_EXCLUSIONS[backend])
        if backend == "flit_core":
            yield Unguarded(path, f"flit cannot leave sidecars out of a wheel. {_NO_SETTING}")
        elif backend == "poetry" and _includes_folder((root / path).parent, manifest):
            yield Unguarded(path, f"poetry packages a folder under `include` with any sidecars in it. {_NO_SETTING}")
        elif backend in ("maturin", "scikit_build_core"):
            yield Unguarded(path, f"{backend} may package sidecars. {_NO_SETTING}")


def _setuptools(path: str, text: str) -> Iterator[PackagingEdit]:
    """Commands act in order, so the last one that matters has to be the prune."""
    for line in reversed(text.removeprefix(BOM).splitlines()):
        if line.partition("#")[0].split() == _PRUNE.split():
            return
        if _SWEEPS.match(line):
            yield PackagingEdit(path, _PRUNE, "setuptools would package the findings")
            return


def _hatchling(root: Path, path: str, manifest: dict[str, Any]) -> Iterator[PackagingEdit | Unguarded]:
    """A `build` table in hatch.toml replaces the one in pyproject.toml, and a target's list the general one."""
    project = (root / path).parent
    table: tuple[str, ...] = ("tool", "hatch", "build")
    own_path = path.removesuffix("pyproject.toml") + "hatch.toml"
    if (root / own_path).exists() and "build" in (own := _read_toml(root, own_path)):
        path, manifest, table = own_path, own, ("build",)
    targets = [(*table, "targets", target) for target in ("sdist", "wheel")]
    owners = [target if value_at(manifest, *target, "exclude") is not None else table for target in targets]
    for owner in dict.fromkeys(owners):
        yield from _exclusion("hatchling", path, manifest, (*owner, "exclude"), ".quality")
    forced = [value_at(manifest, *owner, "force-include") for owner in (table, *targets)]
    if any((project / source).is_dir() for sources in forced if isinstance(sources, dict) for source in sources):
        yield Unguarded(path, f"a folder under force-include is packaged with any sidecars in it. {_NO_SETTING}")


def _includes_folder(project: Path, manifest: dict[str, Any]) -> bool:
    entries = value_at(manifest, "tool", "poetry", "include")
    patterns = [str(value_at(entry, "path") or entry) for entry in entries] if isinstance(entries, list) else []
    return any(pattern.endswith(("*", "*.json")) or (project / pattern).is_dir() for pattern in patterns)


def _exclusion(
    backend: str, path: str, manifest: dict[str, Any], keys: tuple[str, ...], entry: str
) -> Iterator[PackagingEdit]:
    present = value_at(manifest, *keys)
    if isinstance(present, list) and (entry in present or _ANY_DEPTH in present):
        return
    line = f'{keys[-1]} = [{"..., " if present else ""}"{entry}"] under [{".".join(keys[:-1])}]'
    yield PackagingEdit(path, line, f"{backend} would package the findings", keys, entry)


def _read_toml(root: Path, path: str) -> dict[str, Any]:
    return tomllib.loads(read_manifest(root, path).removeprefix(BOM))
