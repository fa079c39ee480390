"""What the agents that are command-line programs share."""

import asyncio
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import msgspec

from quality_studio.agents.contract import Agent, Ask, Failure, Health, Reply, Request
from quality_studio.agents.failures import MAX_OUTPUT, TOO_MUCH_OUTPUT, cut_off, timed_out, without_credentials
from quality_studio.agents.shared_login import SharedLogin
from quality_studio.agents.user_settings import environment_without
from quality_studio.errors import QualityError
from quality_studio.formats.usage import Usage
from quality_studio.system.process import Outcome, run_program
from quality_studio.system.programs import find_program
from quality_studio.system.text import decode, one_line, printable
from quality_studio.system.user_dirs import cache_dir

T = TypeVar("T")
_QUERY_SECONDS = 30
_WARNING_OR_STACK_FRAME = re.compile(r"(?i)warning|\s+at ")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_PLAIN_NAME = re.compile(r"\w[\w.:/@+\[\]~-]*")


@dataclass(frozen=True, kw_only=True)
class Launch:
    """One start of a program."""

    arguments: Sequence[str]
    env: Mapping[str, str]
    stdin: str = ""
    files: Mapping[str, bytes] = field(default_factory=dict)  # written first, relative to the scratch folder
    stop_at: Callable[[bytes], bool] | None = None  # the program is ended at a line of output for which this is true
    stop_delay: float = 0  # seconds between that line and the end
    keep_stdin_open: bool = False
    log_folders: Sequence[Path] = ()  # in which the program keeps the text of this call; they are deleted after it
    logged_usage: Callable[[], Usage] = Usage  # asked before that, for a failure whose output has no usage


@dataclass(frozen=True)
class Program:
    name: str
    npm_package: str
    runs_plugins_from_above: bool = False  # those in any folder above its own, whatever its flags say

    def path(self) -> Path:
        """Returns where the program is. Raises QualityError if it is not on PATH."""
        if path := find_program(self.name):
            return path
        raise QualityError(
            "agent-not-found", f"{self.name} is not on PATH.", f"Install it with `npm install -g {self.npm_package}`."
        )

    def make_ask(
        self,
        prepare: Callable[[Request, Path], Awaitable[Launch]],
        read: Callable[[Outcome], Reply | Failure],
        *,
        shares_login: bool = False,
    ) -> Ask:
        """Returns the agent's `ask`, which runs the program once for each request.

        `prepare` gets the request and a scratch folder, which is gone after the call. `read` gets the program's output.
        """
        path = self.path()

        async def ask(request: Request) -> Reply | Failure:
            for name in (request.model, request.thinking):
                if name is not None and not _PLAIN_NAME.fullmatch(name):
                    return Failure("setup", f"{name!r} is not a model or thinking level. Check both.")
            try:
                with scratch_folder(private_parent=self.runs_plugins_from_above) as folder:
                    launch = await prepare(request, folder)
                    try:
                        outcome = await _run(path, launch, folder, request.timeout)
                        return _result_of(outcome, launch, request, read)
                    finally:
                        for log_folder in launch.log_folders:
                            shutil.rmtree(log_folder, ignore_errors=True)
            except (QualityError, OSError) as error:
                return Failure("setup", str(error))

        if shares_login:
            return SharedLogin(self.name, ask).ask
        return ask

    async def query(self, prepare: Callable[[Path], Launch]) -> Outcome:
        """Runs the program to learn something about it, such as its version. No model is called."""
        with scratch_folder(private_parent=self.runs_plugins_from_above) as folder:
            return await _run(self.path(), prepare(folder), folder, _QUERY_SECONDS)

    def inspect(self, connect: Callable[[str | None], Agent]) -> Health:
        """Finds the program's path, version and destination, up to the first that fails."""
        path = None
        version = None
        try:
            path = str(self.path())
            version = asyncio.run(self.version())
            destination = connect(None).destination
        except QualityError as error:
            return Health(found=path is not None, path=path, version=version, problem=error.cause, fix=error.next_step)
        return Health(found=True, path=path, version=version, destination=destination)

    async def version(self) -> str:
        outcome = await self.query(lambda _: Launch(arguments=["--version"], env=os.environ))
        version = re.search(r"\d+\.\d+[\w.-]*", decode(outcome.stdout))
        if outcome.code == 0 and version:
            return version[0]
        raise QualityError(
            "program-not-started",
            f"`{self.name} --version` failed: {printable(error_text(outcome))}",
            f"Install it again with `npm install -g {self.npm_package}`.",
        )


def _result_of(
    outcome: Outcome, launch: Launch, request: Request, read: Callable[[Outcome], Reply | Failure]
) -> Reply | Failure:
    if outcome.ending == "outputLimit":
        return msgspec.structs.replace(TOO_MUCH_OUTPUT, usage=launch.logged_usage())
    result = read(outcome)
    if isinstance(result, Reply):  # a paid answer counts, even from a program that then failed to exit
        return result
    usage = result.usage
    if usage == Usage():
        usage = launch.logged_usage()
    if outcome.ending == "timeout":
        return msgspec.structs.replace(timed_out(request.timeout), usage=usage)
    return msgspec.structs.replace(result, message=without_credentials(result.message, launch.env), usage=usage)


async def _run(path: Path, launch: Launch, folder: Path, timeout: float) -> Outcome:
    for name, content in launch.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    env = environment_without(launch.env, "GIT_")  # in a git hook, these would lead the program back to the repository
    for variable in ("TMPDIR", "TEMP", "TMP"):
        env[variable] = str(folder / "tmp")
    return await run_program(
        [path, *launch.arguments],
        cwd=folder,
        env=env,
        stdin=launch.stdin.encode(errors="backslashreplace"),
        keep_stdin_open=launch.keep_stdin_open,
        stop_at=launch.stop_at,
        stop_delay=launch.stop_delay,
        timeout=timeout,
        max_output=MAX_OUTPUT,
    )


@contextmanager
def scratch_folder(*, private_parent: bool) -> Iterator[Path]:
    """Makes a private folder outside any repository, since programs look upwards for settings and instructions.

    `private_parent` keeps it out of a shared temporary folder, in which other users can put files at any time.
    """
    parent = _private_parent() if private_parent else _temporary_parent()
    with tempfile.TemporaryDirectory(prefix="quality-", dir=parent, ignore_cleanup_errors=True) as name:
        (Path(name) / "tmp").mkdir()
        yield Path(name)


def _temporary_parent() -> Path:
    for folder in _usable_folders(tempfile.gettempdir(), "/tmp", "/var/tmp", cache_dir()):
        return folder
    raise QualityError(
        "no-scratch-folder", "Every temporary folder is inside a repository.", "Set TMPDIR to a folder outside."
    )


def _private_parent() -> Path:
    with suppress(OSError):
        cache_dir().mkdir(parents=True, exist_ok=True)
    candidates = _usable_folders(cache_dir(), os.environ.get("XDG_RUNTIME_DIR"), Path.home(), tempfile.gettempdir())
    private = [folder for folder in candidates if not _is_shared(folder)]
    for folder in private:
        if not any(_is_shared(parent) for parent in folder.parents):
            return folder
    if private:  # in a container, all that the user has may lie below /tmp
        return private[0]
    raise QualityError(
        "no-scratch-folder",
        "The agent runs plugins from the folders above its own, and no private folder outside a repository was found.",
        "Set QUALITY_CACHE_DIR to a folder of your own outside any repository.",
    )


def _is_shared(folder: Path) -> bool:
    return os.name != "nt" and bool(folder.stat().st_mode & stat.S_IWOTH)  # Windows gives every folder that mode


def _usable_folders(*candidates: str | Path | None) -> Iterator[Path]:
    for candidate in filter(None, candidates):
        folder = Path(candidate).resolve()
        if not _is_inside_project(folder) and os.access(folder, os.W_OK):
            yield folder


def _is_inside_project(folder: Path) -> bool:
    for ancestor in (folder, *folder.parents):
        has_plugins = os.path.lexists(ancestor / ".opencode") and ancestor != Path.home().resolve()
        if has_plugins or os.path.lexists(ancestor / ".git"):
            return True
    return False


def parse_events(output: bytes, shape: type[T]) -> list[T]:
    """Returns the JSON lines that fit the shape. Programs print other lines too, and add kinds of event over time."""
    events = []
    for line in output.split(b"\n"):
        with suppress(ValueError):
            events.append(msgspec.json.decode(line, type=shape))
    return events


def error_text(outcome: Outcome) -> str:
    """Returns the end of standard error, for a program that failed without saying why in its own format."""
    lines = []
    for line in _COLOUR_CODE.sub("", decode(outcome.stderr)).splitlines():
        if line.strip() and not _WARNING_OR_STACK_FRAME.match(line):
            lines.append(line)
    return one_line(" ".join(lines[-5:]), 500) or f"It ended with code {outcome.code}."


def unless_cut_off(reply: Reply) -> Reply | Failure:
    """Turns half a JSON object into a failure, for a program that does not tell why the model stopped."""
    text = reply.text.strip()
    if text.startswith("{") and not text.endswith("}"):
        return cut_off(reply.usage)
    return reply


def as_message(prompt: str) -> str:
    """Keeps a prompt from being taken for one of the program's commands."""
    if prompt.lstrip().startswith(("/", "!")):
        return f"Message:\n{prompt}"
    return prompt


def schema_instruction(request: Request) -> str:
    """Returns the system text with the schema added, for a program that cannot force a schema."""
    schema = msgspec.json.encode(request.schema).decode()
    return f"{request.system}\n\nAnswer with one JSON object, and nothing else, that fits this JSON Schema:\n{schema}"
