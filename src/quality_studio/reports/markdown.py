"""Markdown for a pull-request comment or a job summary."""

from collections.abc import Iterator

from quality_studio.findings.labels import labels_of
from quality_studio.findings.listed import ListedFinding
from quality_studio.reports import overview_wording, wording
from quality_studio.reports.contract import ReportFormat
from quality_studio.reports.markdown_text import LIST_BYTES, MAX_BYTES, as_code, bounded_list, problem_and_fix, text
from quality_studio.reports.overview import OwnerTally
from quality_studio.reports.overview_wording import Remark
from quality_studio.reports.report import Folder, Gate, Report, ReportedUnit, Section

_LEFT_OUT_BYTES = 200  # kept free for the sentence on the findings that were left out
_FINDINGS_IN_FULL = 20


def render(report: Report) -> str:
    summary = "\n\n".join(_summary_blocks(report))
    details = "\n\n".join(_detail_blocks(report))
    room = MAX_BYTES - len(summary.encode()) - len(details.encode()) - _LEFT_OUT_BYTES

    blocks = [summary]
    if report.findings:
        blocks += ["### Findings", _finding_list(report, room)]
    if details:
        blocks.append(details)
    return "\n\n".join(blocks) + "\n"


def _summary_blocks(report: Report) -> Iterator[str]:
    """Yields the headings, paragraphs and tables that come before the list of findings."""
    heading = "## Quality report"
    if report.repository:
        heading += f": {text(report.repository, 100)}"
    yield heading
    yield " · ".join(text(part, 150) for part in wording.subject(report))
    if report.gates:
        yield "\n".join(_gate_line(gate) for gate in report.gates)
    yield from _open_finding_blocks(report)

    if note := overview_wording.owner_note(report):
        yield "### Owners"
        if report.ownership and report.ownership.tallies:
            header = "| Owner | Critical | High | Lower | Oldest |\n|---|--:|--:|--:|--:|\n"
            yield header + bounded_list(report.ownership.tallies, _owner_row, "owner", most=15)
        yield text(note)
    yield "### Models and spend"
    models = text(overview_wording.models(report), 1000)
    yield f"- **Models:** {models}\n- **Spend:** {text(overview_wording.spend(report))}"
    if remarks := overview_wording.not_checked(report):
        yield "### Not checked"
        yield bounded_list(remarks, _remark_line, "note", room=2 * LIST_BYTES)
    yield "### Scores"
    yield _score_table(report.sections)


def _open_finding_blocks(report: Report) -> Iterator[str]:
    yield "### Open findings"
    coverage = overview_wording.coverage_caveat(report)
    yield f"**{wording.open_findings(report)}** {coverage} {wording.about_findings(report)}".strip()
    if rows := overview_wording.severity_rows(report):
        header = "| Severity | Open | New | Fixed | Median age | Oldest |\n|---|--:|--:|--:|--:|--:|\n"
        yield header + "\n".join(f"| {' | '.join(row)} |" for row in rows)
    for remark in overview_wording.baseline_remarks(report):
        yield _remark(remark)


def _finding_list(report: Report, room: int) -> str:
    new_fingerprints = report.new_fingerprints

    def write(index: int) -> str:
        finding = report.findings[index]
        line = _finding_line(finding, is_new=finding.fingerprint in new_fingerprints)
        line += _age_and_owners(report, finding)
        if index < _FINDINGS_IN_FULL:
            line = "\\\n  ".join([line, *problem_and_fix(finding)])  # a backslash ends a line in Markdown
        return line

    return bounded_list(range(len(report.findings)), write, "finding", room=room)


def _detail_blocks(report: Report) -> Iterator[str]:
    """Yields the headings, lists and tables that come after the list of findings."""
    if fixed := report.fixed:
        yield f"### {overview_wording.fixed_heading(report)}"
        yield bounded_list(fixed, _finding_line, "fixed finding", most=20)
    if capped := report.capped:
        yield "### Capped grades"
        yield bounded_list(capped, lambda unit: _unit_line(unit, unit.cap), "capped grade", most=10)
    if ungraded := report.without_verdict:
        yield "### Without a verdict"
        yield bounded_list(ungraded, lambda unit: _unit_line(unit, unit.reason), "unit", most=10)
    for section in report.sections:
        if len(section.folders) > 1:
            yield f"### Folders: {section.kind}"
            header = "| Folder | Mean of fresh files | Fresh | Findings | Critical | High |\n"
            header += "|---|--:|--:|--:|--:|--:|\n"
            yield header + bounded_list(section.folders, _folder_row, "folder", most=10)


def _gate_line(gate: Gate) -> str:
    outcome = "passed" if gate.passed else "failed"
    return f"- **Gate {outcome}** (`--{gate.name}`, {gate.kind}): {text(gate.reason)}"


def _remark(remark: Remark) -> str:
    return f"{text(remark.text, 700)} {remark.next_step}".strip()


def _remark_line(remark: Remark) -> str:
    return f"- **{remark.topic}:** {_remark(remark)}"


def _owner_row(tally: OwnerTally) -> str:
    owner = text(tally.owner, 100) if tally.owner else "*no owner*"
    lower = overview_wording.lesser_findings(tally)
    numbers = f"{tally.severities['critical']:,} | {tally.severities['high']:,} | {lower:,}"
    return f"| {owner} | {numbers} | {overview_wording.age(tally.oldest)} |"


def _age_and_owners(report: Report, finding: ListedFinding) -> str:
    line = ""
    for fact in overview_wording.age_and_owners(report, finding):
        line += f" · {text(fact, 150)}"
    return line


def _score_table(sections: list[Section]) -> str:
    rows = []
    for section in sections:
        rows.append(f"| {section.kind} | {section.level} | {wording.mean(section)} | {wording.states(section)} |")
    return "| Kind | Level | Score | States |\n|---|---|---|---|\n" + "\n".join(rows)


def _folder_row(folder: Folder) -> str:
    mean = "none"
    if folder.mean_of_fresh is not None:
        mean = f"{folder.mean_of_fresh:.1f}"
    findings = "unknown | unknown | unknown"  # 0 would claim that somebody has looked
    if folder.findings or folder.fresh:
        findings = f"{folder.findings:,} | {folder.open_critical:,} | {folder.open_high:,}"
    return f"| {as_code(folder.path)} | {mean} | {folder.fresh:,} of {folder.units:,} | {findings} |"


def _unit_line(unit: ReportedUnit, cause: str | None) -> str:
    state = wording.STATE_NAMES.get(unit.state, unit.state)
    return f"- **{unit.kind}** {as_code(unit.unit.label)} ({state}): {text(cause or 'no reason was recorded')}"


def _finding_line(finding: ListedFinding, *, is_new: bool = False) -> str:
    line = f"- **{finding.severity}** {as_code(finding.place)}"
    for label in labels_of(finding):
        line += f" **({label.name})**"
    if is_new:
        line += " **(new)**"
    origin: list[str] = [finding.kind]
    if sensor := text(finding.sensor or "", 40):
        origin.append(sensor)
    origin.append(as_code(finding.short_id))
    return f"{line} {text(finding.title, 200)} ({', '.join(origin)})"


FORMAT = ReportFormat(
    title="Markdown",
    purpose="For a pull request or a wiki.",
    media_type="text/markdown",
    extension="md",
    render=render,
)
