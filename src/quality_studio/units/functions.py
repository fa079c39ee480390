"""The function units of source files."""

import os
from collections.abc import Iterable, Iterator

import msgspec

from quality_studio.formats.hashes import hex_of
from quality_studio.index.languages import language_of
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system.stat_cache import StatCache

_QUICKER_THAN_THE_CACHE = 8  # files; the cache of a large repository is tens of megabytes


class Function(msgspec.Struct, frozen=True, array_like=True, gc=False):
    digest: bytes  # half the size of its text, and a large repository has a million
    line: int
    end_line: int
    start: int
    end: int

    @property
    def content_hash(self) -> str:
        return "sha256:" + self.digest.hex()


def functions_in(path: str, text: str) -> dict[str, Function]:
    """By symbol, in source order."""
    from quality_studio.index.definitions import definitions

    return {
        found.symbol_id: Function(
            bytes.fromhex(hex_of(text[found.start : found.end])), found.line, found.end_line, found.start, found.end
        )
        for found in definitions(path, text)
        if found.role == "function"
    }


def scan_functions(tree: WorkingTree, paths: Iterable[str]) -> dict[str, dict[str, Function]]:
    def learn(files: list[tuple[str, os.stat_result]]) -> Iterator[dict[str, Function]]:
        return (functions_in(path, tree.unmasked_text(path) or "") for path, _ in files)

    parsable = list(filter(language_of, paths))
    if len(parsable) <= _QUICKER_THAN_THE_CACHE:
        return {path: functions_in(path, tree.unmasked_text(path) or "") for path in parsable}
    cache = StatCache[dict[str, Function]](tree.repository, "functions", dict[str, Function])
    return cache.look_up(parsable, learn)
