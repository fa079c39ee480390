"""Finds and runs the program behind a sensor."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from quality_studio.sensors.contract import Context
from quality_studio.system.process import Outcome
from quality_studio.system.programs import find_program
from quality_studio.system.text import decode
from quality_studio.system.tools import Unavailable, failed, run_to_exit


def require_trust(context: Context, reason: str) -> None:
    """Raises `Unavailable` unless the user trusts the repository. `reason` says why the sensor needs that."""
    if not context.trusted:
        raise Unavailable(f"{reason}, and this repository is not trusted.", "Run `quality trust` to allow that.")


def require_program(context: Context, name: str, install: str) -> Path:
    """Returns the program on PATH, or raises `Unavailable` with `install` as the fix.

    A program inside the repository, such as one of an activated environment, is the repository's code and needs trust.
    """
    program = find_program(name)
    if program is None:
        raise Unavailable(f"{name} is not on PATH.", install)
    if program.parent.resolve().is_relative_to(context.root) or program.resolve().is_relative_to(context.root):
        require_trust(context, f"The {name} on PATH belongs to the repository")
    return program


async def run_tool(
    context: Context, command: Sequence[str | Path], *, cwd: Path, env: Mapping[str, str] | None = None
) -> Outcome:
    """Runs a program within the user's time limit for sensors. `env` is added to the user's environment."""
    return await run_to_exit(command, cwd=cwd, seconds=context.settings.timeout, env=env)


async def version_of(context: Context, program: Path, cwd: Path, env: Mapping[str, str] | None = None) -> str:
    """Returns the version number that the program prints for `--version`."""
    outcome = await run_tool(context, [program, "--version"], cwd=cwd, env=env)
    version = re.search(r"\d+\.\d+\S*", decode(outcome.stdout))
    if outcome.code or not version:
        raise failed(program.stem, outcome)
    return version[0]
