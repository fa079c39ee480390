"""The gates of a report. Each kind is judged by itself, and nothing passes for lack of a review."""

from statistics import fmean

from msgspec.structs import replace

from quality_studio.formats.words import Kind, Severity, at_least
from quality_studio.reports import wording
from quality_studio.reports.report import Gate, Report, Section
from quality_studio.reports.tallies import fresh_scores
from quality_studio.system.text import count


def with_gates(report: Report, fail_under: float | None = None, fail_on: Severity | None = None) -> Report:
    """Returns the report with the outcome of `--fail-under` and `--fail-on` for each of its kinds."""
    gates = []
    for kind in report.kinds:
        if fail_under is not None:
            for section in _sections_to_average(report, kind):
                gates.append(_score_gate(report, section, fail_under))
        if fail_on:
            gates.append(_severity_gate(report, kind, fail_on))
    return replace(report, gates=gates)


def _sections_to_average(report: Report, kind: Kind) -> list[Section]:
    """Returns the kind's file level if the report has it, and else all its levels: one mean never mixes levels."""
    sections = report.sections_of(kind)
    for section in sections:
        if section.level == "file":
            return [section]
    return sections


def _score_gate(report: Report, section: Section, threshold: float) -> Gate:
    units = [unit for unit in report.units if unit.kind == section.kind and unit.level == section.level]
    scores = fresh_scores(units)
    if not scores:
        return Gate(name="fail-under", kind=section.kind, passed=False, reason=_nothing_to_judge(section))

    mean = fmean(scores)
    passed = mean >= threshold
    shown_mean = round(mean, 1)
    if (shown_mean >= threshold) != passed:  # the rounded mean would contradict the outcome
        shown_mean = mean
    comparison = "reaches" if passed else "is under"
    reason = f"{shown_mean:g}, {wording.coverage(section)}, {comparison} {threshold:g}"
    reason += f", with {wording.severe_findings(section)}."
    return Gate(name="fail-under", kind=section.kind, passed=passed, reason=reason)


def _severity_gate(report: Report, kind: Kind, threshold: Severity) -> Gate:
    severe = 0
    for finding in report.findings:
        if finding.kind == kind and at_least(finding.severity, threshold):
            severe += 1
    section = _section_to_cite(report.sections_of(kind))
    if not severe and not section.fresh:
        return Gate(name="fail-on", kind=kind, passed=False, reason=_nothing_to_judge(section))

    reason = f"{count(severe, 'finding')} of severity {threshold} or worse"
    reason += f", with {section.fresh:,} of {count(section.units, section.level)} fresh"
    unavailable = ", ".join(sensor.sensor for sensor in report.unavailable_sensors if sensor.kind == kind)
    if unavailable:
        reason += f" and {unavailable} unavailable"
    return Gate(name="fail-on", kind=kind, passed=severe == 0, reason=f"{reason}.")


def _section_to_cite(sections: list[Section]) -> Section:
    """Returns the first section that has a fresh review, or else the first of all."""
    for section in sections:
        if section.fresh:
            return section
    return sections[0]


def _nothing_to_judge(section: Section) -> str:
    states = wording.states(section) or "nothing is in scope"
    return f"There is nothing to judge: {wording.coverage(section)} ({states})."
