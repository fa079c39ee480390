"""A run in the foreground: the estimate, the question, the progress and the exit code."""

import sys
from contextlib import closing

import typer

from quality_studio.agents.registry import NoAgentError
from quality_studio.cli.output import print_json, say
from quality_studio.cli.views.estimate import show_estimate
from quality_studio.cli.views.progress import Progress
from quality_studio.cli.views.runs import show_ending
from quality_studio.errors import QualityError
from quality_studio.runs.proposal import Proposal, propose_to_run, with_local_agent
from quality_studio.runs.review_run import INTERRUPTED, run_review
from quality_studio.runs.signals import end_like_ctrl_c
from quality_studio.runs.snapshot import Snapshot
from quality_studio.source.gitleaks import release


def run_with_consent(proposal: Proposal, *, yes: bool, json: bool) -> None:
    run = run_in_foreground(proposal, yes=yes)
    if json:
        print_json(run)
    else:
        show_ending(run, proposal.plan.state.repository.root)
    raise typer.Exit(exit_code(run))


def run_in_foreground(proposal: Proposal, *, yes: bool) -> Snapshot:
    if proposal.spends and isinstance(proposal.agent, NoAgentError) and not yes and sys.stdin.isatty():
        say(proposal.agent.cause, " An embedded model can review on this machine instead.", err=True)
        proposal = with_local_agent(proposal)
    if proposal.spends and isinstance(proposal.agent, QualityError):
        raise proposal.agent
    if not yes and sys.stdin.isatty():
        proposal = _offer_gitleaks(proposal)
    show_estimate(proposal.estimate, proposal.packaging, proposal.resumes, err=True)
    if proposal.needs_consent:
        ask("Resume the review?" if proposal.resumes else "Start the review?", yes=yes)
    end_like_ctrl_c()
    with closing(Progress()) as progress:
        return run_review(proposal, progress if proposal.needs_consent else None)


def _offer_gitleaks(proposal: Proposal) -> Proposal:
    plan = proposal.plan
    if not any(result.id == "gitleaks" and result.fix == release.INSTALL for result in plan.sensed.results):
        return proposal
    say("Without gitleaks, no security grade can be above 59.", err=True)
    if not agrees(f"Download {release.release_url()}?"):
        return proposal
    try:
        release.install()
    except QualityError as error:
        say(str(error), err=True)
        return proposal
    return propose_to_run(plan.state.repository, plan.options, resumes=proposal.resumes)


def agrees(question: str) -> bool:
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        raise typer.Exit(130) from None


def ask(question: str, *, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise QualityError("no-consent", "There is no terminal to ask for consent.", "Pass --yes to go ahead.")
    if not agrees(question):
        say("Nothing was sent.", err=True)
        raise typer.Exit(3)


def exit_code(run: Snapshot) -> int:
    return 0 if run.state == "done" else 130 if run.reason == INTERRUPTED else 3
