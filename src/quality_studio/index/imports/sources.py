"""What is known about the files before their imports are resolved."""

import posixpath
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from quality_studio.formats.record import SparseRecord


class FileImports(SparseRecord, frozen=True):
    """What one file says. It follows from the file's text and language alone, so it can be cached."""

    imports: tuple[str, ...] = ()  # modules, paths or qualified names
    namespaces: tuple[str, ...] = ()  # its own
    declares: tuple[str, ...] = ()  # the names that other files can use
    opens: tuple[str, ...] = ()  # namespaces whose names it can use unqualified
    opens_globally: tuple[str, ...] = ()  # the same, for its whole project
    uses: tuple[str, ...] = ()  # names that may be declared elsewhere


class Sources(NamedTuple):
    """The files of one family of languages."""

    files: Mapping[str, FileImports]
    read: Callable[[str], str | None]


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path, nearest first. The root is the empty string."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def join(folder: str, *parts: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, *parts))
    return "" if path == "." else path


def nearest(path: str, candidates: Sequence[str]) -> Sequence[str]:
    """Those of the sorted candidates that share the deepest folder with `path`."""
    for folder in ancestors(path):
        if not folder or len(candidates) < 2:
            break
        if below := candidates[bisect_left(candidates, folder + "/") : bisect_left(candidates, folder + "0")]:
            return below  # "0" is the character after "/"
    return candidates
