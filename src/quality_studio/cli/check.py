"""`quality check`."""

from typing import Annotated

import typer
from typer import Option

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
    """Review what this branch and the working tree change, and fail on a new high finding. It writes no file."""
    from contextlib import closing

    from quality_studio.agents.contract import Agent
    from quality_studio.changes.check.calling import check_lock
    from quality_studio.changes.check.failures import CheckGate
    from quality_studio.changes.check.proposal import propose_check
    from quality_studio.changes.check.running import run_check
    from quality_studio.cli.output import print_json
    from quality_studio.cli.session import ask
    from quality_studio.cli.views.check import show_check, show_failures
    from quality_studio.cli.views.estimate import show_estimate
    from quality_studio.cli.views.progress import Progress
    from quality_studio.runs.signals import end_like_ctrl_c
    from quality_studio.system.repository import locate

    gate = CheckGate(
        fail_on=fail_on, allow_unreviewed=allow_unreviewed, allow_lost_authentication=allow_lost_authentication
    )
    repository, _ = locate(paths or ())
    with check_lock(repository):
        proposal = propose_check(paths or (), base, context.params)
        if proposal.spends and isinstance(proposal.choice.agent, Agent):
            show_estimate(proposal.estimate, err=True)
            ask("Start the check?", yes=yes)
        end_like_ctrl_c()
        with closing(Progress()) as progress:
            result = run_check(proposal, gate, progress.finished)
    if json:
        print_json(result)
    else:
        show_check(result)
    show_failures(result)
    raise typer.Exit(result.exit_code)
