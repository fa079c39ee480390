"""How many calls run at once, and whether new ones may start."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from quality_studio.formats.run import CallWait, Cap, RunState

# Calls that start together end together, and then each waits for the bookkeeping of all the others, wave after wave.
_START_GAP = 0.006


class Stop(NamedTuple):
    """Why a run starts no further call, and the state in which it will end."""

    state: RunState
    reason: str
    cap_reached: Cap | None = None


class NotStarted(Exception):
    """The run is stopping, or the call does not fit under the cap."""


class Pace:
    """Halves the concurrency on a rate limit, and raises it again step by step as calls succeed.

    Each call that brings nothing lowers it by one until the next good answer, so that a run in which every answer is
    useless pays for one wave of calls, and then for one call at a time.
    """

    def __init__(self, most: int) -> None:
        self.stop: Stop | None = None
        self.successes = 0
        self.lifted_pauses = 0
        self.most = most
        self._limit = float(most)
        self.running = 0
        self.waits: dict[object, CallWait] = {}  # by the call that is tried again
        self._wasted = 0
        self._hold: asyncio.TimerHandle | None = None
        self._lowered_at = 0.0
        self._last_start = 0.0
        self._changed = asyncio.Event()

    @property
    def limit(self) -> int:
        return max(1, int(self._limit) - self._wasted)

    @property
    def longest_wait(self) -> CallWait | None:
        return max(self.waits.values(), key=lambda wait: wait.until, default=None)

    def notify(self) -> None:
        """Wakes everything that waits in `until` or `next_change`."""
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, condition: Callable[[], object]) -> None:
        """Waits for a condition that someone will `notify` of. Raises `NotStarted` once the run is stopping."""
        while not self.stop:
            if condition():
                return
            await self._changed.wait()
        raise NotStarted

    async def next_change(self) -> None:
        await self._changed.wait()

    async def rest(self, seconds: float) -> None:
        """Sleeps. Raises `NotStarted` as soon as the run is stopping."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.until(lambda: False)

    def hold(self, seconds: float) -> bool:
        """Lets no call start for this long. Returns False if a hold of about that length was in force already."""
        loop = asyncio.get_running_loop()
        until = loop.time() + seconds
        if self._hold is None:
            self._hold = loop.call_at(until, self._lift_hold)
            return True
        added_seconds = until - self._hold.when()
        if added_seconds > 0:
            self._hold.cancel()
            self._hold = loop.call_at(until, self._lift_hold)
        return added_seconds > 1

    def _lift_hold(self) -> None:
        self._hold = None
        self.notify()

    def halt(self, state: RunState, reason: str) -> None:
        """Lets no further call start. The first reason stands, unless the run is cancelled."""
        if self.stop is None or state == "cancelled":
            self.stop = Stop(state, reason)
            self.notify()

    def go_on(self) -> None:
        """Lifts a pause."""
        self.stop = None
        self.lifted_pauses += 1
        self.notify()

    @asynccontextmanager
    async def slot(self, ready: Callable[[], bool]) -> AsyncIterator[None]:
        """Waits until there is room for one more call and `ready()` is true, and holds that room."""
        now = time.monotonic()
        self._last_start = max(now, self._last_start + _START_GAP)
        await asyncio.sleep(self._last_start - now)
        await self.until(lambda: self._hold is None and self.running < self.limit and ready())
        self.running += 1
        try:
            yield
        finally:
            self.running -= 1
            self.notify()

    def succeeded(self) -> None:
        self.successes += 1
        self._wasted = 0
        self._limit = min(self.most, self._limit + max(0.25, 1 / self._limit))

    def wasted(self) -> None:
        self._wasted += 1

    def limited(self, started_at: float) -> None:
        """Halves the concurrency after a rate limit, unless the call started before it was last lowered."""
        if started_at >= self._lowered_at:
            self._limit = max(1.0, self._limit / 2)
            self._lowered_at = time.monotonic()
