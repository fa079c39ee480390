"""What the server knows: the board, kept current by watching the working tree, and who is listening."""

import asyncio
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.runs.history import list_runs
from quality_studio.server.state_cache import StateCache
from quality_studio.server.watching import changes_in, relevant_to
from quality_studio.state.decisions import today
from quality_studio.state.working import WorkingState
from quality_studio.system.repository import Repository

Event = tuple[str, str]  # its name and its data
_LATEST_RUNS = 5
_RUN_POLL = 0.25
_GIT_SIGNS = (".git/HEAD", ".git/logs/HEAD", ".git/info/exclude", ".git/info/attributes")


class Studio:
    def __init__(self, root: Path, flags: Mapping[str, Any]) -> None:
        self.root = root
        self.flags = flags  # those of `quality serve`, which every run starts from
        self.closing = asyncio.Event()
        self._cache: StateCache | QualityError = QualityError(
            "system", "The repository could not be scanned.", "Restart."
        )
        self._scanned = threading.Event()
        self._building = threading.Lock()
        self._listeners: set[asyncio.Queue[Event | None]] = set()

    @property
    def repository(self) -> Repository:
        """A new one each time, since one remembers which folders are no links."""
        return Repository(self.root)

    @property
    def cache(self) -> StateCache:
        """Call it outside the event loop: the first call waits for the first scan."""
        self._scanned.wait()
        cache = self._cache
        if isinstance(cache, StateCache) and cache.state.triage.day != today():  # waivers may have lapsed
            cache = self.refresh(None)
        if isinstance(cache, QualityError):
            raise cache
        return cache

    def refresh(self, paths: Collection[str] | None) -> StateCache | QualityError:
        """Looks at these paths again, or with None at everything."""
        with self._building:
            previous = self._cache if isinstance(self._cache, StateCache) else None
            try:
                state = previous.state.refreshed(paths) if previous and paths else WorkingState(self.repository)
                cache = StateCache(state, previous)
                cache.warm()
                self._cache = cache
            except QualityError as error:
                self._cache = error
            finally:
                self._scanned.set()
            return self._cache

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
        async for paths in changes_in(self.root, self.closing):
            with suppress(OSError):  # the tree moved under the scan, so another change is on its way
                if await asyncio.to_thread(self._take_in, paths):
                    self._tell(("changed", "{}"))

    def _take_in(self, paths: set[str] | None) -> bool:
        """Whether anything that is shown may have changed."""
        cache = self._cache
        if paths is None or not isinstance(cache, StateCache):
            self.refresh(None)
            return True
        if relevant := set(relevant_to(cache, paths)):
            self.refresh(relevant)
        return bool(relevant) or any(path in _GIT_SIGNS or path.startswith(layout.FOLDER) for path in paths)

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
