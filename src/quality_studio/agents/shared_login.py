"""Keeps programs from renewing one stored login at the same time.

A refresh token may work only once, and a provider that sees it twice may end the login. A program renews its login in
its first seconds, so after a pause one call gets a head start on the others, also on those of other processes.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from filelock import FileLock, Timeout

from quality_studio.agents.contract import Ask, Failure, Reply, Request
from quality_studio.system.user_dirs import cache_dir

_PAUSE_SECONDS = 60
# Together these stay within the 30 s that a run allows a call beyond its time limit.
_HEAD_START_SECONDS = 10
_LOCK_WAIT_SECONDS = 15
_POLL_SECONDS = 0.05


@asynccontextmanager
async def login_lock(program: str) -> AsyncIterator[None]:
    """Waits until no other process may be renewing this program's login. A lock that cannot be had stops nothing."""
    lock = FileLock(cache_dir() / f"login-{program}.lock")
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    with suppress(OSError):
        while not lock.is_locked and time.monotonic() < deadline:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                await asyncio.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()


class SharedLogin:
    """Wraps the `ask` of a program whose calls read one stored login."""

    def __init__(self, program: str, ask: Ask) -> None:
        self._program = program
        self._ask = ask
        self._starting = asyncio.Lock()
        self._current_until = 0.0  # on the clock, which unlike `time.monotonic` runs on while the machine sleeps

    async def ask(self, request: Request) -> Reply | Failure:
        call = None
        try:
            async with self._starting:
                if time.time() < self._current_until:
                    call = asyncio.create_task(self._ask_and_note(request))
                else:
                    async with login_lock(self._program):
                        call = asyncio.create_task(self._ask_and_note(request))
                        await asyncio.wait([call], timeout=_HEAD_START_SECONDS)
                    if not call.done():
                        self._note_current()
            return await call
        finally:
            if call and not call.done():
                call.cancel()
                await asyncio.wait([call])

    async def _ask_and_note(self, request: Request) -> Reply | Failure:
        result = await self._ask(request)
        if isinstance(result, Reply) or result.kind not in ("login", "unreachable"):
            self._note_current()
        return result

    def _note_current(self) -> None:
        self._current_until = time.time() + _PAUSE_SECONDS
