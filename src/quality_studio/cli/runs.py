"""`quality runs`: looking at runs, and steering them from another terminal."""

from typing import Annotated

import typer
from typer import Argument, Option

from quality_studio.cli import parameters as p
from quality_studio.formats.words import AgentName

app = typer.Typer(help="List, steer and compare runs.", no_args_is_help=True, rich_markup_mode=None)
RunName = Annotated[
    str | None, Argument(metavar="RUN", help="A run's id, or its start or end. Default: the latest that fits.")
]


@app.command("list")
def list_(
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Only the latest N.")] = None,
    repo: p.Repo = None,
    json: p.Json = False,
) -> None:
    """List the runs, newest first."""
    from quality_studio.cli.output import present
    from quality_studio.cli.views.runs import show_runs
    from quality_studio.runs.history import list_runs
    from quality_studio.system.repository import repository_at

    runs = list_runs(repository_at(repo), limit)
    present(runs, show_runs, json=json, key="runs")


@app.command()
def show(
    run: RunName = None,
    replies: Annotated[bool, Option("--replies", help="Print the replies that could not be read.")] = False,
    repo: p.Repo = None,
    json: p.Json = False,
) -> None:
    """Show a run: its estimate beside what it took, and what became of the units that it worked on."""
    from quality_studio.cli.output import present
    from quality_studio.cli.views.runs import show_replies, show_run
    from quality_studio.runs import history
    from quality_studio.runs.finding_words import run_with_words
    from quality_studio.system.repository import repository_at

    repository = repository_at(repo)
    if replies:
        found = history.unreadable_replies(repository, run)
        present(found, show_replies, json=json, key="replies")
    else:
        snapshot = history.show_run(repository, run)
        if json:
            snapshot = run_with_words(repository, snapshot)
        present(snapshot, show_run, json=json)


@app.command()
def pause(run: RunName = None, repo: p.Repo = None, json: p.Json = False) -> None:
    """Start no further call, and let those in flight finish."""
    from quality_studio.cli.output import present, say
    from quality_studio.runs import steering
    from quality_studio.system.repository import repository_at

    paused = steering.pause(repository_at(repo), run)
    present(paused, lambda _: say(f"{paused.run_id} pauses once its calls in flight have finished."), json=json)


@app.command()
def resume(
    context: typer.Context,
    run: RunName = None,
    agent: Annotated[AgentName | None, Option(case_sensitive=False, help="Another agent.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Another model.")] = None,
    thinking: p.Thinking = None,
    base_url: p.BaseUrl = None,
    broker: Annotated[str | None, Option(metavar="URL", help="Another broker.")] = None,
    max_tokens: p.MaxTokens = None,
    max_cost: p.MaxCost = None,
    jobs: Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Calls at once.")] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="The time limit of a call.")] = None,
    flex: p.Flex = None,
    yes: p.Yes = False,
    repo: p.Repo = None,
    json: p.Json = False,
) -> None:
    """Continue a paused, capped, failed or interrupted run. A cap covers the whole run.

    It keeps the run's options, except those that you give here or have changed in your settings since.
    """
    from quality_studio.cli.output import present, say
    from quality_studio.cli.session import run_with_consent
    from quality_studio.cli.views.progress import planning
    from quality_studio.runs.proposal import propose_to_run
    from quality_studio.runs.steering import to_resume
    from quality_studio.system.repository import repository_at

    repository = repository_at(repo)
    found, options = to_resume(repository, run, context.params)
    if options:
        with planning():
            proposal = propose_to_run(repository, options, resumes=found)
        run_with_consent(proposal, yes=yes, json=json)
    else:
        present(found, lambda _: say(f"{found.run_id} had not ended yet, and goes on where it was started."), json=json)


@app.command()
def cancel(run: RunName = None, repo: p.Repo = None, json: p.Json = False) -> None:
    """End a run and its calls in flight. What is finished is kept."""
    from quality_studio.cli.output import present, say
    from quality_studio.runs import steering
    from quality_studio.system.repository import repository_at

    ended = steering.cancel(repository_at(repo), run)
    message = f"{ended.run_id} is {ended.state}."
    if ended.state == "running":
        message = f"{ended.run_id} starts no further call, and cannot be resumed. Its process has not ended yet."
    present(ended, lambda _: say(message), json=json)


@app.command()
def pin(run: RunName = None, repo: p.Repo = None, json: p.Json = False) -> None:
    """Make a run the baseline of its kind."""
    from quality_studio.cli.output import present
    from quality_studio.cli.views.runs import show_pinned
    from quality_studio.runs import comparison
    from quality_studio.system.repository import repository_at

    pinned = comparison.pin(repository_at(repo), run)
    present(pinned, show_pinned, json=json)


@app.command()
def unpin(kind: p.OneKind = "code", repo: p.Repo = None, json: p.Json = False) -> None:
    """Remove the baseline of a kind. Its run stays."""
    from quality_studio.cli.output import present, say
    from quality_studio.runs import comparison
    from quality_studio.system.repository import repository_at

    comparison.unpin(repository_at(repo), kind)
    present(kind, lambda _: say(f"No {kind} run is pinned any more."), json=json, key="unpinned")


@app.command()
def compare(
    run: RunName = None,
    baseline: Annotated[str | None, Option(metavar="RUN", help="Default: the pinned run of the same kind.")] = None,
    repo: p.Repo = None,
    json: p.Json = False,
) -> None:
    """Show grade moves, and new and resolved findings, between a run and the baseline, from older to newer."""
    from quality_studio.cli.output import present
    from quality_studio.cli.views.runs import show_comparison
    from quality_studio.runs.comparison import compare_runs
    from quality_studio.system.repository import repository_at

    result = compare_runs(repository_at(repo), run, baseline)
    present(result, show_comparison, json=json)
