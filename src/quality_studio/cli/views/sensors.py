"""Sensors, their findings, and the boundary inventory."""

from quality_studio.cli.output import Text, bold, dim, paragraph, say, table, word
from quality_studio.formats.boundary import Boundary
from quality_studio.state.sensors import SensorReport, SensorState
from quality_studio.system.text import count


def show_states(states: list[SensorState]) -> None:
    rows: list[list[Text]] = []
    for state in states:
        if not state.applies:
            rows.append([state.id, dim("does not apply"), dim(f"It is for {state.applies_to}.")])
        elif state.available:
            rows.append(
                [state.id, word("ok"), f"{count(state.files, 'file')}, for {' and '.join(state.kinds)} reviews"]
            )
        else:
            rows.append([state.id, word("unavailable"), f"{state.unavailable_reason} {state.fix or ''}"])
    table(["", "", ""], rows)


def show_reports(reports: list[SensorReport]) -> None:
    for report in reports:
        checked = f"checked {count(len(report.covered), 'file')}, {count(len(report.findings), 'finding')}"
        hidden = f", {report.suppressed:,} suppressed by the repository" * bool(report.suppressed)
        state: list[Text] = [word("unavailable"), "; " * bool(report.covered)] if not report.available else []
        say(bold(report.id), "  ", *state, (checked + hidden) * bool(report.covered or report.available))
        if report.unavailable_reason:
            paragraph(f"{report.unavailable_reason} {report.fix or ''}", "  ")
        if files := report.line_coverage.values():
            old = sum(file.outdated for file in files)
            run = f"  Tests run {sum(file.run for file in files):,} of {sum(file.lines for file in files):,} lines."
            say(run, f" For {count(old, 'file')}, the report is older than the code." * bool(old))
        rows: list[list[Text]] = [
            [
                "",
                dim(item.fingerprint[7:19]),
                word(item.severity if item.counts else item.state),
                item.place,
                item.title,
            ]
            for item in report.findings
        ]
        table([""] * 5, rows)
    if not reports:
        say("No sensor applies here. `quality sensors list` says what each is for.")


def show_boundaries(boundaries: list[Boundary]) -> None:
    rows: list[list[Text]] = [
        [item.kind, item.name, item.authentication, f"{item.path}:{item.line}"] for item in boundaries
    ]
    table(["kind", "name", "authentication", "where"], rows)
    say(f"{count(len(boundaries), 'entry point')} found in the frameworks that are known.")
