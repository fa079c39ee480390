"""`quality report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from quality_studio.cli import parameters as p
from quality_studio.formats.words import Severity
from quality_studio.reports.registry import FormatName, load_format

if TYPE_CHECKING:
    from quality_studio.reports.contract import ReportFormat
    from quality_studio.reports.report import Report


def report(
    paths: p.Paths = None,
    format: Annotated[FormatName, Option(case_sensitive=False, help="The form of the report.")] = "markdown",
    kind: p.Kinds = "all",
    level: p.Levels = "all",
    run: Annotated[str | None, Option(metavar="ID", help="Report this run's snapshot, not today's state.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", dir_okay=False, help="Default: standard output.")
    ] = None,
    fail_under: Annotated[
        float | None, Option(metavar="N", help="Exit 1 if a kind's mean of fresh reviews is lower.")
    ] = None,
    fail_on: Annotated[
        Severity | None, Option(case_sensitive=False, help="Exit 1 on a finding of at least this severity.")
    ] = None,
) -> None:
    """Write a report of today's state or of one run."""
    from quality_studio.reports.building import report_of_today, with_trend
    from quality_studio.reports.gates import with_gates
    from quality_studio.reports.report import Selection
    from quality_studio.reports.run_report import report_of_run
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import locate

    if fail_under is not None and not 0 <= fail_under <= 100:
        raise typer.BadParameter("A score lies between 0 and 100.", param_hint="--fail-under")
    if run == "":
        raise typer.BadParameter("The id is empty.", param_hint="--run")

    report_format = load_format(format)
    repository, selected_paths = locate(paths or ())
    selection = Selection(
        paths=selected_paths,
        kind=None if kind == "all" else kind,
        level=None if level == "all" else level,
    )
    result = report_of_run(repository, run, selection) if run else report_of_today(WorkingState(repository), selection)
    if report_format.shows_trend:
        result = with_trend(result, repository)
    result = with_gates(result, fail_under, fail_on)

    _write(report_format.render(result).encode(), output, repository.root)
    _show_notes_and_gates(result, report_format)
    if not result.passed:
        raise typer.Exit(1)


def _show_notes_and_gates(result: "Report", report_format: "ReportFormat") -> None:
    from quality_studio.cli.output import say

    if report_format.notes:
        for kind in result.kinds:
            for note in report_format.notes(result, kind):
                say("note: ", note, err=True)
    for gate in result.gates:
        outcome = "passed" if gate.passed else "failed"
        say(f"Gate {outcome} (--{gate.name}, {gate.kind}): {gate.reason}", err=True)


def _write(data: bytes, output: Path | None, root: Path) -> None:
    from quality_studio.cli.output import write_raw
    from quality_studio.cli.output_file import write_file

    if output is None or str(output) == "-":
        write_raw(data)
    else:
        write_file(output, data, root)
