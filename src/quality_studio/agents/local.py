"""A model that runs on this machine, in a child process that can be stopped and whose crashes stay its own."""

import asyncio
import os
import sys
import tempfile
from importlib.metadata import PackageNotFoundError, version
from typing import IO

import msgspec

from quality_studio.agents.contract import Agent, AgentSpec, Failure, FailureKind, Health, Reply, Request
from quality_studio.agents.endpoints import shown
from quality_studio.agents.failures import MAX_OUTPUT, timed_out
from quality_studio.catalog.builtin import EMBEDDED_CLI_ID, LOCAL_MODEL
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.system.process_group import START_OPTIONS, ProcessGroup
from quality_studio.system.text import decode, one_line, printable

_QUIET = {"NO_COLOR": "1", "RUST_LOG": "error", "HF_HUB_DISABLE_TELEMETRY": "1"}


class Event(Record, frozen=True, omit_defaults=True):
    """One line from the worker, with one field set."""

    progress: str | None = None
    loaded: bool = False
    reply: Reply | None = None
    failure: Failure | None = None


def connect(base_url: str | None) -> Agent:
    if base_url:
        raise QualityError(
            "local-has-no-endpoint",
            "The local agent runs the model itself and takes no --base-url.",
            "Leave it out, or use --agent api for a server such as Ollama.",
        )
    _runtime_version()
    model = _Model()
    return Agent("local", _destination(), model.ask, max_jobs=1, close=model.close)


def inspect() -> Health:
    try:
        return Health(True, version=f"mistralrs {_runtime_version()}", destination=_destination())
    except QualityError as error:
        return Health(False, problem=error.cause, fix=error.next_step)


def _runtime_version() -> str:
    try:
        version("huggingface-hub")
        return version("mistralrs")
    except PackageNotFoundError as error:
        raise QualityError(
            "agent-not-found",
            "The local agent needs the extra `local`, which is not installed.",
            "Run `pip install 'quality-studio[local]'`, or in a checkout, `./quality review --agent local`.",
        ) from error


def _destination() -> str:
    hub = shown(endpoint) if (endpoint := os.environ.get("HF_ENDPOINT")) else "huggingface.co"
    return f"this machine: the code stays here, and the model is downloaded from {hub} if it is not cached"


class _Worker:
    def __init__(self, model: str, process: asyncio.subprocess.Process, log: IO[bytes]) -> None:
        self.model = model
        self.process = process
        self.log = log
        self._group = ProcessGroup()
        self._group.adopt(process.pid)

    @classmethod
    async def start(cls, model: str) -> "_Worker":
        log = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts until `stop`
        process = await asyncio.create_subprocess_exec(
            # -P keeps the current folder, which is an untrusted repository, off the import path.
            *(sys.executable, "-P", "-m", "quality_studio.agents.local_worker", model),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            env=os.environ | _QUIET,
            limit=MAX_OUTPUT,
            **START_OPTIONS,
        )
        return cls(model, process, log)

    def send(self, request: Request) -> None:
        assert self.process.stdin
        self.process.stdin.write(msgspec.json.encode(request) + b"\n")

    async def receive(self) -> Event | None:
        """Shows progress on the way. None when the worker has died."""
        assert self.process.stdout
        while (line := await self.process.stdout.readline()).endswith(b"\n"):
            event = msgspec.json.decode(line, type=Event)
            if event.progress is None:
                return event
            print(printable(event.progress), file=sys.stderr, flush=True)
        return None

    async def crash(self, kind: FailureKind) -> Failure:
        code = await self.process.wait()
        self.log.seek(max(self.log.seek(0, os.SEEK_END) - 300, 0))
        said = printable(one_line(decode(self.log.read())))
        return Failure(
            kind,
            f"The local model's process ended with code {code}{f' ({said})' if said else ''}. "
            "If memory ran out, free some or choose a smaller --model.",
        )

    async def stop(self) -> None:
        self._group.end()
        self.log.close()
        await self.process.communicate()


class _Model:
    """Keeps one worker between calls. A call that is cut short ends it, and the next call starts another."""

    def __init__(self) -> None:
        self._worker: _Worker | None = None
        self._turn = asyncio.Lock()

    async def ask(self, request: Request) -> Reply | Failure:
        async with self._turn:
            try:
                worker = await self._loaded(request.model)
                return worker if isinstance(worker, Failure) else await self._answer(worker, request)
            except TimeoutError:
                await self._stop()
                return timed_out(request.timeout)
            except BaseException:
                await self._stop()
                raise

    async def close(self) -> None:
        async with self._turn:
            await self._stop()

    async def _loaded(self, model: str) -> _Worker | Failure:
        """Has no time limit, since it may include a download of several gigabytes."""
        if self._worker and self._worker.model == model and self._worker.process.returncode is None:
            return self._worker
        await self._stop()
        self._worker = worker = await _Worker.start(model)
        event = await worker.receive()
        if event and event.loaded:
            return worker
        failure = (event.failure if event else None) or await worker.crash("setup")
        await self._stop()
        return failure

    async def _answer(self, worker: _Worker, request: Request) -> Reply | Failure:
        async with asyncio.timeout(request.timeout):
            worker.send(request)
            event = await worker.receive()
            return ((event.reply or event.failure) if event else None) or await worker.crash("server")

    async def _stop(self) -> None:
        worker, self._worker = self._worker, None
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
