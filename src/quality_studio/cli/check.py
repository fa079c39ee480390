"""`quality check`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from quality_studio.changes.check.formats import CHECK_FORMATS, CheckFormat
from quality_studio.cli import parameters as p
from quality_studio.formats.words import Severity


def check(
    context: typer.Context,
    paths: p.Paths = None,
    base: p.Base = None,
    kind: p.OneKind = "code",
    fail_on: Annotated[
        Severity, Option(case_sensitive=False, help="The least severity of a new finding that fails.")
    ] = "high",
    allow_unreviewed: Annotated[
        bool, Option("--allow-unreviewed", help="Let changed code pass that cannot be read, or may not be sent.")
    ] = False,
    allow_lost_authentication: p.AllowLostAuthentication = False,
    force: Annotated[bool, Option("--force", help="Ask again, though this machine has an answer.")] = False,
    format: Annotated[
        CheckFormat | None, Option(case_sensitive=False, help="The form of the result. Default: text.")
    ] = None,
    save: Annotated[
        list[str] | None, Option(metavar="FORMAT=FILE", help="Also write the result to a file. May be repeated.")
    ] = None,
    agent: p.Agent = None,
    model: p.Model = None,
    thinking: p.Thinking = None,
    base_url: p.BaseUrl = None,
    max_tokens: p.MaxTokens = None,
    max_cost: p.MaxCost = None,
    jobs: p.Jobs = None,
    timeout: p.Timeout = None,
    flex: p.Flex = None,
    yes: p.Yes = False,
    json: p.Json = False,
) -> None:
    """Review what this branch and the working tree change, and fail on a new high finding. It stores no review."""
    from contextlib import closing

    from filelock import Timeout

    from quality_studio.agents.contract import Agent
    from quality_studio.changes.check.calling import check_lock
    from quality_studio.changes.check.failures import CheckGate
    from quality_studio.changes.check.proposal import propose_check
    from quality_studio.changes.check.running import run_check
    from quality_studio.cli.output import say
    from quality_studio.cli.output_file import require_writable, write_file
    from quality_studio.cli.session import ask
    from quality_studio.cli.views.check import as_document, print_check
    from quality_studio.cli.views.estimate import show_estimate
    from quality_studio.cli.views.progress import Progress, planning
    from quality_studio.runs.signals import end_like_ctrl_c
    from quality_studio.system.repository import locate

    if json and format not in (None, "json"):
        raise typer.BadParameter(
            f"It contradicts --json. To get both, add --save {format}=FILE.", param_hint="--format"
        )
    if json:
        format = "json"
    files = _files_to_save(save or [])
    gate = CheckGate(
        fail_on=fail_on, allow_unreviewed=allow_unreviewed, allow_lost_authentication=allow_lost_authentication
    )
    repository, _ = locate(paths or ())
    for file in files:
        require_writable(file, repository.root)
    lock = check_lock(repository)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        say("Waiting for another check of this working tree to end.", err=True)
        lock.acquire()
    try:
        with planning():
            proposal = propose_check(paths or (), base, context.params)
        if proposal.spends and isinstance(proposal.choice.agent, Agent):
            show_estimate(proposal.estimate, err=True)
            ask("Start the check?", yes=yes)
        end_like_ctrl_c()
        with closing(Progress()) as progress:
            result = run_check(proposal, gate, progress.finished)
    finally:
        lock.release()
    print_check(result, format or "text")
    for file, name in files.items():
        write_file(file, as_document(result, name), repository.root)
    raise typer.Exit(result.exit_code)


def _files_to_save(values: list[str]) -> dict[Path, CheckFormat]:
    import os

    formats = {str(name): name for name in CHECK_FORMATS}
    files: dict[Path, CheckFormat] = {}
    for value in values:
        name, _, file_name = value.partition("=")
        if name.lower() not in formats or file_name in ("", "-"):
            message = f"Give a format and a file, as in sarif=check.sarif. The formats are {', '.join(formats)}."
            raise typer.BadParameter(message, param_hint="--save")
        file = Path(os.path.expanduser(file_name))  # a shell leaves a `~` after the `=` alone
        if any(os.path.abspath(file) == os.path.abspath(other) for other in files):
            raise typer.BadParameter("One file is named twice. Give each format its own.", param_hint="--save")
        files[file] = formats[name.lower()]
    return files
