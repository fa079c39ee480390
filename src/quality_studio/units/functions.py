"""The function units of source files."""

from collections.abc import Iterable

import msgspec

from quality_studio.formats.hashes import hex_of
from quality_studio.index.languages import language_of
from quality_studio.source.tree import Tree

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

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end


def functions_in(path: str, text: str) -> dict[str, Function]:
    """Returns the functions of a file by symbol, in source order."""
    from quality_studio.index.definitions import definitions

    functions = {}
    for definition in definitions(path, text):
        if definition.role == "function":
            functions[definition.symbol_id] = Function(
                digest=bytes.fromhex(hex_of(text[definition.start : definition.end])),
                line=definition.line,
                end_line=definition.end_line,
                start=definition.start,
                end=definition.end,
            )
    return functions


def scan_functions(tree: Tree, paths: Iterable[str]) -> dict[str, dict[str, Function]]:
    """Returns the functions of each file whose language has a grammar."""

    def parse(path: str) -> dict[str, Function]:
        return functions_in(path, tree.unmasked_text(path) or "")

    parsable = [path for path in paths if language_of(path)]
    return tree.derive("functions", dict[str, Function], parsable, parse, few=_QUICKER_THAN_THE_CACHE)
