"""`quality diff`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from quality_studio.cli import parameters as p
from quality_studio.formats.words import Severity

if TYPE_CHECKING:
    from quality_studio.formats.change import ChangeReview
    from quality_studio.system.repository import Repository


def diff(
    context: typer.Context,
    base: p.Base = None,
    head: Annotated[str | None, Option(metavar="REV", help="Where the change ends. Default: HEAD.")] = None,
    last: Annotated[
        int | None, Option(metavar="N", min=1, max=1_000_000, help="Each of the last N commits, along first parents.")
    ] = None,
    fail_on_regression: Annotated[
        bool,
        Option(
            "--fail-on-regression",
            help="Exit 1 on a new high or critical finding, a worse sensor verdict, a route that lost its "
            "authentication, or changed code with no fresh review.",
        ),
    ] = False,
    fail_on: Annotated[
        Severity | None,
        Option(case_sensitive=False, help="Like --fail-on-regression, for new findings of at least this severity."),
    ] = None,
    allow_unreviewed: Annotated[
        bool, Option("--allow-unreviewed", help="Let changed code with no fresh review pass the gate.")
    ] = False,
    allow_lost_authentication: p.AllowLostAuthentication = False,
    fail_on_new_boundary: Annotated[
        bool, Option("--fail-on-new-boundary", help="Exit 1 on a new route, queue, schedule or command.")
    ] = False,
    no_agent: Annotated[bool, Option("--no-agent", help="Only the delta: ask no agent.")] = False,
    no_write: Annotated[bool, Option("--no-write", help="Store nothing in .quality/changes.")] = False,
    force: Annotated[bool, Option("--force", help="Judge again where a judgement is stored.")] = False,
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
    repo: p.Repo = None,
    json: p.Json = False,
) -> None:
    """Say what a branch or merge did to grades, findings and boundaries, and have an agent judge it."""
    from quality_studio.changes.gate import GateOptions, failures_of
    from quality_studio.changes.store import write_change
    from quality_studio.cli.output import print_json
    from quality_studio.cli.views.changes import show_changes, show_failure
    from quality_studio.formats.change import DEFAULT_FAIL_ON
    from quality_studio.system.repository import repository_at

    repository = repository_at(repo)
    reviews = _review_changes(repository, base, head, last, fail_on or DEFAULT_FAIL_ON)
    exit_code = 0
    if not no_write:  # before any call, so that nothing is paid for that cannot be stored
        reviews = [write_change(repository, review) for review in reviews]
    if not no_agent and reviews:
        reviews, exit_code = _judge(repository, reviews, context.params)
    gate = GateOptions(
        regressions=fail_on_regression or fail_on is not None,
        allow_unreviewed=allow_unreviewed,
        allow_lost_authentication=allow_lost_authentication,
        new_boundaries=fail_on_new_boundary,
    )
    failures = []
    for review in reviews:
        failures += failures_of(review, gate)
    if json:
        print_json({"changes": reviews, "failures": failures})
    else:
        show_changes(reviews)
    for failure in failures:
        show_failure(failure)
    if failures and exit_code != 130:
        exit_code = 1
    raise typer.Exit(exit_code)


def _review_changes(
    repository: "Repository", base: str | None, head: str | None, last: int | None, fail_on: Severity
) -> list["ChangeReview"]:
    from concurrent.futures import ThreadPoolExecutor

    from quality_studio.changes.review import review_change, uncommitted_work
    from quality_studio.changes.transitions import choose
    from quality_studio.cli.views.changes import show_left_out

    with ThreadPoolExecutor(1) as thread:  # `git status` looks at every file, and the delta need not wait for it
        uncommitted = None
        if head in (None, "HEAD"):
            uncommitted = thread.submit(uncommitted_work, repository)
        reviews = [review_change(repository, step, fail_on) for step in choose(repository.root, base, head, last)]
        show_left_out(uncommitted.result() if uncommitted else [], compared=bool(reviews))
    return reviews


def _judge(
    repository: "Repository", reviews: list["ChangeReview"], flags: dict[str, Any]
) -> tuple[list["ChangeReview"], int]:
    """Returns the reviews with their judgements, and the exit code."""
    from quality_studio.changes.store import unjudged, with_stored, write_change
    from quality_studio.cli.judging import judge_with_consent

    write = not flags["no_write"]
    if flags["force"]:
        reviews = [unjudged(review) for review in reviews]
    reviews, exit_code = judge_with_consent(repository, reviews, flags, yes=flags["yes"], write=write)
    if write:
        return [write_change(repository, review) for review in reviews], exit_code
    return [with_stored(repository, review) for review in reviews], exit_code
