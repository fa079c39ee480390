"""What tools have established, in a few short lines for the prompt."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from quality_studio.formats.boundary import Boundary
from quality_studio.formats.evidence import Dismissed, Evidence
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import SEVERITIES, Kind, at_least
from quality_studio.system.text import one_line

_ANALYZER_FINDINGS = 8
_SECURITY_FINDINGS = 40
_BOUNDARIES = 40
_GAPS = 8


class Fact(NamedTuple):
    text: str
    line: int | None = None  # in the unit's own file, if it is about one place


def _place(unit: Unit, path: str, line: int | None) -> str:
    return (f"{one_line(path, 120)} " if unit.is_aggregate else "") + (f"line {line} " if line else "")


def sensor_facts(unit: Unit, kind: Kind, evidence: list[Evidence], dismissed: Dismissed) -> Iterator[Fact]:
    """The worst findings. An analyzer's remarks on style would only cost tokens."""
    secure = kind == "security"
    findings = sorted(
        (found for item in evidence for found in item.findings if secure or at_least(found.severity, "low")),
        key=lambda found: SEVERITIES.index(found.severity),
    )
    most = _SECURITY_FINDINGS if secure else _ANALYZER_FINDINGS
    for found in findings[:most]:
        line = found.range.start.line if found.range else None
        state = "dismissed" if dismissed(found.fingerprint, found.severity) else found.severity
        what = one_line(f"{found.rule_id} ({state}): {found.title}", 160)
        yield Fact(_place(unit, found.locations[0].path, line) + what, None if unit.is_aggregate else line)
    if len(findings) > most:
        yield Fact(f"{len(findings) - most} more tool findings, none above {findings[most].severity}")
    for item in evidence if secure else ():
        if not item.available:
            yield Fact(f"{item.provenance.sensor_id} could not check this")
        elif unit.is_aggregate and not item.findings:
            yield Fact(f"{item.provenance.sensor_id} found nothing")


def boundary_facts(unit: Unit, boundaries: list[Boundary]) -> Iterator[Fact]:
    """Those not known to need authentication come first."""
    for item in sorted(boundaries, key=lambda item: item.authentication == "required")[:_BOUNDARIES]:
        what = one_line(f"entry point, {item.kind} {item.name}", 140)
        evidence = f" ({one_line(item.authentication_evidence, 60)})" if item.authentication_evidence else ""
        text = f"{_place(unit, item.path, item.line)}{what}, authentication {item.authentication}{evidence}"
        yield Fact(text, None if unit.is_aggregate else item.line)
    if len(boundaries) > _BOUNDARIES:
        yield Fact(f"{len(boundaries) - _BOUNDARIES} more entry points")


def coverage_facts(unit: Unit, run: int, not_run: list[int], outdated: bool) -> Iterator[Fact]:
    if not run and not not_run:
        return
    text = f"tests run {run} of {run + len(not_run)} lines"
    if outdated:
        text += ", by a report that is older than the code"
    elif not_run and not unit.is_aggregate:
        runs = [[line for _, line in group] for _, group in groupby(enumerate(not_run), lambda pair: pair[1] - pair[0])]
        longest = sorted(sorted(runs, key=len, reverse=True)[:_GAPS])
        listed = ", ".join(str(lines[0]) + f"-{lines[-1]}" * (len(lines) > 1) for lines in longest)
        text += f"; not {listed}" + " and others" * (len(runs) > _GAPS)
    yield Fact(text)
