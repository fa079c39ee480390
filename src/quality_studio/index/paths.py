"""Paths within a repository. They use forward slashes, and the root is the empty string."""

import posixpath
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence


def ancestors(path: str) -> Iterator[str]:
    """Yields the folders above a path, nearest first."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def folders_above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        folders.update(ancestors(path))
    return folders


def nearest_folder(path: str, folders: Container[str]) -> str | None:
    """Returns the deepest of the folders that holds `path`."""
    for folder in ancestors(path):
        if folder in folders:
            return folder
    return None


def join(folder: str, *parts: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, *parts))
    return "" if path == "." else path


def nearest(path: str, candidates: Sequence[str]) -> Sequence[str]:
    """Returns those of the sorted candidates that share the deepest folder with `path`."""
    for folder in ancestors(path):
        if not folder or len(candidates) < 2:
            break
        first = bisect_left(candidates, folder + "/")
        end = bisect_left(candidates, folder + "0")  # "0" is the character after "/"
        if first < end:
            return candidates[first:end]
    return candidates
