"""The source files of one family of languages, as the linker reads them: on demand, and through the cache."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from quality_studio.formats.hashes import content_hash
from quality_studio.formats.record import T
from quality_studio.index.imports import ModuleFinder
from quality_studio.index.paths import parent_of
from quality_studio.index.symbols import FileSymbols, file_symbols
from quality_studio.index.words import file_words
from quality_studio.source.secrets import mask
from quality_studio.units.hierarchy import Hierarchy
from quality_studio.units.shortlist import Shortlist
from quality_studio.units.symbol_store import SymbolStore

_FILES_IN_MEMORY = 1500
_HITS_IN_MEMORY = 1_000_000
_FILES_AT_ONCE = 500
_WORTH_SAVING = 20_000  # characters that were parsed
_SPARE_TEXTS = 2000
_FEW_VERSIONS = 8  # of one file, that the store still has


class FamilySources:
    def __init__(self, hierarchy: Hierarchy, family: str, paths: Sequence[str]) -> None:
        """`paths` are sorted and reviewable."""
        self.paths = paths
        self.symbols = lru_cache(maxsize=_FILES_IN_MEMORY)(self._load_symbols)
        self._hierarchy = hierarchy
        self.family = family
        self._store: SymbolStore | None = None
        self._is_store_broken = False
        self._paths_by_id: dict[int, list[str]] = {}
        self._unindexed: Shortlist | None = None  # None until the store is asked which texts it has
        self._hits: dict[tuple[bytes, ...], Sequence[str]] = {}
        self._hit_count = 0
        self._unsaved: dict[str, FileSymbols] = {}
        self._unsaved_characters = 0

    @cached_property
    def modules(self) -> ModuleFinder:
        return ModuleFinder(self.paths, self.read_manifest)

    def read_manifest(self, path: str) -> str | None:
        if path not in self._hierarchy.listed:
            return None
        return self._hierarchy.tree.unmasked_text(path)

    def manifests(self, name: str) -> dict[str, str]:
        texts = {}
        for path, info in self._hierarchy.listed.items():
            if path.endswith(name) and path.rpartition("/")[2] == name and info.category != "vendored":
                texts[parent_of(path)] = self.read_manifest(path) or ""
        return texts

    def characters(self, path: str) -> int:
        return self._hierarchy.files[path].characters

    def unmasked_text(self, path: str) -> str:
        """Returns the text, which is empty if the file is gone."""
        return self._hierarchy.tree.unmasked_text(path) or ""

    def _key(self, path: str, text_hash: str | None = None) -> str:
        text_hash = text_hash or self._hierarchy.files[path].content_hash or ""
        return text_hash[-32:] + path[path.rfind(".") :]

    def _read(self, path: str) -> tuple[str, str]:
        """Returns the key and the masked text of a file, which may have changed since the tree was scanned."""
        text = self.unmasked_text(path)
        return self._key(path, content_hash(text)), mask(text)

    # Symbols

    def _load_symbols(self, path: str) -> FileSymbols:
        if not self._hierarchy.is_reviewable(path):
            return FileSymbols()
        key = self._key(path)
        if symbols := self._unsaved.get(key) or self._with_store(lambda store: store.symbols(key)):
            return symbols
        key, text = self._read(path)
        symbols = file_symbols(path, text)
        self._unsaved[key] = symbols
        self._unsaved_characters += len(text)
        return symbols

    def save(self) -> None:
        """Stores what was parsed, once that is worth a write."""
        if self._unsaved_characters > _WORTH_SAVING:
            self._with_store(lambda store: store.add_symbols(self._unsaved))
            self._unsaved = {}
            self._unsaved_characters = 0

    # Words

    def files_with(self, *words: bytes) -> Sequence[str]:
        if not words:
            return ()
        if words not in self._hits:
            if self._hit_count > _HITS_IN_MEMORY:
                self._hits.clear()
                self._hit_count = 0
            self._hits[words] = self._with_store(lambda store: self._search(store, words))
            self._hit_count += len(self._hits[words]) + 10
        return self._hits[words]

    def _search(self, store: SymbolStore, words: Sequence[bytes]) -> list[str]:
        self._index(store, words)
        return self._paths_of(store.texts_with_all(words))

    def is_only_in(self, path: str, words: Sequence[bytes]) -> bool:
        """Tells whether no other file has any of the words. That is one search, where `files_with` needs many."""

        def search(store: SymbolStore) -> bool:
            self._index(store, words)
            ids = store.texts_with_any(words, limit=_FEW_VERSIONS)
            return len(ids) < _FEW_VERSIONS and set(self._paths_of(ids)) <= {path}

        return not words or self._with_store(search)

    def _paths_of(self, text_ids: Iterable[int]) -> list[str]:
        paths: list[str] = []
        for text_id in text_ids:
            paths += self._paths_by_id.get(text_id, ())
        return sorted(paths)

    def _index(self, store: SymbolStore, words: Sequence[bytes]) -> None:
        """Makes sure that the store has the words of every file that may hold one of these."""
        if self._unindexed is None:
            self._unindexed = Shortlist(self._hierarchy.tree, self._match_stored_texts(store))
        paths = self._unindexed.take(words)
        for start in range(0, len(paths), _FILES_AT_ONCE):
            paths_by_key: dict[str, list[str]] = {}
            words_by_key = {}
            for path in paths[start : start + _FILES_AT_ONCE]:
                key, text = self._read(path)
                paths_by_key.setdefault(key, []).append(path)
                words_by_key[key] = file_words(path, text)
            for key, text_id in store.add_words(words_by_key.items()).items():
                self._paths_by_id[text_id] = paths_by_key[key]

    def _match_stored_texts(self, store: SymbolStore) -> list[str]:
        """Notes the ids of the files whose words are stored, and returns the other files."""
        ids = store.text_ids()
        self._paths_by_id = {}
        unindexed = []
        for path in self.paths:
            if text_id := ids.get(self._key(path)):
                self._paths_by_id.setdefault(text_id, []).append(path)
            else:
                unindexed.append(path)
        return unindexed

    # The store

    def _with_store(self, action: Callable[[SymbolStore], T]) -> T:
        """A cache that is damaged, locked or cannot be written costs time, nothing else."""
        if not self._is_store_broken:
            try:
                self._store = self._store or self._open_store()
                return action(self._store)
            except (sqlite3.Error, OSError) as error:
                if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                    self._remove_store()
                self._is_store_broken = True
                self._store = None
                self._unindexed = None
        self._store = self._store or SymbolStore(None)
        return action(self._store)

    def _open_store(self) -> SymbolStore:
        store = SymbolStore(self._store_file())
        if not store.is_current() or store.text_count() > 3 * len(self.paths) + _SPARE_TEXTS:
            store.close()
            self._remove_store()
            return SymbolStore(self._store_file())
        return store

    def _store_file(self) -> Path | None:
        if repository := self._hierarchy.tree.repository:
            return repository.cache / f"symbols-{self.family}.sqlite"
        return None

    def _remove_store(self) -> None:
        with suppress(OSError):
            if file := self._store_file():
                file.unlink()
