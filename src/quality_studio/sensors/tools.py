"""What the sensors that run a program share."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from quality_studio.sensors.contract import Context
from quality_studio.system.process import Outcome
from quality_studio.system.programs import find_program
from quality_studio.system.text import decode
from quality_studio.system.tools import Unavailable, failed, run_to_exit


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
    return await run_to_exit(command, cwd=cwd, seconds=context.settings.timeout, env=env)


async def version_of(context: Context, program: Path, cwd: Path, env: Mapping[str, str] | None = None) -> str:
    outcome = await run_tool(context, [program, "--version"], cwd=cwd, env=env)
    found = re.search(r"\d+\.\d+\S*", decode(outcome.stdout))
    if outcome.code or not found:
        raise failed(program.stem, outcome)
    return found[0]
