"""Runs outside programs, with limits on their time and output."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, cast

from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.system.process_group import START_OPTIONS, ProcessGroup

Ending = Literal["exited", "stopped", "timeout", "outputLimit"]
_STDOUT = 1
_STDERR = 2
_DRAIN_SECONDS = 2  # a process that left the group may hold the pipes open for ever


class Outcome(Record, frozen=True):
    """How a program ended, and what it printed.

    `code` means something only when the program `exited`. Past a limit, the output is incomplete.
    """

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
    child = _ChildProtocol(group, max_output, stop_at, stop_delay)
    if env is None:
        env = os.environ
    env = {**env, "PWD": str(cwd)}  # some programs trust PWD over their real folder
    arguments = [str(argument) for argument in command]
    loop = asyncio.get_running_loop()
    start = asyncio.create_task(loop.subprocess_exec(lambda: child, *arguments, cwd=cwd, env=env, **START_OPTIONS))
    try:
        transport, _ = await asyncio.shield(start)  # a program that is half started has no group to kill yet
        pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
        pipe.write(stdin)
        if not keep_stdin_open:
            pipe.close()
        await asyncio.wait([child.ending], timeout=timeout)
        child.finish("timeout")
    except OSError as error:
        cause = f"{command[0]} could not be started: {error.strerror}."
        raise QualityError("program-not-started", cause, "Check that it runs, or install it again.") from error
    finally:
        await _kill_and_drain(start, group, child)
    ending = child.ending.result()
    if child.overflowed:  # output can arrive after the exit
        ending = "outputLimit"
    return Outcome(
        ending=ending,
        code=transport.get_returncode(),
        stdout=bytes(child.output[_STDOUT]),
        stderr=bytes(child.output[_STDERR]),
    )


async def _kill_and_drain(
    start: "asyncio.Task[tuple[asyncio.SubprocessTransport, _ChildProtocol]]",
    group: ProcessGroup,
    child: "_ChildProtocol",
) -> None:
    """Kills the program's group, and collects the output that is still in its pipes."""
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


class _ChildProtocol(asyncio.SubprocessProtocol):
    """Collects a program's output, and notes the first reason for ending it."""

    def __init__(
        self, group: ProcessGroup, max_output: int, stop_at: Callable[[bytes], bool] | None, stop_delay: float
    ) -> None:
        self.output = {_STDOUT: bytearray(), _STDERR: bytearray()}
        self.ending: asyncio.Future[Ending] = asyncio.Future()
        self.drained: asyncio.Future[None] = asyncio.Future()
        self.overflowed = False
        self._group = group
        self._bytes_left = max_output
        self._stop_at = stop_at
        self._stop_delay = stop_delay
        self._still_open = {_STDOUT, _STDERR, "process"}

    def finish(self, ending: Ending) -> None:
        if not self.ending.done():
            self.ending.set_result(ending)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._group.adopt(cast(asyncio.SubprocessTransport, transport).get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            self.overflowed = True
            self.finish("outputLimit")
            return
        output = self.output[fd]
        output += data
        if self._stop_at and b"\n" in data:
            line_start = output.rfind(b"\n", 0, len(output) - len(data)) + 1
            completed_lines = bytes(output[line_start:]).split(b"\n")[:-1]
            if any(self._stop_at(line) for line in completed_lines):
                asyncio.get_running_loop().call_later(self._stop_delay, self.finish, "stopped")

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._mark_closed(fd)

    def process_exited(self) -> None:
        self.finish("exited")
        self._mark_closed("process")

    def _mark_closed(self, part: int | str) -> None:
        self._still_open.discard(part)
        if not self._still_open and not self.drained.done():
            self.drained.set_result(None)
