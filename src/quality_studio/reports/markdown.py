"""Markdown for a pull-request comment or a job summary."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from quality_studio.findings.listed import ListedFinding
from quality_studio.reports import wording
from quality_studio.reports.report import Folder, Gate, Report, ReportedUnit, Section
from quality_studio.system.text import count, one_line, printable

T = TypeVar("T")
MAX_BYTES = 60_000  # GitHub takes 65,536 characters, and whoever posts it may add some
_PART_BYTES = 4_000
_IN_FULL = 20
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Forges find mentions, references, addresses and emoji after undoing escapes, so an unseen character parts them.
_LIVE = re.compile(r"(?<=[@#])(?=\S)|(?<=[:!])(?=[\w/])|(?<=www)(?=\.)|(?<=gh)(?=-\d)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def text(untrusted: str, limit: int = 400) -> str:
    """One line that shows as it is written. It must not start a line, where `-` or `1.` would open a list."""
    parted = _LIVE.sub(_WORD_JOINER, printable(one_line(untrusted, limit)))
    return re.sub(r"[\\`*_\[\]|~$&<>]", lambda match: _ENTITIES.get(match[0], "\\" + match[0]), parted)


def _name(untrusted: str) -> str:
    """As code where that is safe in a table too, so that it can be copied."""
    return f"`{untrusted}`" if re.fullmatch(r"[\w./:+-]{1,300}", untrusted) else text(untrusted, 300)


def render(report: Report) -> str:
    head = "\n\n".join(_summary(report))
    tail = "\n\n".join(_details(report))
    room = MAX_BYTES - len(head.encode()) - len(tail.encode()) - 200
    new = set(report.new)
    findings = _fitting(
        list(enumerate(report.findings)),
        lambda item: _finding(item[1], item[1].fingerprint in new, item[0] < _IN_FULL),
        "finding",
        room,
    )
    return "\n\n".join(filter(None, [head, findings, tail])) + "\n"


def _fitting(items: Sequence[T], line: Callable[[T], str], noun: str, room: int = _PART_BYTES, most: int = 1000) -> str:
    """As many items as there is room for, and then what was left out."""
    lines: list[str] = []
    for item in items[:most]:
        written = line(item)
        room -= len(written.encode()) + 1
        if room < 0:
            break
        lines.append(written)
    if left := len(items) - len(lines):
        lines += ["", f"Left out: {count(left, f'more {noun}')}. `quality report --format json` has them all."]
    return "\n".join(lines)


def _summary(report: Report) -> Iterator[str]:
    yield "## Quality report" + (f": {text(report.repository, 100)}" if report.repository else "")
    yield " · ".join(text(part, 150) for part in wording.subject(report))
    if report.gates:
        yield "\n".join(map(_gate, report.gates))
    yield "| Kind | Level | Score | States |\n|---|---|---|---|\n" + "\n".join(map(_section, report.sections))
    if warnings := [*map(wording.unavailable, report.unavailable_sensors), *report.notes]:
        yield "### Not checked"
        yield _fitting(warnings, lambda warning: f"- **Note:** {text(warning)}", "note", 2 * _PART_BYTES)
    yield "### Findings"
    yield wording.findings_summary(report)


def _details(report: Report) -> Iterator[str]:
    if report.resolved:
        yield "### Resolved in this run"
        yield _fitting(report.resolved, lambda finding: _finding(finding, False, False), "resolved finding", most=20)
    if capped := report.capped:
        yield "### Capped grades"
        yield _fitting(capped, lambda unit: _unit(unit, unit.cap), "capped grade", most=10)
    if broken := report.without_verdict:
        yield "### Without a verdict"
        yield _fitting(broken, lambda unit: _unit(unit, unit.reason), "unit", most=10)
    for section in report.sections:
        if len(section.folders) > 1:
            yield f"### Folders: {section.kind}"
            header = "| Folder | Mean of fresh files | Fresh | Findings |\n|---|--:|--:|--:|\n"
            yield header + _fitting(section.folders, _folder, "folder", most=10)


def _gate(gate: Gate) -> str:
    return f"- **Gate {'passed' if gate.passed else 'failed'}** (`--{gate.name}`, {gate.kind}): {text(gate.reason)}"


def _section(section: Section) -> str:
    return f"| {section.kind} | {section.level} | {wording.mean(section)} | {wording.states(section)} |"


def _folder(folder: Folder) -> str:
    mean = "none" if folder.mean_of_fresh is None else f"{folder.mean_of_fresh:.1f}"
    findings = f"{folder.findings:,}" if folder.findings or folder.fresh else "unknown"
    return f"| {_name(folder.path)} | {mean} | {folder.fresh:,} of {folder.units:,} | {findings} |"


def _unit(unit: ReportedUnit, why: str | None) -> str:
    state = wording.STATE_NAMES.get(unit.state, unit.state)
    return f"- **{unit.kind}** {_name(unit.unit.label)} ({state}): {text(why or 'no reason was recorded')}"


def _finding(finding: ListedFinding, new: bool, in_full: bool) -> str:
    marks = " **(stale)**" * finding.from_earlier_version + " **(new)**" * new
    source = ", ".join(filter(None, [finding.kind, finding.sensor and text(finding.sensor, 40)]))
    line = f"- **{finding.severity}** {_name(finding.place)}{marks} {text(finding.title, 200)}"
    line += f" ({source}, {_name(finding.fingerprint[7:19])})"
    if in_full:
        line += f"\\\n  Problem: {text(finding.description)}" * (finding.description not in ("", finding.title))
        line += f"\\\n  Fix: {text(finding.recommendation)}" * bool(finding.recommendation)
    return line
