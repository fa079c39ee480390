"""A model that runs on this machine, in a child process that can be stopped and whose crashes stay its own."""

import asyncio
import os
import platform
import sys
import tempfile
from importlib.metadata import PackageNotFoundError, version
from typing import IO

import msgspec

from quality_studio.agents.contract import Agent, AgentSpec, Failure, FailureKind, Health, Reply, Request
from quality_studio.agents.endpoints import redacted_url
from quality_studio.agents.failures import MAX_OUTPUT, timed_out
from quality_studio.catalog.builtin import EMBEDDED_CLI_ID, LOCAL_MODEL
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.system.process_group import START_OPTIONS, ProcessGroup
from quality_studio.system.text import decode, one_line, printable

_LOG_TAIL_BYTES = 300
# Where mistralrs has no wheel, so that the extra `local` leaves it out.
_PLATFORMS_WITHOUT_RUNTIME = {("darwin", "x86_64"): "an Intel Mac", ("win32", "ARM64"): "Windows on ARM"}
_QUIET_ENV = {"NO_COLOR": "1", "RUST_LOG": "error", "HF_HUB_DISABLE_TELEMETRY": "1"}


class WorkerEvent(Record, frozen=True, omit_defaults=True):
    """One line from the worker, with one field set."""

    progress: str | None = None
    loaded: bool = False
    reply: Reply | None = None
    failure: Failure | None = None


def connect(base_url: str | None) -> Agent:
    if base_url:
        raise QualityError(
            "local-has-no-endpoint",
            "The local agent runs the model itself and takes no base URL.",
            "Leave out --base-url, or use --agent api for a server such as Ollama.",
            form_step="Choose the api agent, or start `quality serve` again with no base URL.",
        )
    _runtime_version()  # raises if the extra is not installed
    model = _LocalModel()
    return Agent("local", _destination(), model.ask, max_jobs=1, close=model.close)


def inspect() -> Health:
    try:
        return Health(found=True, version=f"mistralrs {_runtime_version()}", destination=_destination())
    except QualityError as error:
        return Health(found=False, problem=error.cause, fix=error.next_step)


def _runtime_version() -> str:
    try:
        version("huggingface-hub")
        return version("mistralrs")
    except PackageNotFoundError as error:
        if machine := _PLATFORMS_WITHOUT_RUNTIME.get((sys.platform, platform.machine())):
            raise QualityError(
                "agent-not-found",
                f"There is no embedded model for {machine}: its runtime, mistralrs, is not built for it.",
                "Serve a model with Ollama or llama.cpp, and use `--agent api --base-url URL --model NAME`.",
                form_step="Serve a model with Ollama or llama.cpp, and run `quality serve --agent api --base-url URL`.",
            ) from error
        raise QualityError(
            "agent-not-found",
            "The local agent needs the extra `local`, which is not installed.",
            "Run `pip install 'quality-studio[local]'`, or in a checkout, `./quality review --agent local`.",
        ) from error


def _destination() -> str:
    hub = "huggingface.co"
    if endpoint := os.environ.get("HF_ENDPOINT"):
        hub = redacted_url(endpoint)
    return f"this machine: the code stays here, and the model is downloaded from {hub} if it is not cached"


class _ModelProcess:
    """A running `local_worker.py`, which holds one model."""

    def __init__(self, model: str, process: asyncio.subprocess.Process, log: IO[bytes]) -> None:
        self.model = model
        self.process = process
        self.log = log
        self._group = ProcessGroup()
        self._group.adopt(process.pid)

    @classmethod
    async def start(cls, model: str) -> "_ModelProcess":
        log = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts until `stop`
        # -P keeps the current folder, which is an untrusted repository, off the import path.
        command = [sys.executable, "-P", "-m", "quality_studio.agents.local_worker", model]
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            env=os.environ | _QUIET_ENV,
            limit=MAX_OUTPUT,
            **START_OPTIONS,
        )
        return cls(model, process, log)

    def send(self, request: Request) -> None:
        assert self.process.stdin
        self.process.stdin.write(msgspec.json.encode(request) + b"\n")

    async def receive(self, kind_of_crash: FailureKind) -> WorkerEvent:
        """Returns the next event, and prints any progress before it. If the worker dies, the event is a failure."""
        assert self.process.stdout
        while True:
            line = await self.process.stdout.readline()
            if not line.endswith(b"\n"):
                return WorkerEvent(failure=Failure(kind_of_crash, await self._describe_crash()))
            event = msgspec.json.decode(line, type=WorkerEvent)
            if event.progress is None:
                return event
            print(printable(event.progress), file=sys.stderr, flush=True)

    async def _describe_crash(self) -> str:
        code = await self.process.wait()
        log_size = self.log.seek(0, os.SEEK_END)
        self.log.seek(max(log_size - _LOG_TAIL_BYTES, 0))
        log_tail = printable(one_line(decode(self.log.read())))
        cause = f"The local model's process ended with code {code}"
        if log_tail:
            cause += f" ({log_tail})"
        return f"{cause}. If memory ran out, free some or choose a smaller model."

    async def stop(self) -> None:
        self._group.end()
        self.log.close()
        await self.process.communicate()


class _LocalModel:
    """Keeps one worker between calls. A call that is cut short ends it, and the next call starts another."""

    def __init__(self) -> None:
        self._worker: _ModelProcess | None = None
        self._lock = asyncio.Lock()

    async def ask(self, request: Request) -> Reply | Failure:
        async with self._lock:
            try:
                worker = await self._load(request.model)
                if isinstance(worker, Failure):
                    return worker
                return await self._answer(worker, request)
            except TimeoutError:
                await self._stop()
                return timed_out(request.timeout)
            except BaseException:
                await self._stop()
                raise

    async def close(self) -> None:
        async with self._lock:
            await self._stop()

    async def _load(self, model: str) -> _ModelProcess | Failure:
        """Returns a worker that holds the model. There is no time limit, since it may download several gigabytes."""
        if self._worker and self._worker.model == model and self._worker.process.returncode is None:
            return self._worker
        await self._stop()
        worker = await _ModelProcess.start(model)
        self._worker = worker
        event = await worker.receive(kind_of_crash="setup")
        if event.failure:
            await self._stop()
            return event.failure
        return worker

    async def _answer(self, worker: _ModelProcess, request: Request) -> Reply | Failure:
        async with asyncio.timeout(request.timeout):
            worker.send(request)
            event = await worker.receive(kind_of_crash="server")
        if event.failure:
            return event.failure
        assert event.reply
        return event.reply

    async def _stop(self) -> None:
        worker = self._worker
        self._worker = None
        if worker:
            await worker.stop()


SPEC = AgentSpec(
    connect=connect,
    inspect=inspect,
    counts_schema_tokens=False,
    quotes_from_list=True,
    models=ModelRules(
        agent="local",
        defaults={"light": LOCAL_MODEL, "balanced": LOCAL_MODEL, "frontier": LOCAL_MODEL},
        can_think=False,  # the model is held to JSON from its first token, which leaves it no room to think
        cli_ids=(EMBEDDED_CLI_ID,),
        runs_locally=True,
    ),
)
