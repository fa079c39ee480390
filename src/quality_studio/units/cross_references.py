"""Resolves a use to its definition, and a definition to its uses, across the files of a tree."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from threading import RLock

from quality_studio.index.chains import last_step
from quality_studio.index.definitions import Definition
from quality_studio.index.languages import all_languages, family_of
from quality_studio.index.linking.links import FamilyLinks
from quality_studio.index.linking.meaning import Located
from quality_studio.index.linking.modules import is_entry_module, module_name
from quality_studio.index.symbols import Declaration, FileSymbols, owner_in
from quality_studio.index.words import words_in
from quality_studio.units.earlier_definitions import RestoredSources
from quality_studio.units.family_sources import FamilySources
from quality_studio.units.hierarchy import Hierarchy
from quality_studio.units.shortlist import files_without
from quality_studio.units.targets import Target, declared_by_name, named_targets, reached_by_name, targets_of
from quality_studio.units.use_search import Use, UseSearch

__all__ = ["CrossReferences", "Target", "Use"]

_DOTTED_NAME = re.compile(r"#?[\w$]+(?:\.#?[\w$]+){0,9}[?!]?")
_MASKED_AT_ONCE = 20  # files


class CrossReferences:
    """Results name only reviewable files. They and their order depend on the files alone, never on the cache."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self._families: dict[str, tuple[FamilySources, FamilyLinks]] = {}
        self._lock = RLock()

    def targets(self, path: str) -> list[Target]:
        """Returns the definitions in other files that this file uses."""
        if not family_of(path) or not self._hierarchy.is_reviewable(path):
            return []
        with self._family(family_of(path)) as (_, links):
            return targets_of(links, path)

    def defined_on(self, path: str, lines: Container[int]) -> list[Declaration]:
        """Returns the definitions that start on these lines, in source order. They come from the cache, unparsed."""
        if not family_of(path):
            return []
        found = []
        with self._family(family_of(path)) as (sources, _):
            for namesakes in sources.symbols(path).symbols.values():
                found += [symbol for symbol in namesakes if symbol.symbol_id and symbol.line in lines]
        found.sort(key=lambda symbol: symbol.line)
        return [Declaration(symbol.symbol_id, symbol.name, symbol.role, symbol.is_public) for symbol in found]

    def uses(self, path: str, definitions: Sequence[Definition | Declaration]) -> list[Use]:
        """Returns the uses of these definitions of `path` in other files, also through a base or an interface.

        A definition may be from an earlier text of the file. Where a name has too many uses to resolve, the far ones
        are found by their text and are not certain.
        """
        if not family_of(path) or not definitions:
            return []
        with self._family(family_of(path)) as (sources, links):
            if sources.is_only_in(path, _words_of(path, definitions, sources.symbols(path))):
                return []
            today: dict[str, list[Located]] = {}
            for located in links.linker.symbols_in(path):
                today.setdefault(located.symbol.symbol_id or located.symbol.qualified, []).append(located)
            symbols: list[Located] = []
            for entry in definitions:
                symbols += today.get(entry.symbol_id, ())
            if lost := [entry for entry in definitions if entry.symbol_id not in today]:
                restored = RestoredSources(sources, path, lost)
                links = FamilyLinks(sources.family, restored)
                symbols += [Located(path, symbol) for symbol in restored.restored]
            return UseSearch(links, sources, path).uses_of(symbols)

    def named(self, name: str, near: str) -> list[Target]:
        """Returns the definitions of `name` or `Type.name`, and their overrides. What `near` reaches is first."""
        name = name.strip().removesuffix("()").replace("::", ".").removeprefix("self.").removeprefix("this.")
        if not _DOTTED_NAME.fullmatch(name):
            return []
        definitions = []
        with self._lock:
            for family in sorted(self._paths, key=lambda family: (family != family_of(near), family)):
                with self._family(family) as (_, links):
                    symbols = declared_by_name(links, name, near)
                    if family == family_of(near):
                        symbols.sort(key=lambda located: not links.linker.is_connected(near, located))
                        symbols = reached_by_name(links, name, near) + symbols
                    definitions += [(links, located) for located in symbols]
            return named_targets(definitions)

    def lines_with(self, text: str, limit: int) -> list[tuple[str, int]]:
        """Returns the path and line of the first `limit` lines on which `text` starts, once secrets are masked."""
        places: list[tuple[str, int]] = []
        if not text.strip() or limit < 1:
            return places
        for path in self._files_with_text(text):
            masked = self._hierarchy.tree.text(path) or ""
            line = 1
            counted_up_to = 0
            while (start := masked.find(text, counted_up_to)) >= 0:
                line += masked.count("\n", counted_up_to, start)
                places.append((path, line))
                if len(places) == limit:
                    return places
                counted_up_to = masked.find("\n", start)
                if counted_up_to < 0:
                    break
                counted_up_to += 1
                line += 1
        return places

    def _files_with_text(self, text: str) -> Iterator[str]:
        """Yields the files whose unmasked text holds it, in order."""
        tree = self._hierarchy.tree
        paths = sorted(path for path, info in self._hierarchy.files.items() if info.content_hash)
        without: set[str] = set()
        if pieces := words_in(text):  # a whole text may be escaped or encoded otherwise on the disk
            without = files_without(tree, paths, ["-F", "-e", max(pieces, key=len).decode()[:200]])
        batch = []
        for path in paths:
            if path not in without and text in (tree.unmasked_text(path) or ""):
                batch.append(path)
            if len(batch) == _MASKED_AT_ONCE or (batch and path == paths[-1]):
                if tree.repository:
                    tree.prefetch(batch)
                yield from batch
                batch = []

    @contextmanager
    def _family(self, family: str) -> Iterator[tuple[FamilySources, FamilyLinks]]:
        with self._lock:
            if family not in self._families:
                sources = FamilySources(self._hierarchy, family, self._paths.get(family, []))
                self._families[family] = (sources, FamilyLinks(family, sources))
            sources, links = self._families[family]
            yield sources, links
            sources.save()

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        """The sorted files that the index can read, by their family of languages."""
        families = {}
        for language in all_languages():
            for extension in language.extensions:
                families[extension] = language.family
        paths: dict[str, list[str]] = {}
        for path in sorted(self._hierarchy.files):
            family = families.get(path[path.rfind(".") :].lower())  # `family_of` takes five times as long
            if family and self._hierarchy.is_reviewable(path):
                paths.setdefault(family, []).append(path)
        return paths


def _words_of(path: str, definitions: Sequence[Definition | Declaration], today: FileSymbols) -> list[bytes]:
    """Returns words of which every use has one. A constructor goes by its type, and a default export by its file."""
    names: set[str] = set()
    for definition in definitions:
        names.update((definition.name, owner_in(definition.symbol_id).rpartition(".")[2]))
    for alias, chain in (today.aliases | today.exports).items():
        if last_step(chain) in names:
            names.add(alias)
    if family_of(path) == "javascript":
        names.update(("require", "from") if is_entry_module(path) else (module_name(path),))
    return sorted(set(words_in(" ".join(names))))
