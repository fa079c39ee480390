"""What the sensors that run a program share."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from quality_studio.errors import QualityError
from quality_studio.formats.record import T
from quality_studio.repo.process import Outcome, run_program
from quality_studio.repo.programs import find_program
from quality_studio.repo.text import decode, one_line
from quality_studio.sensors.contract import MAX_REPORT_BYTES, Context, Unavailable


def require_trust(context: Context, why: str) -> None:
    if not context.trusted:
        raise Unavailable(f"{why}, and this repository is not trusted.", "Run `quality trust` to allow that.")


def require_program(context: Context, name: str, install: str) -> Path:
    """From PATH. One that lies in the repository, as an activated environment's does, is its code and needs trust."""
    program = find_program(name)
    if program is None:
        raise Unavailable(f"{name} is not on PATH.", install)
    if program.parent.resolve().is_relative_to(context.root) or program.resolve().is_relative_to(context.root):
        require_trust(context, f"The {name} on PATH belongs to the repository")
    return program


async def run_tool(
    context: Context, command: Sequence[str | Path], *, cwd: Path, env: Mapping[str, str] | None = None
) -> Outcome:
    """Returns only if the program exited by itself. `env` is added to the user's environment."""
    name, seconds = Path(command[0]).name, context.settings.timeout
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


async def version_of(context: Context, program: Path, cwd: Path, env: Mapping[str, str] | None = None) -> str:
    outcome = await run_tool(context, [program, "--version"], cwd=cwd, env=env)
    found = re.search(r"\d+\.\d+\S*", decode(outcome.stdout))
    if outcome.code or not found:
        raise failed(program.stem, outcome)
    return found[0]


def failed(name: str, outcome: Outcome, fix: str | None = None) -> Unavailable:
    said = one_line(decode(outcome.stderr or outcome.stdout)[-400:])
    return Unavailable(f"{name} failed with exit code {outcome.code}: {said or 'it printed nothing'}", fix)


def read_json(name: str, data: bytes, record: type[T]) -> T:
    try:
        return msgspec.json.decode(decode(data), type=record)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unavailable(f"The output of {name} cannot be read: {error}.") from None
