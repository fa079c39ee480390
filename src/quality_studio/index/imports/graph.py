"""The import graph: facts from each file's syntax tree, then resolution within each family of languages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from quality_studio.index.imports import go, includes, javascript, namespaces, python, rust
from quality_studio.index.imports.sources import FileImports, Sources
from quality_studio.index.languages import language_of
from quality_studio.index.parsing import parse

if TYPE_CHECKING:
    from tree_sitter import Node

_Resolver = Callable[[Sources], Callable[[str], Iterable[str]]]
# Languages with the same resolver can import each other.
_LANGUAGES: dict[str | None, tuple[Callable[[Node], FileImports], _Resolver]] = {
    "python": (python.extract, python.Resolver),
    **dict.fromkeys(("javascript", "typescript", "tsx"), (javascript.extract, javascript.Resolver)),
    **dict.fromkeys(("java", "kotlin"), (namespaces.extract_jvm, namespaces.Resolver)),
    **dict.fromkeys(("c", "cpp"), (includes.extract_c, includes.CResolver)),
    "csharp": (namespaces.extract_csharp, namespaces.CSharpResolver),
    "php": (namespaces.extract_php, namespaces.PhpResolver),
    "go": (go.extract, go.Resolver),
    "rust": (rust.extract, rust.Resolver),
    "ruby": (includes.extract_ruby, includes.RubyResolver),
}


def file_imports(path: str, text: str) -> FileImports | None:
    """What the file imports and declares; None for a language without a grammar."""
    tree = parse(path, text)
    return _LANGUAGES[language_of(path)][0](tree.root_node) if tree else None


def import_graph(
    paths: Sequence[str], read: Callable[[str], str | None], facts: Callable[[str], FileImports | None] | None = None
) -> dict[str, set[str]]:
    """For each path, the other paths that it imports. Imports for a type checker only are left out.

    `read` is also asked for manifests that may not exist, once each. `facts` stands in for `file_imports`.
    """

    def extract(path: str) -> FileImports | None:
        text = read(path)
        return None if text is None else file_imports(path, text)

    families: dict[_Resolver, dict[str, FileImports]] = {}
    for path in sorted(paths):
        if language := _LANGUAGES.get(language_of(path)):
            families.setdefault(language[1], {})[path] = (facts or extract)(path) or FileImports()
    graph: dict[str, set[str]] = {path: set() for path in paths}
    manifest = cache(lambda path: None if path.startswith(("/", "../")) else read(path))
    for resolver, files in families.items():
        resolve = resolver(Sources(files, manifest))
        graph.update({path: set(resolve(path)) - {path} for path in files})
    return graph


@dataclass(frozen=True)
class ImportGraph:
    imports: Mapping[str, set[str]]
    importers: Mapping[str, set[str]]

    @classmethod
    def of(cls, imports: Mapping[str, set[str]]) -> ImportGraph:
        importers: dict[str, set[str]] = {}
        for path, targets in imports.items():
            for target in targets:
                importers.setdefault(target, set()).add(path)
        return cls(imports, importers)
