"""Shows sensors, their findings, and the boundary inventory."""

from collections.abc import Collection

from quality_studio.cli.output import Text, bold, dim, paragraph, say, table, word
from quality_studio.findings.listed import ListedFinding
from quality_studio.sensors.scans import name_first
from quality_studio.state.sensors import BoundaryListing, LineCoverage, SensorReport, SensorState
from quality_studio.system.text import count

_MOST_REASONS = 20
_NAMED_FILES = 5


def show_states(states: list[SensorState]) -> None:
    rows: list[list[Text]] = []
    for state in states:
        if not state.applies:
            rows.append([state.id, dim("does not apply"), dim(f"It is for {state.applies_to}.")])
        elif state.available:
            kinds = " and ".join(state.kinds)
            rows.append([state.id, word("ok"), f"{count(state.files, 'file')}, for {kinds} reviews"])
        else:
            rows.append([state.id, word("unavailable"), f"{state.unavailable_reason} {state.fix or ''}"])
    table(["", "", ""], rows)


def show_reports(reports: list[SensorReport]) -> None:
    if not reports:
        say("No sensor applies here. `quality sensors list` says what each is for.")
    for report in reports:
        _show_heading(report)
        if report.not_covered:
            _show_not_checked(report.not_covered)
        elif report.unavailable_reason:
            paragraph(f"{report.unavailable_reason} {report.fix or ''}", "  ")
        if report.line_coverage:
            _show_line_coverage(report.line_coverage.values())
        _show_findings(report.findings)


def _show_heading(report: SensorReport) -> None:
    summary = report.summary
    if report.suppressed:
        summary += f"; {report.suppressed:,} suppressed by the repository"
    if report.completeness == "unavailable":
        say(bold(report.id), "  ", word("unavailable"))
    else:
        say(bold(report.id), "  ", summary)


def _show_not_checked(reasons: dict[str, str]) -> None:
    paths_by_reason: dict[str, list[str]] = {}
    for path, reason in reasons.items():
        paths_by_reason.setdefault(reason, []).append(path)
    for reason, paths in list(paths_by_reason.items())[:_MOST_REASONS]:
        paragraph(f"{name_first(paths, _NAMED_FILES)} not checked: {reason}", "  ")
    if len(paths_by_reason) > _MOST_REASONS:
        say(dim("  --json lists every file that was not checked."))


def _show_line_coverage(files: Collection[LineCoverage]) -> None:
    lines_run = 0
    lines = 0
    outdated = 0
    for file in files:
        lines_run += file.run
        lines += file.lines
        if file.outdated:
            outdated += 1
    sentences = [f"  Tests run {lines_run:,} of {lines:,} lines."]
    if outdated:
        sentences.append(f" For {count(outdated, 'file')}, the report is older than the code.")
    say(*sentences)


def _show_findings(findings: list[ListedFinding]) -> None:
    rows: list[list[Text]] = []
    for finding in findings:
        label = finding.severity if finding.counts else finding.state
        rows.append(["", dim(finding.short_id), word(label), finding.place, finding.title])
    table(["", "", "", "", ""], rows)


def show_boundaries(listing: BoundaryListing) -> None:
    boundaries = listing.boundaries
    rows: list[list[Text]] = []
    for boundary in boundaries:
        rows.append([boundary.kind, boundary.name, boundary.authentication, f"{boundary.path}:{boundary.line}"])
    table(["kind", "name", "authentication", "where"], rows)
    say(f"{count(len(boundaries), 'entry point')} found in the frameworks that are known.")
    if listing.not_covered:
        say(f"{count(len(listing.not_covered), 'file')} not checked, or only in part.")
        _show_not_checked(listing.not_covered)
