"""What the server knows: the board, kept current by watching the working tree, and who is listening."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from watchfiles import awatch

from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.repo import git
from quality_studio.repo.repository import Repository
from quality_studio.runs.history import list_runs
from quality_studio.server.board import Board
from quality_studio.standing.survey import Survey
from quality_studio.standing.triage import today

Event = tuple[str, str]  # its name and its data
_LATEST_RUNS = 5
_RUN_POLL = 0.25
_GIT_SIGNS = (".git/HEAD", ".git/logs/HEAD", ".git/info/exclude", ".git/info/attributes")


class Studio:
    def __init__(self, root: Path, flags: Mapping[str, Any]) -> None:
        self.root = root
        self.flags = flags  # those of `quality serve`, which every run starts from
        self.closing = asyncio.Event()
        self._board: Board | QualityError = QualityError("system", "The repository could not be scanned.", "Restart.")
        self._scanned = threading.Event()
        self._building = threading.Lock()
        self._listeners: set[asyncio.Queue[Event | None]] = set()

    @property
    def repository(self) -> Repository:
        """A new one each time, since one remembers which folders are no links."""
        return Repository(self.root)

    @property
    def board(self) -> Board:
        """Call it outside the event loop: the first call waits for the first scan."""
        self._scanned.wait()
        board = self._board
        if isinstance(board, Board) and board.survey.triage.day != today():  # waivers may have lapsed
            board = self.refresh(None)
        if isinstance(board, QualityError):
            raise board
        return board

    def refresh(self, paths: Collection[str] | None) -> Board | QualityError:
        """Looks at these paths again, or with None at everything."""
        with self._building:
            previous = self._board if isinstance(self._board, Board) else None
            try:
                survey = previous.survey.refreshed(paths) if previous and paths else Survey(self.repository)
                board = Board(survey, previous)
                board.warm()
                self._board = board
            except QualityError as error:
                self._board = error
            finally:
                self._scanned.set()
            return self._board

    @contextmanager
    def listening(self) -> Iterator[asyncio.Queue[Event | None]]:
        queue: asyncio.Queue[Event | None] = asyncio.Queue(64)
        self._listeners.add(queue)
        try:
            yield queue
        finally:
            self._listeners.discard(queue)

    def _tell(self, event: Event | None) -> None:
        for queue in self._listeners:
            if queue.full():
                queue.get_nowait()
            queue.put_nowait(event)

    def close(self) -> None:
        """Ends the event streams, which would otherwise keep the server from stopping."""
        self.closing.set()
        self._scanned.set()
        self._tell(None)

    async def follow_files(self) -> None:
        async for paths in self._changes():
            with suppress(OSError):  # the tree moved under the scan, so another change is on its way
                if await asyncio.to_thread(self._take_in, paths):
                    self._tell(("changed", "{}"))

    async def _changes(self) -> AsyncIterator[set[str] | None]:
        """First None, once the watch is in place, so that no edit falls between it and the first scan."""
        for polling in (None, True):  # the system may allow fewer watches than there are folders
            first = True
            with suppress(OSError):
                async for changes in awatch(
                    self.root,
                    watch_filter=None,
                    debounce=200,
                    step=25,
                    rust_timeout=100,
                    yield_on_timeout=True,
                    stop_event=self.closing,
                    force_polling=polling,
                    poll_delay_ms=1000,
                    ignore_permission_denied=True,
                ):
                    if first or changes:
                        yield (
                            None
                            if first
                            else {Path(os.path.relpath(path, self.root)).as_posix() for _, path in changes}
                        )
                    first = False
                return

    def _take_in(self, paths: set[str] | None) -> bool:
        """Whether anything that is shown may have changed."""
        board = self._board
        if paths is None or not isinstance(board, Board):
            self.refresh(None)
            return True
        if relevant := set(self._relevant(board, paths)):
            self.refresh(relevant)
        return bool(relevant) or any(path in _GIT_SIGNS or path.startswith(layout.FOLDER) for path in paths)

    def _relevant(self, board: Board, paths: set[str]) -> Iterator[str]:
        unknown = []
        for path in paths:
            if path in board.survey.sources.listed or path.startswith(".git/info/"):
                yield path
            elif layout.FOLDER in path.split("/"):
                yield from self._own_files(path)
            elif path.partition("/")[0] not in (".git", "."):
                unknown.append(path)
        folders = board.outline.folders
        moved = [path for path in unknown if os.path.lexists(self.root / path) or path in folders]
        yield from set(moved) - git.ignored(self.root, moved) if moved else ()

    def _own_files(self, path: str) -> Iterator[str]:
        """A new folder may get its files before it is watched, and a folder that goes takes them along unannounced."""
        place = self.root / path
        if place.is_dir() and not place.is_symlink():
            inside = (file.relative_to(self.root).as_posix() for file in place.rglob("*") if file.is_file())
            yield from filter(_bears_on_states, inside)
        elif _bears_on_states(path) or "." not in place.name[1:]:
            yield path

    async def follow_runs(self) -> None:
        """Runs live in other processes, the command line's too, so the journal is what tells of them."""
        told = ""
        while not self.closing.is_set():
            if self._listeners:
                with suppress(QualityError, OSError):
                    runs = msgspec.json.encode(
                        await asyncio.to_thread(list_runs, self.repository, _LATEST_RUNS)
                    ).decode()
                    if runs != told:
                        self._tell(("runs", runs))
                        told = runs
            await asyncio.sleep(_RUN_POLL)


def _bears_on_states(path: str) -> bool:
    inputs = path == layout.SCOPE or path.startswith((layout.GUIDELINES, layout.TRIAGE))
    return not path.endswith(".tmp") and (inputs or layout.is_sidecar_name(path.rpartition("/")[2]))
