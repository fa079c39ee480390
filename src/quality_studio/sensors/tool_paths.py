"""The paths that tools print, as paths of the repository."""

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
    """Nearest first, and the root last."""
    while path != ".":
        path = layout.folder_of(path)
        yield path


def repository_path(root: Path, printed: str, cwd: str = ".") -> str | None:
    """None for a path outside the repository. `cwd` is the folder of it in which the tool ran."""
    path, prefix = os.path.normpath(os.path.join(root, cwd, printed)), os.path.join(root, "")
    inside = os.path.normcase(path).startswith(os.path.normcase(prefix))
    return path[len(prefix) :].replace(os.sep, "/") if inside else None


def as_argument(path: str, cwd: str) -> str:
    """A path below `cwd`, in a form that no tool takes for an option or a response file."""
    return "./" + (path if cwd == "." else path[len(cwd) + 1 :])


def title_and_detail(message: str, *roots: str | Path) -> tuple[str, str]:
    """The detail is empty where the title says it all. Neither names one of the `roots` or the home folder."""
    message = mask(message)  # a secret that was cut short would no longer be recognised
    for root, name in [*((root, "") for root in roots), (os.path.expanduser("~"), "~/")]:
        parts = re.split(r"[/\\]", str(root).rstrip("/\\"))
        if any(parts) and parts[-1] in message:
            folder = r"[/\\]+".join(map(re.escape, parts))
            message = re.sub(rf"(?<![\w.])(?:file:/*)?{folder}[/\\]+", name, message)
    title = one_line(message.strip().partition("\n")[0], _TITLE_LENGTH)
    detail = one_line(message, _DETAIL_LENGTH)
    return title, "" if detail == title else detail
