"""Estimates and runs, each in a process of its own: the server stays responsive, and a run outlives it."""

import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from quality_studio.errors import QualityError
from quality_studio.formats.record import Record, T
from quality_studio.formats.run import Run
from quality_studio.formats.words import AgentName, Kind, Level
from quality_studio.repo.publishing import PackagingEdit
from quality_studio.repo.repository import Repository
from quality_studio.runs.estimate import Estimate

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:/@+-]*$", max_length=200)]
Printable = Annotated[str, Meta(pattern=r"^[^\x00]+$", max_length=4096)]


class Limits(Record, frozen=True, forbid_unknown_fields=True):
    max_tokens: Annotated[int, Meta(ge=0, le=10**15)] | None = None
    max_cost: Annotated[float, Meta(ge=0, le=10**9)] | None = None
    jobs: Annotated[int, Meta(ge=1, le=1024)] | None = None


class RunRequest(Limits, frozen=True, forbid_unknown_fields=True):
    """The options of `quality review` that name no endpoint. What is left out comes from the settings."""

    paths: tuple[Printable, ...] = ()
    kind: Kind = "code"
    level: Level | Literal["all"] = "file"
    agent: AgentName | None = None
    model: Name | None = None
    thinking: Name | None = None
    since: Printable | None = None
    force: bool = False
    upgrade: bool = False
    full: bool = False
    verify: bool = False


class Quote(Record, frozen=True):
    """What the user agrees to by starting the run."""

    estimate: Estimate
    packaging: list[PackagingEdit]
    obstacle: str | None  # why it cannot start
    has_work: bool  # it may have some with no call: renames to carry over, or sensor verdicts to renew
    exceeds_cap: bool


class Order(Record, frozen=True):
    root: str
    start: bool  # else only quote
    flags: dict[str, Any]
    request: RunRequest
    resume: str | None = None


class Refusal(Record, frozen=True):
    """Not `failures.Problem`, whose module would load the web framework into every run's process."""

    code: str
    cause: str
    next_step: str


class Outcome(Record, frozen=True):
    quote: Quote | None = None
    run: Run | None = None
    error: Refusal | None = None


def quote(repository: Repository, flags: Mapping[str, Any], request: RunRequest, resume: str | None = None) -> Quote:
    return _required(_place(repository, Order(str(repository.root), False, dict(flags), request, resume)).quote)


def start(repository: Repository, flags: Mapping[str, Any], request: RunRequest, resume: str | None = None) -> Run:
    """Returns once the run is in the journal."""
    return _required(_place(repository, Order(str(repository.root), True, dict(flags), request, resume)).run)


def _place(repository: Repository, order: Order) -> Outcome:
    log = repository.cache / "studio.log"
    with log.open("ab") as errors:
        # -P, since a module in the current folder could be the repository's.
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "quality_studio.server.runner"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=Path.home(),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
            | getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    assert child.stdin and child.stdout
    with child.stdin:
        child.stdin.write(msgspec.json.encode(order))
    with child.stdout:
        line = child.stdout.readline()
    threading.Thread(target=child.wait, daemon=True).start()
    if not line:
        raise QualityError("system", "The run's process ended without a word.", f"See {log}.")
    outcome = msgspec.json.decode(line, type=Outcome)
    if error := outcome.error:
        raise QualityError(error.code, error.cause, error.next_step)
    return outcome


def _required(value: T | None) -> T:
    assert value is not None
    return value
