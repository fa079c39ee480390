"""Which paths of the working tree have changed, and which of those can change what is shown."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from pathlib import Path

from watchfiles import awatch

from quality_studio.formats import layout
from quality_studio.server.state_cache import StateCache
from quality_studio.system import git


async def changes_in(root: Path, closing: asyncio.Event) -> AsyncIterator[set[str] | None]:
    """First None, once the watch is in place, so that no edit falls between it and the first scan."""
    for polling in (None, True):  # the system may allow fewer watches than there are folders
        first = True
        with suppress(OSError):
            async for changes in awatch(
                root,
                watch_filter=None,
                debounce=200,
                step=25,
                rust_timeout=100,
                yield_on_timeout=True,
                stop_event=closing,
                force_polling=polling,
                poll_delay_ms=1000,
                ignore_permission_denied=True,
            ):
                if first or changes:
                    yield None if first else {Path(os.path.relpath(path, root)).as_posix() for _, path in changes}
                first = False
            return


def relevant_to(cache: StateCache, paths: set[str]) -> Iterator[str]:
    root, unknown = cache.state.repository.root, []
    for path in paths:
        if path in cache.state.tree.listed or path.startswith(".git/info/"):
            yield path
        elif layout.FOLDER in path.split("/"):
            yield from _own_files(root, path)
        elif path.partition("/")[0] not in (".git", "."):
            unknown.append(path)
    moved = [path for path in unknown if os.path.lexists(root / path) or path in cache.outline.folders]
    yield from set(moved) - git.ignored(root, moved) if moved else ()


def _own_files(root: Path, path: str) -> Iterator[str]:
    """A new folder may get its files before it is watched, and a folder that goes takes them along unannounced."""
    place = root / path
    if place.is_dir() and not place.is_symlink():
        inside = (file.relative_to(root).as_posix() for file in place.rglob("*") if file.is_file())
        yield from filter(_bears_on_states, inside)
    elif _bears_on_states(path) or "." not in place.name[1:]:
        yield path


def _bears_on_states(path: str) -> bool:
    inputs = path == layout.SCOPE or path.startswith((layout.GUIDELINES, layout.TRIAGE))
    return not path.endswith(".tmp") and (inputs or layout.is_sidecar_name(path.rpartition("/")[2]))
