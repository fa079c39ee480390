"""The touched files and the delta of a change, in words for the agent."""

from collections.abc import Callable, Sequence

from quality_studio.changes.judgement_diff import heading
from quality_studio.formats.boundary import Boundary
from quality_studio.formats.change import ChangedFinding, ChangeReview, GradeMove, UnitDelta, UnitState, WorseVerdict
from quality_studio.formats.judgement import LeftOut
from quality_studio.formats.words import SEVERITIES
from quality_studio.review.sizes import tokens_in
from quality_studio.system.text import one_line, printable


def overview_of(review: ChangeReview, left_out: list[LeftOut], mask: Callable[[str], str], tokens: int) -> str:
    """Returns the overview as titled lists, which share the tokens evenly.

    Each list has its full count in its title, and says how many of its entries found no room.
    """
    sections = {title: entries for title, entries in _sections(review, left_out).items() if entries}
    lines = [f"Verdict of the delta: {review.verdict}"]
    for title, entries in sections.items():
        lines.append(f"{title} ({len(entries)}):")
        lines += _bullets(entries, mask, tokens // len(sections))
    return "\n".join(lines)


def _bullets(entries: list[str], mask: Callable[[str], str], tokens: int) -> list[str]:
    lines: list[str] = []
    for entry in entries:
        line = f"- {one_line(printable(mask(entry)), 300)}"
        tokens -= tokens_in(line)
        if tokens < 0:
            lines.append(f"- and {len(entries) - len(lines)} more")
            break
        lines.append(line)
    return lines


def _sections(review: ChangeReview, left_out: list[LeftOut]) -> dict[str, list[str]]:
    """Returns the entries of each list by its title."""
    delta = review.delta
    return {
        "Touched files": [heading(file) for file in review.change_set.files],
        "Changed but not shown": [f"{file.path}: {file.reason}" for file in left_out],
        "Scores": _describe_moves(delta.grades),
        "New findings": _describe_findings(delta.findings.new),
        "Resolved findings": _describe_findings(delta.findings.resolved),
        "Findings that persist": _describe_findings(delta.findings.persisting),
        "Reviews that no longer hold": _describe_units(delta.newly_stale),
        "Changed code with no fresh review": _describe_units(delta.unreviewed),
        "Worse sensor verdicts": _describe_verdicts(delta.worse_sensor_verdicts),
        "Entry points that lost their login": _describe_boundaries(delta.lost_authentication),
        "New entry points": _describe_boundaries(delta.boundaries.new),
        "Changed entry points": _describe_boundaries(delta.boundaries.changed),
        "Removed entry points": _describe_boundaries(delta.boundaries.removed),
        "Changes to the review's rules": [f"{change.path}: {change.description}" for change in delta.policy],
    }


def _describe_unit(unit: UnitDelta) -> str:
    name = unit.unit_path
    if unit.symbol:
        name += f"#{unit.symbol}"
    return f"{unit.level} {name} ({unit.kind})"


def _describe_units(units: list[UnitState]) -> list[str]:
    return [_describe_unit(unit) for unit in units]


def _describe_moves(moves: list[GradeMove]) -> list[str]:
    lines = []
    for move in moves:
        before = _describe_score(move.before)
        after = _describe_score(move.after)
        lines.append(f"{_describe_unit(move)}: {before} -> {after}")
    return lines


def _describe_verdicts(verdicts: list[WorseVerdict]) -> list[str]:
    return [f"{_describe_unit(verdict)}: {verdict.before} -> {verdict.after}" for verdict in verdicts]


def _describe_score(score: int | None) -> str:
    if score is None:
        return "no review"
    return str(score)


def _describe_findings(findings: list[ChangedFinding]) -> list[str]:
    """Returns a line for each finding, worst first, but with those in code that the change left alone last."""
    lines = []
    for finding in sorted(findings, key=lambda finding: (finding.baseline, SEVERITIES.index(finding.severity))):
        label: str = finding.severity
        if finding.baseline:
            label += " (in older code)"
        lines.append(f"{label}, {finding.path}:{finding.line or '?'}: {finding.title}")
    return lines


def _describe_boundaries(boundaries: Sequence[Boundary]) -> list[str]:
    return [f"{boundary.name} in {boundary.path}, login {boundary.authentication}" for boundary in boundaries]
