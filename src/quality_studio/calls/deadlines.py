"""Times calls out, without counting the time that they spend in line at a server that takes one request at a time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class _OpenCall:
    timeout: asyncio.Timeout
    alarm: asyncio.TimerHandle | None = None
    restarts: int = 0


class Deadlines:
    """A client cannot see a server's queue. So when the server is done with one call, the others' clocks restart."""

    def __init__(self, seconds: float, parallel_calls: int) -> None:
        self._seconds = seconds
        self._most_restarts = 2 * (parallel_calls - 1)  # leaves room for a queue that is not strictly in order
        self._open: list[_OpenCall] = []
        self._last_timed_out = False

    @property
    def longest(self) -> float:
        """More seconds than any call gets."""
        return self._seconds * (self._most_restarts + 2)

    @asynccontextmanager
    async def watch(self) -> AsyncIterator[None]:
        """Cancels what it encloses when its time is up, and raises `TimeoutError`."""
        async with asyncio.timeout(None) as timeout:
            call = _OpenCall(timeout)
            self._open.append(call)
            self._start_clock(call)
            try:
                yield
            finally:
                self._stop_clock(call)

    def answered(self) -> None:
        self._last_timed_out = False
        self._restart_clocks()

    def _time_out(self, call: _OpenCall) -> None:
        """The others may have been waiting behind this call. After two in a row, the server is taken to be stuck."""
        self._stop_clock(call)
        call.timeout.reschedule(0)
        if not self._last_timed_out:
            self._last_timed_out = True
            self._restart_clocks()

    def _restart_clocks(self) -> None:
        for call in self._open:
            if call.restarts < self._most_restarts:
                call.restarts += 1
                self._start_clock(call)

    def _start_clock(self, call: _OpenCall) -> None:
        if call.alarm:
            call.alarm.cancel()
        call.alarm = asyncio.get_running_loop().call_later(self._seconds, self._time_out, call)

    def _stop_clock(self, call: _OpenCall) -> None:
        if call.alarm:
            call.alarm.cancel()
        if call in self._open:
            self._open.remove(call)
