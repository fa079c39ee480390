"""What tools have established, in a few short lines for the prompt."""

from collections.abc import Iterator
from typing import NamedTuple

from quality_studio.formats.boundary import Boundary
from quality_studio.formats.evidence import Dismissed, Evidence
from quality_studio.formats.finding import Finding
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import SEVERITIES, Kind, at_least
from quality_studio.system.text import one_line

_MOST_GRADING_FINDINGS = 40  # where sensor findings count for the grade
_MOST_INFORMING_FINDINGS = 8  # where they only inform the reviewer
_MOST_BOUNDARIES = 40
_MOST_COVERAGE_GAPS = 8


class Fact(NamedTuple):
    text: str
    line: int | None = None  # in the unit's own file, if it is about one place
    before_triage: str | None = None  # its text, if a decision has changed that


def sensor_facts(unit: Unit, kind: Kind, evidence: list[Evidence], dismissed: Dismissed) -> Iterator[Fact]:
    """Yields the sensors' worst findings. Where sensors grade, it adds those that could not run or found nothing."""
    sensors_grade = KIND_SPECS[kind].graded_by_sensors
    findings = []
    for result in evidence:
        for finding in result.findings:
            if sensors_grade or at_least(finding.severity, "low"):  # an analyzer's remarks on style only cost tokens
                findings.append(finding)
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))

    most = _MOST_GRADING_FINDINGS if sensors_grade else _MOST_INFORMING_FINDINGS
    for finding in findings[:most]:
        fact = _finding_fact(unit, finding, finding.severity)
        if dismissed(finding.fingerprint, finding.severity):
            fact = _finding_fact(unit, finding, "dismissed")._replace(before_triage=fact.text)
        yield fact
    if len(findings) > most:
        yield Fact(f"{len(findings) - most} more tool findings, none above {findings[most].severity}")

    if sensors_grade:
        for result in evidence:
            if not result.available:
                yield Fact(f"{result.provenance.sensor_id} could not check this")
            elif unit.is_aggregate and not result.findings:
                yield Fact(f"{result.provenance.sensor_id} found nothing")


def _finding_fact(unit: Unit, finding: Finding, label: str) -> Fact:
    line = finding.range.start.line if finding.range else None
    text = one_line(f"{finding.rule_id} ({label}): {finding.title}", 160)
    return _fact_at(unit, finding.locations[0].path, line, text)


def boundary_facts(unit: Unit, boundaries: list[Boundary]) -> Iterator[Fact]:
    """Yields the unit's entry points. Those that are not known to need authentication come first."""
    open_first = sorted(boundaries, key=lambda boundary: boundary.authentication == "required")
    for boundary in open_first[:_MOST_BOUNDARIES]:
        text = one_line(f"entry point, {boundary.kind} {boundary.name}", 140)
        text += f", authentication {boundary.authentication}"
        if boundary.authentication_evidence:
            text += f" ({one_line(boundary.authentication_evidence, 60)})"
        yield _fact_at(unit, boundary.path, boundary.line, text)
    if len(boundaries) > _MOST_BOUNDARIES:
        yield Fact(f"{len(boundaries) - _MOST_BOUNDARIES} more entry points")


def _fact_at(unit: Unit, path: str, line: int | None, text: str) -> Fact:
    """Puts the place before the text. The path is named only in a unit of several files."""
    if line:
        text = f"line {line} {text}"
    if unit.is_aggregate:
        return Fact(f"{one_line(path, 120)} {text}")
    return Fact(text, line)


def coverage_facts(unit: Unit, run: int, not_run: list[int], outdated: bool) -> Iterator[Fact]:
    """Yields the unit's test coverage, if it is known. `run` counts lines, and `not_run` lists their numbers."""
    if not run and not not_run:
        return
    text = f"tests run {run} of {run + len(not_run)} lines"
    if outdated:
        text += ", by a report that is older than the code"
    elif not_run and not unit.is_aggregate:
        text += f"; not {_describe_gaps(not_run)}"
    yield Fact(text)


def _describe_gaps(lines: list[int]) -> str:
    """Names the longest stretches of consecutive lines in their order, as in `3-7, 12 and others`."""
    gaps: list[list[int]] = []
    for line in lines:
        if gaps and line == gaps[-1][-1] + 1:
            gaps[-1].append(line)
        else:
            gaps.append([line])

    longest = sorted(gaps, key=len, reverse=True)[:_MOST_COVERAGE_GAPS]
    names = []
    for gap in sorted(longest):
        if len(gap) == 1:
            names.append(str(gap[0]))
        else:
            names.append(f"{gap[0]}-{gap[-1]}")
    text = ", ".join(names)
    if len(gaps) > _MOST_COVERAGE_GAPS:
        text += " and others"
    return text
