"""`quality mcp`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from quality_studio.cli import parameters as p
from quality_studio.errors import QualityError
from quality_studio.formats.words import Severity

if TYPE_CHECKING:
    from quality_studio.mcp.consent import Consent


def mcp(
    context: typer.Context,
    repo: p.Repo = None,
    max_tokens: p.MaxTokens = None,
    max_cost: p.MaxCost = None,
    base: p.Base = None,
    kind: p.OneKind = "code",
    fail_on: Annotated[
        Severity, Option(case_sensitive=False, help="The least severity of a new finding that fails.")
    ] = "high",
    agent: p.Agent = None,
    model: p.Model = None,
    thinking: p.Thinking = None,
    base_url: p.BaseUrl = None,
    jobs: p.Jobs = None,
    timeout: p.Timeout = None,
    flex: p.Flex = None,
) -> None:
    """Serve the standing review to a coding agent, by MCP on stdio.

    With --max-cost or --max-tokens the agent can also check its change. That cap holds until the server ends.
    """
    from quality_studio.changes.check.failures import CheckGate
    from quality_studio.mcp.consent import consent_from
    from quality_studio.mcp.server import serve
    from quality_studio.system.repository import repository_at

    root = repository_at(repo).root
    consent = None
    if max_tokens is None and max_cost is None:
        _refuse_flags_of_check(context)
    else:
        consent = consent_from(context.params, base, kind, CheckGate(fail_on=fail_on))
        _show_terms(consent)
    serve(root, consent)


def _refuse_flags_of_check(context: typer.Context) -> None:
    for parameter in context.command.params:
        if parameter.name != "repo" and context.params[parameter.name or ""] != parameter.default:
            cause = f"{parameter.opts[0]} is for the check tool, which the server offers only under a cap."
            raise QualityError("no-consent", cause, "Add --max-cost or --max-tokens.")


def _show_terms(consent: "Consent") -> None:
    from quality_studio.cli.output import say
    from quality_studio.cli.views.terms import cap_text

    agent = consent.choice.agent
    if isinstance(agent, QualityError):
        say(f"The check tool can read nothing. {agent}", err=True)
        return
    reviewer = f"agent {agent.name}, model {' or '.join(consent.models)}"
    say(f"The check tool sends changed code to {agent.destination} ({reviewer}).", err=True)
    say(f"Its cap is {cap_text(consent.cap)}, until this server ends.", err=True)
