"""Runs a checking tool and reads its output. Whatever goes wrong makes it `Unavailable`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from quality_studio.errors import QualityError
from quality_studio.formats.record import T
from quality_studio.system.process import Outcome, run_program
from quality_studio.system.text import decode, one_line

MAX_REPORT_BYTES = 256_000_000


class Unavailable(Exception):
    """A tool could not do its check. The user sees the reason and the fix, and sidecars store the reason."""

    def __init__(self, reason: str, fix: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.fix = fix


async def run_to_exit(
    command: Sequence[str | Path], *, cwd: Path, seconds: float, env: Mapping[str, str] | None = None
) -> Outcome:
    """Runs a program, and raises `Unavailable` unless it exits by itself. `env` is added to the user's environment."""
    name = Path(command[0]).name
    try:
        outcome = await run_program(
            command, cwd=cwd, timeout=seconds, max_output=MAX_REPORT_BYTES, env={**os.environ, **(env or {})}
        )
    except QualityError as error:
        raise Unavailable(error.cause, error.next_step) from None
    if outcome.ending == "timeout":
        raise Unavailable(f"{name} did not finish within {seconds:g} s.", "Raise `timeout` under [sensors].")
    if outcome.ending != "exited":
        raise Unavailable(f"{name} printed more than the limit of {MAX_REPORT_BYTES // 1_000_000} MB.")
    return outcome


def failed(name: str, outcome: Outcome, fix: str | None = None) -> Unavailable:
    """Returns the error for a program that failed. It quotes the end of the program's output."""
    output = one_line(decode(outcome.stderr or outcome.stdout)[-400:])
    return Unavailable(f"{name} failed with exit code {outcome.code}: {output or 'it printed nothing'}", fix)


def read_json(name: str, data: bytes, record: type[T]) -> T:
    """Decodes the JSON output of the program `name`, or raises `Unavailable`."""
    try:
        return msgspec.json.decode(decode(data), type=record)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unavailable(f"The output of {name} cannot be read: {error}.") from None
