"""`quality findings` and `quality triage`. Neither calls a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer
from typer import Argument, Option

from quality_studio.cli import parameters as p
from quality_studio.errors import QualityError
from quality_studio.formats.words import Severity, TriageState
from quality_studio.system.text import clip, count

if TYPE_CHECKING:
    from quality_studio.findings.listed import ListedFinding
    from quality_studio.formats.decision import Decision
    from quality_studio.state.triage import Until
    from quality_studio.state.working import WorkingState

Words = Annotated[
    str | None,
    Option("--text", metavar="WORDS", help="Only findings with all these words in title, problem, quote or fix."),
]
Like = Annotated[str | None, Option("--like", metavar="ID", help="Only findings that say much the same as this one.")]
Everything = Annotated[bool, Option("--all", help="Add the findings that do not count.")]


def findings(
    paths: p.Paths = None,
    kind: p.Kinds = "all",
    severity: p.LeastSeverity = "info",
    text: Words = None,
    like: Like = None,
    everything: Everything = False,
    prefixes: Annotated[
        list[str] | None,
        Option(
            "--id", metavar="FINGERPRINT", help="Only this finding, by a unique start of its id. Repeat it for more."
        ),
    ] = None,
    form: Annotated[
        Literal["text", "json", "prompt"],
        Option("--format", case_sensitive=False, help="`prompt` is a task for a coding agent."),
    ] = "text",
    json: p.Json = False,
) -> None:
    """List the findings, worst first, at today's lines."""
    from quality_studio.cli.output import print_json
    from quality_studio.cli.views.findings import show_findings, show_task
    from quality_studio.cli.views.status import show_scope_summary
    from quality_studio.state.findings import filter_of, filtered_findings
    from quality_studio.state.sensor_gaps import sensor_gaps
    from quality_studio.state.status import status_of
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import locate

    if json and form == "prompt":
        raise typer.BadParameter("prompt cannot go with --json.", param_hint="--format")
    repository, chosen = locate(paths or ())
    state = WorkingState(repository)
    kinds = p.kinds_of(kind)
    matches = filtered_findings(state, filter_of(state, chosen, kinds, severity, text=text, like=like))
    if prefixes:
        matches = _with_ids(state, matches, prefixes)
    shown = matches
    if not everything and not prefixes:
        shown = [finding for finding in matches if finding.counts]
    gaps = sensor_gaps(state, kinds, chosen)
    if form == "prompt":
        show_task(shown, gaps)
        return
    of_files = status_of(state, chosen, kinds, ["file"])
    coverage = of_files.summaries
    out_of_scope = of_files.out_of_scope_summary
    hidden = len(matches) - len(shown)
    if json or form == "json":
        print_json(
            {"findings": shown, "hidden": hidden, "coverage": coverage, "sensorGaps": gaps, "outOfScope": out_of_scope}
        )
    else:
        show_findings(shown, hidden, coverage, gaps)
        show_scope_summary(out_of_scope)


def _with_ids(state: "WorkingState", findings: list["ListedFinding"], prefixes: list[str]) -> list["ListedFinding"]:
    """Returns the findings that these ids name. Each id must name one of them."""
    from quality_studio.state.finding_ids import find_by_prefix

    wanted = {finding.fingerprint for finding in find_by_prefix(state, prefixes)}
    absent = wanted - {finding.fingerprint for finding in findings}
    if absent:
        cause = f"{min(absent)} is not among the findings of these paths, kinds and severities."
        raise QualityError("no-such-finding", cause, "`quality findings --all` lists them.")
    return [finding for finding in findings if finding.fingerprint in wanted]


def _parse_state(typed: str) -> TriageState:
    states: tuple[TriageState, ...] = get_args(TriageState)
    for state in states:
        if typed.lower() == state:
            return state
    message = f"{clip(typed, 24)!r} is not one of {', '.join(states)}."
    if "." in typed:
        message += " The command was cut short: copy all of it again."
    raise typer.BadParameter(message)


def triage(
    ids: Annotated[
        list[str] | None,
        Argument(metavar="ID...", help="Ids that `quality findings` prints, or unique starts. None with a filter."),
    ] = None,
    *,
    state: Annotated[
        TriageState,
        Argument(metavar="STATE", parser=_parse_state, help="open, accepted, waived or false-positive."),
    ],
    reason: Annotated[str, Option(metavar="TEXT", help="Why. The reviewer is told too.")],
    until: Annotated[
        str | None,
        Option(metavar="YYYY-MM-DD", help="The last day on which it holds, or `never`. Default: the one that it has."),
    ] = None,
    author: Annotated[str | None, Option(metavar="NAME", help="Default: git's user.name.")] = None,
    paths: Annotated[
        list[str] | None,
        Option("--path", metavar="PATH", help="Only findings in this file or folder. Repeat it for more."),
    ] = None,
    kind: Annotated[p.KindOrAll | None, Option(case_sensitive=False, help="Only findings of this kind.")] = None,
    severity: Annotated[
        Severity | None, Option(case_sensitive=False, help="Only findings of at least this severity.")
    ] = None,
    text: Words = None,
    like: Like = None,
    everything: Everything = False,
    yes: p.Yes = False,
    repo: p.Repo = None,
    json: p.Json = False,
) -> None:
    """Record a decision on findings, by their ids or by a filter."""
    from quality_studio.cli.output import print_json
    from quality_studio.cli.views.findings import show_decisions, show_matches
    from quality_studio.state.findings import filter_of
    from quality_studio.state.triage import check_decision, decide, findings_to_decide
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import locate, repository_at

    has_filter = any(value is not None for value in (paths, kind, severity, text, like))
    if bool(ids) == has_filter or (ids and everything):
        next_step = "Give ids, or any of --path, --kind, --severity, --text and --like."
        raise QualityError("bad-triage", "Findings are chosen either by id or by a filter.", next_step)
    if paths and "" in paths:  # as from an unset variable; it would take every finding
        raise typer.BadParameter("It is empty. Give `.` for the current folder.", param_hint="--path")
    last_day = _until(until)
    check_decision(state, reason, last_day)
    if paths:
        repository, chosen = locate([(repo or Path()) / path for path in paths])
    else:
        repository, chosen = repository_at(repo), []
    working = WorkingState(repository)

    if ids:
        decisions = decide(working, ids, state, reason, last_day, author)
    else:
        wanted = filter_of(working, chosen, p.kinds_of(kind or "all"), severity or "info", text=text, like=like)
        matches = findings_to_decide(working, wanted, state, everything=everything)
        show_matches(matches)
        _ask_to_decide(len(matches), state, yes=yes)
        decisions = decide(working, matches, state, reason, last_day, author)

    if not json:
        show_decisions(decisions, name_each=bool(ids))
        _show_what_still_counts(working, ids or [], decisions)
    elif ids and len(ids) == 1:
        print_json(decisions[0])
    else:
        print_json({"decisions": decisions})


def _until(typed: str | None) -> "Until":
    if typed is None:
        return None
    if typed.lower() == "never":
        return "never"
    return p.parse_day(typed, "--until")


def _ask_to_decide(findings: int, state: TriageState, *, yes: bool) -> None:
    from quality_studio.cli.session import ask

    ask(f"Mark {count(findings, 'finding')} as {state}?", yes=yes, if_refused="Nothing was changed.")


def _show_what_still_counts(before: "WorkingState", ids: list[str], decisions: list["Decision"]) -> None:
    """A review in this clone may have the finding of a long id in words that are too different to match."""
    from quality_studio.cli.views.findings import show_still_counting
    from quality_studio.findings.long_ids import is_long_id
    from quality_studio.formats.decision import DISMISSED
    from quality_studio.state.triage import still_counting_beside

    if decisions[0].state in DISMISSED and any(is_long_id(typed) for typed in ids):
        after = before.refreshed([])
        for decision in decisions:
            show_still_counting(still_counting_beside(after, decision))
