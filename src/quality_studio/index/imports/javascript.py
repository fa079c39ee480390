"""Imports in JavaScript and TypeScript."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec

from quality_studio.formats.record import Record
from quality_studio.index.imports.sources import FileImports, Sources, ancestors, join, nearest
from quality_studio.index.nodes import child_of, find_all, parts_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts")
_COMPILED = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_BUILD_FOLDER = re.compile(r"^(\./)?(dist|build|lib|out)/((esm|cjs|es|types)/)?")
# A string, to keep; or a comment or trailing comma, which tsconfig.json allows and JSON does not.
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[}\]])')


class _Options(Record, frozen=True):
    base_url: str | None = None
    paths: dict[str, list[str]] | None = None


class _Reference(Record, frozen=True):
    path: str = ""


class _Manifest(Record, frozen=True):
    """What is needed of package.json and tsconfig.json."""

    name: object = None
    main: object = None
    exports: object = None
    imports: object = None
    extends: str | list[str] = []
    references: tuple[_Reference, ...] = ()
    compiler_options: _Options = _Options()


def extract(root: Node) -> FileImports:
    imports = set()
    for node in find_all(root, {"import_statement", "export_statement", "import_require_clause", "call_expression"}):
        source = node.child_by_field_name("source")
        callee = node.child_by_field_name("function")
        if callee and callee.type in ("import", "identifier") and text_of(callee) in ("import", "require"):
            source = next(iter(parts_of(node.child_by_field_name("arguments"))), None)
        if source and source.type in ("string", "template_string") and not child_of(node, "type"):
            imports.add(text_of(source)[1:-1])
    return FileImports(tuple(sorted(imports)))


class Resolver:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._aliases: dict[str, dict[str, list[str]]] = {}
        self._packages: dict[str, _Manifest] = {}
        self._named: dict[str, list[str]] = defaultdict(list)
        for folder in {folder for path in sources.files for folder in ancestors(path)}:
            if package := self._manifest(join(folder, "package.json")):
                self._packages[folder] = package
            for config in (join(folder, "jsconfig.json"), join(folder, "tsconfig.json")):
                if sources.read(config) is not None:
                    self._aliases[folder] = self._read_aliases(config)
        for folder in sorted(self._packages, key=lambda folder: folder + "/"):
            self._named[str(self._packages[folder].name)].append(folder + "/")

    def __call__(self, path: str) -> Iterator[str]:
        for name in self._sources.files[path].imports:
            if target := next(filter(None, map(self._file, self._places(path, name.partition("?")[0]))), None):
                yield target

    def _places(self, path: str, name: str) -> Iterator[str]:
        if name.startswith("."):
            yield join(posixpath.dirname(path), name)
            return
        yield from _mapped(next((self._aliases[f] for f in ancestors(path) if f in self._aliases), {}), name)
        if name.startswith("#"):
            for folder in [f for f in ancestors(path) if f in self._packages][:1]:
                yield from _sources_of(folder, _mapped(self._packages[folder].imports, name))
        parts = name.split("/")
        length = 2 if name.startswith("@") else 1
        rest = "/".join(parts[length:])
        for folder in nearest(path, self._named.get("/".join(parts[:length]), ()))[:1]:
            package = self._packages[folder[:-1]]
            entries = list(_mapped(package.exports, f"./{rest}" if rest else "."))
            entries += [] if rest else _strings([package.exports, package.main])
            yield from _sources_of(folder[:-1], [*entries, f"src/{rest}", rest])

    def _file(self, place: str) -> str | None:
        stems = (place, _COMPILED.sub("", place), join(place, "index"))
        if place in self._sources.files:
            return place
        return next((s + e for s in stems for e in _EXTENSIONS if s + e in self._sources.files), None)

    def _read_aliases(self, config: str) -> dict[str, list[str]]:
        """`paths` and `baseUrl` as one map to places in the repository, through `extends` and `references`."""
        base, paths, paths_folder = None, None, ""
        pending, seen = [config], set()
        while pending:
            config = pending.pop()
            if config in seen or not (manifest := self._manifest(config)):
                continue
            seen.add(config)
            folder, options = posixpath.dirname(config), manifest.compiler_options
            if base is None and options.base_url is not None:
                base = join(folder, options.base_url)
            if paths is None and options.paths is not None:
                paths, paths_folder = options.paths, folder
            others = [*(reference.path for reference in manifest.references), *_strings(manifest.extends)]
            pending += [join(folder, other.removesuffix(".json") + ".json") for other in others]
        root = paths_folder if base is None else base
        aliases = {key: [join(root, target) for target in targets] for key, targets in (paths or {}).items()}
        if base is not None:
            aliases.setdefault("*", []).append(join(base, "*"))
        return aliases

    def _manifest(self, path: str) -> _Manifest | None:
        text = self._sources.read(path)
        try:
            return msgspec.json.decode(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text or "")), type=_Manifest)
        except (msgspec.DecodeError, RecursionError):
            return None  # a broken manifest resolves nothing, as for the language's own tools


def _mapped(patterns: object, name: str) -> Iterator[str]:
    """The targets of the patterns that match: the exact one, then those with a `*` by the length of their prefix."""
    if not isinstance(patterns, dict):
        return
    yield from _strings(patterns.get(name))
    for key in sorted((key for key in patterns if "*" in key), key=lambda key: -key.index("*")):
        prefix, _, suffix = key.partition("*")
        if name.startswith(prefix) and name.endswith(suffix):
            middle = name.removeprefix(prefix).removesuffix(suffix)
            yield from (target.replace("*", middle) for target in _strings(patterns[key]))


def _strings(value: object) -> Iterator[str]:
    """The paths in an entry of a manifest, under whichever conditions, but not those of other subpaths."""
    pending = [value]
    while pending:
        match pending.pop():
            case str(path):
                yield path
            case list(items):
                pending.extend(reversed(items))
            case dict(conditions):
                pending.append([item for key, item in conditions.items() if not key.startswith("./")])


def _sources_of(folder: str, entries: Iterable[str]) -> Iterator[str]:
    """A package's entries often name build output, which is not in the repository."""
    for entry in entries:
        yield join(folder, entry)
        yield join(folder, _BUILD_FOLDER.sub("src/", entry))
