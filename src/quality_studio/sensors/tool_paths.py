"""Converts between the repository's paths and those that tools take and print."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from quality_studio.formats import layout
from quality_studio.source.secrets import mask
from quality_studio.system.text import one_line

_TITLE_LENGTH = 140
_DETAIL_LENGTH = 1000


def parents_of(path: str) -> Iterator[str]:
    """Yields the folders above a path, the nearest first and the root (".") last."""
    while path != ".":
        path = layout.folder_of(path)
        yield path


def repository_path(root: Path, printed: str, cwd: str = ".") -> str | None:
    """Returns a path that a tool printed as a path of the repository, or None if it lies outside.

    `cwd` is the repository's folder in which the tool ran.
    """
    path = os.path.normpath(os.path.join(root, cwd, printed))
    prefix = os.path.join(root, "")
    if not os.path.normcase(path).startswith(os.path.normcase(prefix)):
        return None
    return path[len(prefix) :].replace(os.sep, "/")


def as_argument(path: str, cwd: str) -> str:
    """Returns a path below `cwd` in a form that no tool takes for an option or a response file."""
    if cwd == ".":
        return f"./{path}"
    return "./" + path[len(cwd) + 1 :]


def title_and_detail(message: str, *roots: str | Path) -> tuple[str, str]:
    """Splits a tool's message into a short title and a detail, which is empty if the title says it all.

    Secrets are masked, and the `roots` and the home folder are taken out of the paths in it.
    """
    message = mask(message)  # first, because a secret that was cut short would not be recognised
    for root in roots:
        message = _replace_folder(message, str(root), "")
    message = _replace_folder(message, os.path.expanduser("~"), "~/")
    title = one_line(message.strip().partition("\n")[0], _TITLE_LENGTH)
    detail = one_line(message, _DETAIL_LENGTH)
    if detail == title:
        return title, ""
    return title, detail


def title_of(message: str, *roots: str | Path) -> str:
    """Returns only the title that `title_and_detail` makes."""
    title, _ = title_and_detail(message, *roots)
    return title


def _replace_folder(message: str, folder: str, replacement: str) -> str:
    """Replaces the folder wherever it starts a path, with either kind of slash and in `file:` addresses too."""
    parts = re.split(r"[/\\]", folder.rstrip("/\\"))
    if not any(parts) or parts[-1] not in message:
        return message
    pattern = r"[/\\]+".join(map(re.escape, parts))
    return re.sub(rf"(?<![\w.])(?:file:/*)?{pattern}[/\\]+", replacement, message)
