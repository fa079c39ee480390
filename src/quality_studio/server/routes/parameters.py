"""Parameters that several routes share."""

from collections.abc import Iterable
from typing import Annotated, Literal

from litestar.params import Parameter

from quality_studio.server.outline import no_such_unit
from quality_studio.state.working import WorkingState

Offset = Annotated[int, Parameter(ge=0, le=10**9)]
Limit = Annotated[int, Parameter(ge=1, le=1000)]
KindOrAll = Literal["code", "security", "performance", "all"]
LevelOrAll = Literal["project", "module", "namespace", "file", "function", "all"]


def checked_paths(state: WorkingState, paths: Iterable[str]) -> list[str]:
    """Returns the paths in their normal form.

    Only listed files and the folders above them are accepted, so that no request reaches outside the repository.
    """
    checked = []
    for given in paths:
        path = _normalize(given)
        if path != "." and path not in state.tree.listed and not state.tree.has_files_below(path):
            raise no_such_unit(path)
        checked.append(path)
    return checked


def _normalize(path: str) -> str:
    trimmed = path.removeprefix("./").rstrip("/")
    if trimmed:
        return trimmed
    if path.startswith("/"):  # the root of the file system, not of the repository
        return path
    return "."
