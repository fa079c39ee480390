"""The options that a request may give an estimate or a run, and the start of their child process."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import asdict

from quality_studio.formats.record import Record
from quality_studio.formats.run import Run
from quality_studio.formats.words import AgentName, Kind, Level
from quality_studio.runs.estimate import Estimate
from quality_studio.server import child_process
from quality_studio.source.packaging.edits import PackagingEdit
from quality_studio.system.repository import Repository

_RUN_PROCESS = "quality_studio.server.run_process"
Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:/@+-]*$", max_length=200)]
Printable = Annotated[str, Meta(pattern=r"^[^\x00]+$", max_length=4096)]


class ResumeRequest(Record, frozen=True, forbid_unknown_fields=True):
    """The options of `quality runs resume` that name no endpoint."""

    max_tokens: Annotated[int, Meta(ge=0, le=10**15)] | None = None
    max_cost: Annotated[float, Meta(ge=0, le=10**9)] | None = None
    jobs: Annotated[int, Meta(ge=1, le=1024)] | None = None
    timeout: Annotated[float, Meta(gt=0, le=900)] | None = None
    agent: AgentName | None = None
    model: Name | None = None
    thinking: Name | None = None


class RunRequest(ResumeRequest, frozen=True, forbid_unknown_fields=True):
    """The options of `quality review` that name no endpoint. What is left out comes from the settings."""

    paths: tuple[Printable, ...] = ()
    kind: Kind = "code"
    level: Level | Literal["all"] = "file"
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
    notes: list[str]  # those of the estimate, except the obstacle
    has_work: bool  # it may have some with no call: renames to carry over, or sensor verdicts to renew
    exceeds_cap: bool


class RunOrder(Record, frozen=True):
    """What the server sends to `run_process`."""

    root: str
    start: bool  # False asks only for a quote
    flags: dict[str, Any]
    request: RunRequest
    resume: str | None = None  # the id of the run to go on with
    unchanged: bool = False  # it goes on with its stored options, whatever the settings are by now


def flags_for(request: ResumeRequest, server_flags: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the flags of `quality serve`, overridden by what the request sets."""
    flags = dict(server_flags)
    for name, value in asdict(request).items():
        if value is not None:
            flags[name] = value

    server_agent = server_flags.get("agent")
    if request.agent and server_agent and request.agent != server_agent:
        # The server's model and thinking level are meant for the server's agent.
        flags["model"] = request.model
        flags["thinking"] = request.thinking
    return flags


def quote(repository: Repository, flags: Mapping[str, Any], request: RunRequest, resume: str | None = None) -> Quote:
    """Estimates a run without starting it."""
    order = RunOrder(root=str(repository.root), start=False, flags=dict(flags), request=request, resume=resume)
    return child_process.run_module(repository, _RUN_PROCESS, order, Quote)


def start(
    repository: Repository,
    flags: Mapping[str, Any],
    request: RunRequest,
    resume: str | None = None,
    *,
    unchanged: bool = False,
) -> Run:
    """Starts or resumes a run, and returns once it is in the journal."""
    order = RunOrder(
        root=str(repository.root), start=True, flags=dict(flags), request=request, resume=resume, unchanged=unchanged
    )
    return child_process.run_module(repository, _RUN_PROCESS, order, Run)
