"""Follows references from file to file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from quality_studio.index.imports import javascript, python
from quality_studio.index.imports.sources import FileImports, Sources, ancestors, join, nearest
from quality_studio.sensors.boundaries.facts import Facts
from quality_studio.sensors.boundaries.scan import family_of, read_facts

_STEP = re.compile(r"[.#][^.#]*")
_HOPS = 100  # for one reference, since aliases may be circular
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "go.mod", "pom.xml", "build.gradle", "build.gradle.kts")


class Place(NamedTuple):
    """A value, named by its file and a reference that leads no further."""

    path: str
    key: str


class Links:
    def __init__(self, facts: Mapping[str, Facts], paths: Collection[str], read: Callable[[str], str | None]) -> None:
        self._facts, self._paths, self._read = dict(facts), {*paths, *facts}, cache(read)
        self._folders = {folder for path in facts for folder in ancestors(path)}
        self._resolvers: dict[str, tuple[dict[str, FileImports], Callable[[str], Iterator[str]]]] = {}
        self._shared: dict[str, list[str]] = defaultdict(list)  # the files that declare a `*name`
        self._packages: dict[str, list[str]] = defaultdict(list)  # Go files by folder
        self._undeclared: dict[tuple[str, str], Place] = {}
        self._hops = 0
        for path in sorted(facts):
            for name in (name for name in (*facts[path].routers, *facts[path].aliases) if name.startswith("*")):
                self._shared[name].append(path)
            if path.endswith(".go"):
                self._packages[posixpath.dirname(path)].append(path)
        self.resolve = cache(self._resolve_anew)
        self._is_service = cache(self._has_manifest)

    def service(self, path: str) -> str:
        """The nearest folder with a manifest."""
        return next((folder for folder in ancestors(path) if folder and self._is_service(folder)), "")

    def facts(self, path: str) -> Facts:
        if path not in self._facts:
            self._facts[path] = read_facts(path, self._read(path) or "", [])
        return self._facts[path]

    def _has_manifest(self, folder: str) -> bool:
        names = (*_MANIFESTS, f"{posixpath.basename(folder)}.csproj")
        return any(self._read(join(folder, name)) is not None for name in names)

    def _resolve_anew(self, path: str, reference: str) -> Place:
        self._hops = _HOPS
        return self._resolve(path, reference)

    def _resolve(self, path: str, reference: str) -> Place:
        module, is_import, rest = reference.rpartition("|")
        head, steps = _STEP.split(rest)[0], _STEP.findall(rest)
        if is_import:
            target, steps = self._imported(path, module, steps)
            if target is None:
                return Place(path, reference)
            path = target
        place = Place(path, head)
        for step in steps:
            place = self._step(place, step)
        return self._follow(place)

    def _step(self, place: Place, step: str) -> Place:
        if found := self._declared(Place(place.path, place.key + step)):
            return found
        for module in [] if place.key else self.facts(place.path).reexports:
            self._hops -= 1
            if self._hops > 0 and (passed := self._resolve(place.path, module + step)).key.startswith("@"):
                return passed
        place = self._follow(place)
        return Place(place.path, place.key + step)

    def _follow(self, place: Place) -> Place:
        if place.key.startswith("*") and not self._declared(place):
            # One place for the whole service, so that what its files say about the name meets.
            return self._undeclared.setdefault((self.service(place.path), place.key), place)
        place = self._declared(place) or place
        facts = self.facts(place.path)
        if self._hops <= 0 or place.key in facts.routers or facts.aliases.get(place.key, place.key) == place.key:
            is_package_name = place.path.endswith(".go") and place.key.startswith(".")
            package = self._packages.get(posixpath.dirname(place.path)) if is_package_name else None
            return Place(package[0], place.key) if package and place.key not in facts.routers else place
        self._hops -= 1
        return self._resolve(place.path, facts.aliases[place.key])

    def _declared(self, place: Place) -> Place | None:
        """The same reference in the file that says what it is."""
        candidates = [place.path]
        if place.key.startswith("*"):
            found = nearest(place.path, self._shared.get(place.key, ()))
            is_own = len(found) == 1 and (
                place.path.endswith(".cs") or self.service(found[0]) == self.service(place.path)
            )
            candidates += found if is_own else []
        elif place.key.startswith(".") and place.path.endswith(".go"):
            candidates += self._packages.get(posixpath.dirname(place.path), ())
        for path in candidates:
            if place.key in self.facts(path).routers or place.key in self.facts(path).aliases:
                return Place(path, place.key)
        return None

    def _imported(self, path: str, module: str, steps: list[str]) -> tuple[str | None, list[str]]:
        """The file of a module, and the steps that are left inside it."""
        if path.endswith(".go"):
            parts = module.split("/")
            folders = ("/".join(parts[start:]) for start in range(1, len(parts)))
            places = (join(root, folder) for folder in folders for root in (self.service(path), ""))
            return next((self._packages[place][0] for place in places if place in self._packages), None), steps
        target, used = self._file(path, module), 0
        for count, step in enumerate(steps if family_of(path) == "python" else [], 1):
            module = module.removesuffix(".") + step
            if step.startswith("#"):
                break
            if (deeper := self._file(path, module)) != target:
                target, used = deeper, count
        # A package may export, under a submodule's name, the thing of that name inside it.
        return target, steps[used:] or steps[-1:]

    def _file(self, path: str, module: str) -> str | None:
        family = family_of(path)
        if family not in self._resolvers:
            files = dict.fromkeys(sorted(p for p in self._paths if family_of(p) == family), FileImports())
            make = python.Resolver if family == "python" else javascript.Resolver
            self._resolvers[family] = files, make(Sources(files, self._read_nearby))
        files, resolver = self._resolvers[family]
        files[path] = FileImports((module,))
        return next(resolver(path), None)

    def _read_nearby(self, path: str) -> str | None:
        """The resolvers ask for a manifest in every folder. Only those above a file with facts matter here."""
        return self._read(path) if posixpath.dirname(path) in self._folders else None
