"""The commands that look at the standing review, or record a decision on it. None calls a model."""

from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from quality_studio.cli import parameters as p
from quality_studio.errors import QualityError
from quality_studio.formats.words import STATES, TriageState, at_least

if TYPE_CHECKING:
    from quality_studio.findings.listed import ListedFinding
    from quality_studio.state.working import WorkingState


def status(
    paths: p.Paths = None,
    kind: p.Kinds = "code",
    level: p.Levels = "file",
    files: Annotated[bool, Option("--files", help="List every unit, however many there are.")] = False,
    out_of_scope: Annotated[bool, Option("--out-of-scope", help="List the files that are not reviewed.")] = False,
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="STATE", help="Exit 1 if a unit is in this state. Repeat it, use commas, or say `any`."),
    ] = None,
    json: p.Json = False,
) -> None:
    """Show what is fresh, stale and missing."""
    from quality_studio.cli.output import print_json
    from quality_studio.cli.views import status as view
    from quality_studio.cli.views.sensor_gaps import show_sensor_gaps
    from quality_studio.state.sensor_gaps import checked_status_of
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import locate

    not_fresh = [state for state in STATES if state != "fresh"]
    failing_states = set(p.words_of(fail_on or (), (*not_fresh, "any"), "--fail-on"))
    if "any" in failing_states:
        failing_states.update(not_fresh)
    repository, chosen = locate(paths or ())
    result = checked_status_of(WorkingState(repository), chosen, p.kinds_of(kind), p.levels_of(level))
    if json:
        print_json(result)
    elif out_of_scope:
        view.show_out_of_scope(result)
    else:
        view.show_status(result, every_unit=files)
        show_sensor_gaps(result.sensor_gaps)
    failing = [unit for unit in result.units if unit.state in failing_states]
    if failing:
        view.show_gate(failing)
        raise typer.Exit(1)


def findings(
    paths: p.Paths = None,
    kind: p.Kinds = "all",
    severity: p.LeastSeverity = "info",
    everything: Annotated[bool, Option("--all", help="Add the findings that do not count.")] = False,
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
    from quality_studio.state.findings import current_findings
    from quality_studio.state.sensor_gaps import sensor_gaps
    from quality_studio.state.status import status_of
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import locate

    if json and form == "prompt":
        raise typer.BadParameter("prompt cannot go with --json.", param_hint="--format")
    repository, chosen = locate(paths or ())
    state = WorkingState(repository)
    kinds = p.kinds_of(kind)
    matches = [finding for finding in current_findings(state, kinds, chosen) if at_least(finding.severity, severity)]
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
    from quality_studio.state.triage import find_by_prefix

    wanted = {finding.fingerprint for finding in find_by_prefix(state, prefixes)}
    absent = wanted - {finding.fingerprint for finding in findings}
    if absent:
        cause = f"{min(absent)} is not among the findings of these paths, kinds and severities."
        raise QualityError("no-such-finding", cause, "`quality findings --all` lists them.")
    return [finding for finding in findings if finding.fingerprint in wanted]


def triage(
    fingerprint: Annotated[
        str, Argument(metavar="ID", help="The id that `quality findings` prints, or a unique start of it.")
    ],
    state: Annotated[
        TriageState,
        Argument(metavar="STATE", case_sensitive=False, help="open, accepted, waived or false-positive."),
    ],
    reason: Annotated[str, Option(metavar="TEXT", help="Why. The reviewer is told too.")],
    until: Annotated[date | None, p.day_option("--until", "The last day on which the decision holds.")] = None,
    author: Annotated[str | None, Option(metavar="NAME", help="Default: git's user.name.")] = None,
    repo: p.Repo = None,
    json: p.Json = False,
) -> None:
    """Record a decision on a finding."""
    from quality_studio.cli.output import print_json, say
    from quality_studio.state.triage import decide
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import repository_at

    [decision] = decide(WorkingState(repository_at(repo)), [fingerprint], state, reason, until, author)
    if json:
        print_json(decision)
        return
    outcome = f"It is now {decision.state}"
    if until:
        outcome += f" until {until}"
    say(f"{decision.path}: {decision.title}")
    say(f"{outcome}. Commit .quality/findings to share that.")


def guidelines(
    paths: p.Paths = None,
    kind: p.OneKind = "code",
    level: p.Levels = "file",
    add: Annotated[
        bool, Option("--add", help="Use the named files as guidelines, or those on offer in the named folders.")
    ] = False,
    json: p.Json = False,
) -> None:
    """List the guidelines, and rule files that could be added; with paths, say which apply there and why."""
    from quality_studio.cli.output import print_json
    from quality_studio.cli.views.guidelines import show_added, show_guidelines, show_offers
    from quality_studio.state.guideline_offers import add_references, find_offers
    from quality_studio.state.guidelines import explain, list_guidelines
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import locate
    from quality_studio.units.selection import select_units

    repository, chosen = locate(paths or ())
    state = WorkingState(repository)
    if add:
        added = add_references(state, chosen)
        if json:
            print_json({"added": added})
        else:
            show_added(added)
        return
    entries = list_guidelines(state)
    offers = []
    applications = []
    names_only_the_repository = chosen == ["."] and level == "file"
    if chosen and not names_only_the_repository:
        units = select_units(state.hierarchy, p.levels_of(level), chosen)
        applications = explain(state, units, kind)
    else:
        offers = find_offers(state)
    if json:
        print_json({"guidelines": entries, "applications": applications, "offers": offers})
    else:
        show_guidelines(entries, applications)
        show_offers(offers)


def prune(
    paths: p.Paths = None,
    remove: Annotated[bool, Option("--yes", "-y", help="Remove them.")] = False,
    json: p.Json = False,
) -> None:
    """List the sidecars whose unit is gone, and remove them on request."""
    from quality_studio.cli.output import print_json
    from quality_studio.cli.views.status import show_orphans
    from quality_studio.state.orphans import find_orphans, remove_orphans
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import locate

    repository, chosen = locate(paths or ())
    state = WorkingState(repository)
    orphans = find_orphans(state, chosen)
    removed = 0
    if remove:
        removed = len(remove_orphans(state, orphans))
    if json:
        print_json({"orphans": orphans, "removed": removed})
    else:
        show_orphans(orphans, removed)
