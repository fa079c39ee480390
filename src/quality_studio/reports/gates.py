"""The gates of a report. Each kind is judged by itself, and nothing passes for lack of a review."""

from collections.abc import Iterator
from statistics import fmean

from msgspec.structs import replace

from quality_studio.formats.words import Kind, Severity, at_least
from quality_studio.reports import wording
from quality_studio.reports.report import Gate, Report, Section
from quality_studio.reports.tallies import fresh_scores
from quality_studio.system.text import count


def with_gates(report: Report, fail_under: float | None = None, fail_on: Severity | None = None) -> Report:
    gates: list[Gate] = []
    for kind in report.kinds:
        if fail_under is not None:
            gates += _means(report, kind, fail_under)
        if fail_on:
            gates.append(_findings(report, kind, fail_on))
    return replace(report, gates=gates)


def _nothing_to_judge(section: Section) -> str:
    states = wording.states(section) or "nothing is in scope"
    return f"There is nothing to judge: {wording.coverage(section)} ({states})."


def _means(report: Report, kind: Kind, least: float) -> Iterator[Gate]:
    """Levels are never mixed in one mean. Files speak for the kind where they are in the report."""
    sections = report.sections_of(kind)
    for section in [section for section in sections if section.level == "file"] or sections:
        scores = fresh_scores(unit for unit in report.units if unit.kind == kind and unit.level == section.level)
        if not scores:
            yield Gate("fail-under", kind, False, _nothing_to_judge(section))
            continue
        mean = fmean(scores)
        passed = mean >= least
        shown = round(mean, 1) if (round(mean, 1) >= least) == passed else mean
        verdict = "reaches" if passed else "is under"
        yield Gate("fail-under", kind, passed, f"{shown:g}, {wording.coverage(section)}, {verdict} {least:g}.")


def _findings(report: Report, kind: Kind, least: Severity) -> Gate:
    sections = report.sections_of(kind)
    found = sum(finding.kind == kind and at_least(finding.severity, least) for finding in report.findings)
    judged = next((section for section in sections if section.fresh), None)
    if not found and not judged:
        return Gate("fail-on", kind, False, _nothing_to_judge(sections[0]))
    section = judged or sections[0]
    covered = f"{section.fresh:,} of {count(section.units, section.level)} fresh"
    absent = ", ".join(item.sensor for item in report.unavailable_sensors if item.kind == kind)
    reason = f"{count(found, 'finding')} of severity {least} or worse, with {covered}"
    return Gate("fail-on", kind, not found, reason + f" and {absent} unavailable" * bool(absent) + ".")
