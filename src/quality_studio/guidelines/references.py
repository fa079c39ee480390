"""Reads the file that a guideline takes its text from. Only a file that could be sent as source may be read."""

import posixpath
from typing import NamedTuple

import msgspec

from quality_studio.formats import layout
from quality_studio.source.paths import is_own
from quality_studio.source.scope import Exclusion
from quality_studio.source.tree import Tree

MAX_BYTES = 64_000
_MOST_LINKS = 8


class ReferencedFile(NamedTuple):
    paths: tuple[str, ...]  # the one that was named, then the target of each link
    text: str  # unmasked


class BadReference(Exception):
    """The message names the file, and says why it cannot be used."""


def reference_to(path: str) -> bytes:
    """Returns a guideline that takes all its text from this file."""
    return b"---\ntextFrom: " + msgspec.json.encode(path.encode(errors="replace").decode()) + b"\n---\n"


def linked_file(link: str, target: str) -> str:
    """Returns the path from the repository's root that a link points to. The disk is not asked."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target.replace("\\", "/")))


def read_referenced(tree: Tree, written_path: str) -> ReferencedFile:
    """Raises `BadReference`. Links are followed, as from CLAUDE.md to AGENTS.md, and each step is checked."""
    path = posixpath.normpath(written_path.replace("\\", "/"))
    paths = []
    for _ in range(_MOST_LINKS):
        _check_place(tree, path)
        paths.append(path)
        target = tree.link_target(path)
        if target is None:
            return ReferencedFile(tuple(paths), _text_of(tree, path))
        path = linked_file(path, target)
    raise BadReference(f"{paths[0]} leads through too many links")


def _check_place(tree: Tree, path: str) -> None:
    if path.startswith("/") or path[1:2] == ":" or path.partition("/")[0] == "..":
        raise BadReference(f"{path} is an absolute path, or outside the repository")
    if is_own(path):
        raise BadReference(f"{path} is in a {layout.FOLDER} folder")
    exclusion = tree.scope.by_name(path, {})
    if isinstance(exclusion, Exclusion) and exclusion.category == "secret":
        raise BadReference(f"{path} may hold secrets")
    if isinstance(exclusion, Exclusion) and exclusion.category == "scope":
        raise BadReference(f"{path} is excluded by {layout.SCOPE}")


def _text_of(tree: Tree, path: str) -> str:
    text = tree.unmasked_text(path)
    if text is None:
        raise BadReference(f"{path} is missing, ignored by git, encrypted or no regular file")
    if "\0" in text:
        raise BadReference(f"{path} is binary, or UTF-16 with no BOM")
    if len(text.encode()) > MAX_BYTES:
        raise BadReference(f"{path} is larger than the limit of {MAX_BYTES // 1000} kB")
    return text
