"""The commands that plan and run a review."""

from typing import Annotated, Any

import typer
from typer import Option

from quality_studio.cli import parameters as p

_Broker = Annotated[
    str | None,
    Option(
        metavar="URL", help="Send the calls to the workers on this Redis or Valkey. --jobs defaults to all of theirs."
    ),
]


def estimate(
    context: typer.Context,
    paths: p.Paths = None,
    kind: p.OneKind = "code",
    level: p.Levels = "file",
    agent: p.Agent = None,
    model: p.Model = None,
    thinking: p.Thinking = None,
    base_url: p.BaseUrl = None,
    broker: _Broker = None,
    max_tokens: p.MaxTokens = None,
    max_cost: p.MaxCost = None,
    jobs: p.Jobs = None,
    timeout: p.Timeout = None,
    flex: p.Flex = None,
    since: p.Since = None,
    force: p.Force = False,
    upgrade: p.Upgrade = False,
    full: p.Full = False,
    verify: p.Verify = False,
    show_prompts: Annotated[bool, Option("--show-prompts", help="Print what would be sent.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", hidden=True)] = False,  # so that any `review` line can be estimated
    json: p.Json = False,
) -> None:
    """Say what a review would cost. It is free, and changes nothing."""
    from quality_studio.cli.views.estimate import print_estimate
    from quality_studio.cli.views.progress import planning
    from quality_studio.runs.proposal import propose, read_run_options

    with planning():
        proposal = propose(*read_run_options(paths or (), _flags(context)))
    print_estimate(proposal, with_prompts=show_prompts, json=json)


def review(
    context: typer.Context,
    paths: p.Paths = None,
    kind: p.OneKind = "code",
    level: p.Levels = "file",
    agent: p.Agent = None,
    model: p.Model = None,
    thinking: p.Thinking = None,
    base_url: p.BaseUrl = None,
    broker: _Broker = None,
    max_tokens: p.MaxTokens = None,
    max_cost: p.MaxCost = None,
    jobs: p.Jobs = None,
    timeout: p.Timeout = None,
    flex: p.Flex = None,
    since: p.Since = None,
    force: p.Force = False,
    upgrade: p.Upgrade = False,
    full: p.Full = False,
    verify: p.Verify = False,
    yes: p.Yes = False,
    json: p.Json = False,
) -> None:
    """Review what is not fresh. It shows the estimate and asks first."""
    from quality_studio.cli.session import run_with_consent
    from quality_studio.cli.views.progress import planning
    from quality_studio.runs.proposal import propose_to_run, read_run_options

    with planning():
        proposal = propose_to_run(*read_run_options(paths or (), _flags(context)))
    run_with_consent(proposal, yes=yes, json=json)


def _flags(context: typer.Context) -> dict[str, Any]:
    return context.params | {"levels": p.levels_of(context.params["level"])}
