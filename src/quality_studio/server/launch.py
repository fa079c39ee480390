"""The options that a request may give an estimate or a run, and the start of their child process."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta, field
from msgspec.structs import asdict

from quality_studio.agents.registry import LOCAL
from quality_studio.formats.record import Record, timestamp
from quality_studio.formats.run import Run, RunOptions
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
    flex: bool | None = None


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
    asked_at: str = field(default_factory=timestamp)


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


def request_to_repeat(run: Run) -> RunRequest:
    """Returns the request for a new run like this one.

    Where one model did all the work, that is named, so that a change of the settings does not choose a dearer one.
    """
    options = run.options or RunOptions()
    agent = options.agent
    model = options.model
    thinking = options.thinking
    if run.routes:
        agent = agent or run.routes[0].agent
    if len({route.model for route in run.routes}) == 1:
        model = model or run.routes[0].model
    if len({(route.model, route.thinking) for route in run.routes}) == 1:
        thinking = thinking or run.routes[0].thinking
    if agent == LOCAL and model and "/" not in model:
        model = None  # a folder is recorded by its last part, and only the settings can name it
    return RunRequest(
        paths=tuple(run.scope.paths),
        kind=run.kind,
        level=run.scope.levels[0] if len(run.scope.levels) == 1 else "all",
        since=run.scope.since,
        agent=agent,
        model=model,
        thinking=thinking,
        max_tokens=run.cap.max_tokens,
        max_cost=run.cap.max_cost,
        force=options.force,
        upgrade=options.upgrade,
        full=options.full,
        verify=options.verify,
        flex=options.flex if run.options else None,
    )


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
