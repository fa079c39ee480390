"""Finds and runs outside programs."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, cast

from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.system.process_group import START_OPTIONS, ProcessGroup

Ending = Literal["exited", "stopped", "timeout", "outputLimit"]
_STDOUT, _STDERR = 1, 2
_DRAIN_SECONDS = 2  # a process that left the group may hold the pipes open for ever


class Outcome(Record, frozen=True):
    """`code` means something only when the program `exited`. Past a limit, the output is incomplete."""

    ending: Ending
    code: int | None
    stdout: bytes
    stderr: bytes


async def run_program(
    command: Sequence[str | Path],
    *,
    cwd: Path,
    timeout: float,
    max_output: int,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    keep_stdin_open: bool = False,
    stop_at: Callable[[bytes], bool] | None = None,
    stop_delay: float = 0,
) -> Outcome:
    """Runs a program from `find_program`. However this ends, cancellation included, its whole group is killed.

    `env` replaces the environment. `max_output` bounds stdout and stderr together.
    `stop_at` sees each line of both, and ends the program, `stop_delay` seconds later, by returning true.
    """
    group = ProcessGroup()
    child = _Child(group, max_output, stop_at, stop_delay)
    env = {**(os.environ if env is None else env), "PWD": str(cwd)}  # some programs trust PWD over their real folder
    start = asyncio.create_task(
        asyncio.get_running_loop().subprocess_exec(lambda: child, *map(str, command), cwd=cwd, env=env, **START_OPTIONS)
    )
    try:
        transport, _ = await asyncio.shield(start)  # a program that is half started has no group to kill yet
        pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
        pipe.write(stdin)
        if not keep_stdin_open:
            pipe.close()
        await asyncio.wait([child.over], timeout=timeout)
        child.finish("timeout")
    except OSError as error:
        cause = f"{command[0]} could not be started: {error.strerror}."
        raise QualityError("program-not-started", cause, "Check that it runs, or install it again.") from error
    finally:
        await _end(start, group, child)
    ending = "outputLimit" if child.overflowed else child.over.result()  # output can arrive after the exit
    return Outcome(ending, transport.get_returncode(), *map(bytes, child.output.values()))


async def _end(
    start: "asyncio.Task[tuple[asyncio.SubprocessTransport, _Child]]", group: ProcessGroup, child: "_Child"
) -> None:
    try:
        if not start.done():
            await asyncio.wait([start])
    finally:
        group.end()
    if not start.cancelled() and not start.exception():
        transport, _ = start.result()
        try:
            await asyncio.wait([child.drained], timeout=_DRAIN_SECONDS)
        finally:
            transport.close()


class _Child(asyncio.SubprocessProtocol):
    def __init__(
        self, group: ProcessGroup, max_output: int, stop_at: Callable[[bytes], bool] | None, stop_delay: float
    ) -> None:
        self.output = {_STDOUT: bytearray(), _STDERR: bytearray()}
        self.over: asyncio.Future[Ending] = asyncio.Future()
        self.drained: asyncio.Future[None] = asyncio.Future()
        self.overflowed = False
        self._group = group
        self._room = max_output
        self._stop_at = stop_at
        self._stop_delay = stop_delay
        self._open = {_STDOUT, _STDERR, "process"}

    def finish(self, ending: Ending) -> None:
        if not self.over.done():
            self.over.set_result(ending)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._group.adopt(cast(asyncio.SubprocessTransport, transport).get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._room -= len(data)
        if self._room < 0:
            self.overflowed = True
            self.finish("outputLimit")
            return
        output = self.output[fd]
        output += data
        if self._stop_at and b"\n" in data:
            first = output.rfind(b"\n", 0, len(output) - len(data)) + 1
            if any(map(self._stop_at, bytes(output[first:]).split(b"\n")[:-1])):
                asyncio.get_running_loop().call_later(self._stop_delay, self.finish, "stopped")

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._closed(fd)

    def process_exited(self) -> None:
        self.finish("exited")
        self._closed("process")

    def _closed(self, part: int | str) -> None:
        self._open.discard(part)
        if not self._open and not self.drained.done():
            self.drained.set_result(None)
