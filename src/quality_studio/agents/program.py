"""What the agents that are command-line programs share."""

import asyncio
import os
import re
import tempfile
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import msgspec

from quality_studio.agents.contract import Agent, Ask, Failure, Health, Reply, Request
from quality_studio.agents.failures import MAX_OUTPUT, TOO_MUCH_OUTPUT, cut_off, timed_out, without_credentials
from quality_studio.errors import QualityError
from quality_studio.system.process import Outcome, run_program
from quality_studio.system.programs import find_program
from quality_studio.system.text import decode, one_line, printable
from quality_studio.system.user_dirs import cache_dir

T = TypeVar("T")
_QUESTION_SECONDS = 30
_PLAIN_NAME = re.compile(r"\w[\w.:/@+\[\]~-]*")


@dataclass(frozen=True)
class Launch:
    """One start of a program. `files` are written first, relative to its scratch folder."""

    arguments: Sequence[str]
    env: Mapping[str, str]
    stdin: str = ""
    files: Mapping[str, bytes] = field(default_factory=dict)
    stop_at: Callable[[bytes], bool] | None = None
    stop_delay: float = 0
    keep_stdin_open: bool = False


@dataclass(frozen=True)
class Program:
    name: str
    package: str

    def path(self) -> Path:
        if path := find_program(self.name):
            return path
        raise QualityError(
            "agent-not-found", f"{self.name} is not on PATH.", f"Install it with `npm install -g {self.package}`."
        )

    def asker(
        self,
        prepare: Callable[[Request, Path], Awaitable[Launch]],
        read: Callable[[Outcome], Reply | Failure],
    ) -> Ask:
        """Each call gets a scratch folder of its own, which is gone afterwards."""
        path = self.path()

        async def ask(request: Request) -> Reply | Failure:
            for name in (request.model, request.thinking):
                if name is not None and not _PLAIN_NAME.fullmatch(name):
                    return Failure("setup", f"{name!r} is not a model or thinking level. Check --model and --thinking.")
            try:
                with scratch_folder() as folder:
                    launch = await prepare(request, folder)
                    outcome = await _run(path, launch, folder, request.timeout)
            except (QualityError, OSError) as error:
                return Failure("setup", str(error))
            if outcome.ending == "outputLimit":
                return TOO_MUCH_OUTPUT
            result = read(outcome)
            if isinstance(result, Reply):  # a paid answer counts, even from a program that then failed to exit
                return result
            if outcome.ending == "timeout":
                return msgspec.structs.replace(timed_out(request.timeout), usage=result.usage)
            return msgspec.structs.replace(result, message=without_credentials(result.message, launch.env))

        return ask

    async def question(self, prepare: Callable[[Path], Launch]) -> Outcome:
        """Asks the program about itself. No model is called."""
        with scratch_folder() as folder:
            return await _run(self.path(), prepare(folder), folder, _QUESTION_SECONDS)

    def inspect(self, connect: Callable[[str | None], Agent]) -> Health:
        path = version = None
        try:
            path = str(self.path())
            version = self._version()
            return Health(True, path, version, connect(None).destination)
        except QualityError as error:
            return Health(path is not None, path, version, problem=error.cause, fix=error.next_step)

    def _version(self) -> str:
        outcome = asyncio.run(self.question(lambda _: Launch(["--version"], os.environ)))
        if outcome.code == 0 and (version := re.search(r"\d+\.\d+[\w.-]*", decode(outcome.stdout))):
            return version[0]
        cause = f"`{self.name} --version` failed: {printable(last_words(outcome))}"
        raise QualityError("program-not-started", cause, f"Install it again with `npm install -g {self.package}`.")


async def _run(path: Path, launch: Launch, folder: Path, timeout: float) -> Outcome:
    for name, content in launch.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    # In a git hook, these would lead the program back to the repository.
    env = {name: value for name, value in launch.env.items() if not name.startswith("GIT_")}
    return await run_program(
        [path, *launch.arguments],
        cwd=folder,
        env=env | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder / "tmp")),
        stdin=launch.stdin.encode(errors="backslashreplace"),
        keep_stdin_open=launch.keep_stdin_open,
        stop_at=launch.stop_at,
        stop_delay=launch.stop_delay,
        timeout=timeout,
        max_output=MAX_OUTPUT,
    )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Private, and outside any repository: the programs look upwards for settings, plugins and instructions."""
    with tempfile.TemporaryDirectory(prefix="quality-", dir=_scratch_parent(), ignore_cleanup_errors=True) as name:
        (Path(name) / "tmp").mkdir()
        yield Path(name)


def _scratch_parent() -> Path:
    for candidate in (tempfile.gettempdir(), "/tmp", "/var/tmp", cache_dir()):
        folder = Path(candidate).resolve()
        if not any(map(_is_project, (folder, *folder.parents))) and os.access(folder, os.W_OK):
            return folder
    raise QualityError(
        "no-scratch-folder", "Every temporary folder is inside a repository.", "Set TMPDIR to a folder outside."
    )


def _is_project(folder: Path) -> bool:
    has_plugins = os.path.lexists(folder / ".opencode") and folder != Path.home().resolve()
    return has_plugins or os.path.lexists(folder / ".git")


def events(output: bytes, shape: type[T]) -> Iterator[T]:
    """The JSON lines that fit the shape. Programs print other lines too, and add kinds of event as they grow."""
    for line in output.split(b"\n"):
        with suppress(ValueError):
            yield msgspec.json.decode(line, type=shape)


def last_words(outcome: Outcome) -> str:
    """For a program that ended without saying why in its own format."""
    lines = decode(outcome.stderr).splitlines()
    said = [line for line in lines if line.strip() and not re.match(r"(?i)warning|\s+at ", line)]
    return one_line(re.sub(r"\x1b\[[\d;]*m", "", " ".join(said[-5:])), 500) or f"It ended with code {outcome.code}."


def unless_cut_off(reply: Reply) -> Reply | Failure:
    """For a program that does not tell why the model stopped: half an answer must not pass for a whole one."""
    text = reply.text.strip()
    return cut_off(reply.usage) if text.startswith("{") and not text.endswith("}") else reply


def as_message(prompt: str) -> str:
    """Keeps a prompt from being taken for one of the program's commands."""
    return f"Message:\n{prompt}" if prompt.lstrip().startswith(("/", "!")) else prompt


def schema_instruction(request: Request) -> str:
    """For a program that cannot force a schema."""
    schema = msgspec.json.encode(request.schema).decode()
    return f"{request.system}\n\nAnswer with one JSON object, and nothing else, that fits this JSON Schema:\n{schema}"
