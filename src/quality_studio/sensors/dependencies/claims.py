"""Which audit answers for which file. No file has two: a sensor that is unavailable caps the grade."""

import posixpath
import re
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import lru_cache

from quality_studio.formats import layout
from quality_studio.sensors.contract import Context
from quality_studio.sensors.dependencies.audit import listing, text_or_nothing
from quality_studio.sensors.dependencies.manifests import MANIFESTS, Declared, read_manifest
from quality_studio.sensors.dependencies.requirements import PYLOCK, read_requirements
from quality_studio.sensors.tool_paths import parents_of
from quality_studio.system.programs import find_program
from quality_studio.system.tools import Unavailable

NPM, PIP, DOTNET, OSV = "npm-audit", "pip-audit", "dotnet-audit", "osv-scanner"
NUGET_LOCK = "packages.lock.json"
_LOCKS_BY_FAMILY = {
    "npm": "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock",
    "python": "poetry.lock uv.lock pdm.lock Pipfile.lock",
    "nuget": f"{NUGET_LOCK} packages.config",
    "cargo": "Cargo.lock",
    "composer": "composer.lock",
    "ruby": "Gemfile.lock",
    "java": "gradle.lockfile buildscript-gradle.lockfile bom.cdx.json",
    "dart": "pubspec.lock",
    "elixir": "mix.lock",
    "go": "go.mod",
    "conan": "conan.lock",
    "r": "renv.lock",
}
LOCK_NAMES = {name.lower(): name for names in _LOCKS_BY_FAMILY.values() for name in names.split()}
_FAMILIES = {name.lower(): family for family, names in _LOCKS_BY_FAMILY.items() for name in names.split()}
_REQUIREMENTS = re.compile(r"(?:^|[-_./])requirements(?:[-_./][^/]*)?\.txt$", re.IGNORECASE)
_SHARED_MSBUILD = ("directory.build.props", "directory.build.targets", "directory.packages.props")
_PACKAGE_REFERENCE = re.compile(r"PackageReference\b", re.IGNORECASE)
_WORD = re.compile(r"[a-z0-9_-]+(?:\.[a-z][a-z0-9_-]*)*")


def name_of(path: str) -> str:
    return posixpath.basename(path).lower()


def _words(text: str) -> set[str]:
    return {word.replace("_", "-").replace(".", "-") for word in _WORD.findall(text.lower())}


@lru_cache(maxsize=1)
def claims_of(context: Context) -> "Claims":
    """The four sensors share one look at the repository."""
    return Claims(context)


class Claims:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in context.tree.listed:
            if "/node_modules/" not in f"/{path}":
                self._by_name[name_of(path)].append(path)
        self._manifests = {
            path: read_manifest(name, self._text(path)) for name in MANIFESTS for path in self._by_name.get(name, ())
        }
        self._own_packages = {declared.name for declared in self._manifests.values() if declared}
        self.requirements = self._find_requirements()
        self._locks = {path: family for name, family in _FAMILIES.items() for path in self._by_name.get(name, ())}
        self._locks |= dict.fromkeys(self.requirements, "python")
        self._locks = {path: family for path, family in self._locks.items() if not self._holds_nothing(path)}
        self._locks_at: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path, family in self._locks.items():
            self._locks_at[family, layout.folder_of(path)].append(path)
            if name_of(layout.folder_of(path)) == "requirements":
                self._locks_at[family, layout.folder_of(layout.folder_of(path))].append(path)
        self._lock_text = lru_cache(maxsize=4)(self._text)
        self._words_in = lru_cache(maxsize=16)(lambda lock: _words(self._text(lock)))
        self.unlocked = {path: why for path in self._manifests if (why := self._why_unlocked(path))}

    def targets(self, sensor: str) -> list[str]:
        absent = {NPM: "npm", PIP: "pip-audit", DOTNET: "dotnet"} if find_program("osv-scanner") else {}
        taken_over = {owner for owner, program in absent.items() if not find_program(program)}
        owners = {path: self._owner(path) for path in self._locks}
        owners |= {path: OSV for path, owner in owners.items() if owner in taken_over}
        for path in self.unlocked:
            owner = {"npm": NPM, "python": PIP}.get(MANIFESTS[name_of(path)][0], OSV)
            owners[path] = OSV if owner in taken_over else owner
        for project in self._dotnet_projects():
            locks = [lock for lock in self._locks_at["nuget", layout.folder_of(project)] if name_of(lock) == NUGET_LOCK]
            if not (locks and DOTNET in taken_over):
                owners[project] = DOTNET
                owners |= dict.fromkeys(locks, "")  # the restore reads it
        return [path for path, owner in owners.items() if owner == sensor]

    def refuse_if_unlocked(self, targets: list[str]) -> None:
        """Where installing the program would not help, the missing lock is the reason to give."""
        if all(path in self.unlocked for path in targets):
            more = f" and {len(targets) - 1} more" * (len(targets) > 1)
            reason = f"{targets[0]}{more} cannot be audited: {self.unlocked[targets[0]]}."
            raise Unavailable(reason, "Write or renew the lock file, and do not let git ignore it.")

    def has_empty_manifest(self, lock: str) -> bool:
        """Whether it is right for this lock to hold no package."""
        beside = [
            declared
            for path, declared in self._manifests.items()
            if layout.folder_of(path) == layout.folder_of(lock) and MANIFESTS[name_of(path)][0] == self._locks[lock]
        ]
        return bool(beside) and all(declared and not declared.has_dependencies for declared in beside)

    def _text(self, path: str) -> str:
        return text_or_nothing(self._context, path)

    def _owner(self, lock: str) -> str:
        if name_of(lock) in ("package-lock.json", "npm-shrinkwrap.json"):
            return NPM
        return PIP if lock in self.requirements else OSV

    def _holds_nothing(self, lock: str) -> bool:
        text = (
            self._context.tree.unmasked_text(lock) if lock in self.requirements or name_of(lock) == "go.mod" else None
        )
        if text is None or PYLOCK.search(lock):
            return False
        if lock not in self.requirements:
            return not re.search(r"^[ \t]*require\b", text, re.MULTILINE)
        found = read_requirements(lock, text)
        return not found.pins and not found.gap(self.requirements)

    def _find_requirements(self) -> set[str]:
        """Those with a usual name, and the files that they include."""
        names = (name for name in self._by_name if name.endswith((".txt", ".toml")))
        waiting = [path for name in names for path in self._by_name[name]]
        found = {path for path in waiting if PYLOCK.search(path)}
        waiting = [path for path in waiting if _REQUIREMENTS.search(path)]
        while waiting:
            if (path := waiting.pop()) not in found:
                found.add(path)
                includes = read_requirements(path, self._text(path)).includes
                waiting += [include for include in includes if self._context.tree.unmasked_bytes(include) is not None]
        return found

    def _dotnet_projects(self) -> list[str]:
        def names_packages(path: str) -> bool:
            text = self._context.tree.unmasked_text(path)
            return text is None or bool(_PACKAGE_REFERENCE.search(text))

        shared = (path for name in _SHARED_MSBUILD for path in self._by_name.get(name, ()))
        folders = {layout.folder_of(path) for path in shared if names_packages(path)}
        names = (name for name in self._by_name if name.endswith((".csproj", ".fsproj", ".vbproj")))
        projects = (path for name in names for path in self._by_name[name])
        return [path for path in projects if folders.intersection(parents_of(path)) or names_packages(path)]

    def _why_unlocked(self, manifest: str) -> str | None:
        declared = self._manifests[manifest]
        if declared is None:
            return "it cannot be read as a manifest"
        if not declared.has_dependencies:
            return None
        locks = self._locks_of(manifest, declared)
        if not locks:
            return "it has dependencies but no lock file"
        missing = (
            name
            for name in declared.required
            if name not in self._own_packages and not any(_words(name) <= self._words_in(lock) for lock in locks)
        )
        return listing("its lock file lacks", missing)

    def _locks_of(self, manifest: str, declared: Declared) -> list[str]:
        """Those beside it, or else those of a workspace that it belongs to."""
        family = MANIFESTS[name_of(manifest)][0]
        own, *above = parents_of(manifest)
        return self._locks_at[family, own] or [
            lock
            for folder in above
            for lock in self._locks_at[family, folder]
            if self._has_member(lock, own.removeprefix(folder + "/"), declared)
        ]

    def _has_member(self, lock: str, folder: str, declared: Declared) -> bool:
        if name_of(lock) == "yarn.lock":  # version 1 does not name the members
            root = self._manifests.get(layout.join(layout.folder_of(lock), "package.json"))
            return any(fnmatchcase(folder, posixpath.normpath(glob)) for glob in (root.workspaces if root else ()))
        if name_of(lock) == "bom.cdx.json":
            return True
        # As npm and bun, pnpm, requirement files, uv, and Cargo name a member.
        marks = (
            f'"{folder}": {{',
            f"\n  {folder}:",
            f"./{folder}",
            f'= "{folder}" }}',
            f'\nname = "{declared.name}"\n',
        )
        return any(mark in self._lock_text(lock) for mark in marks)
