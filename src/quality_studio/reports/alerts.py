"""Findings as GitHub and GitLab want them: each with a place, under a rule, with an identity of its own."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.hashes import hex_of
from quality_studio.formats.words import AGGREGATE_LEVELS
from quality_studio.reports.wording import stale_note
from quality_studio.system.text import one_line, printable


class Alert(NamedTuple):
    finding: ListedFinding
    identity: str
    rule: str
    line: int | None  # None for one that is on its unit as a whole
    end_line: int | None
    title: str


def alerts_of(findings: Sequence[ListedFinding]) -> list[Alert]:
    """Returns an alert for each finding. A forge closes the alert of one that is left out."""
    uses = Counter(finding.fingerprint for finding in findings)
    return [_alert(finding, shares_fingerprint=uses[finding.fingerprint] > 1) for finding in findings]


def _alert(finding: ListedFinding, *, shares_fingerprint: bool) -> Alert:
    identity = finding.fingerprint.removeprefix("sha256:")
    if shares_fingerprint:
        identity = hex_of(f"{identity}/{finding.aspect}")

    rule = finding.own_rule or finding.aspect

    title = plain(finding.title, 300)
    if not finding.line:
        title += f" (in {_whole_unit(finding)}, at no known line)"
    if finding.other_file_changed:
        title += " (to be rechecked: code that it rests on has changed)"
    elif finding.to_recheck:
        title += " (to be rechecked: its code was edited, and this is the nearest line)"
    title += stale_note(finding)

    line = end_line = None
    if finding.cell:
        title += f" (cell {finding.cell.number}, line {finding.cell.line})"
        line = end_line = finding.cell.file_line
    elif finding.line:
        line = max(1, finding.line)
        end_line = max(line, finding.end_line or 1)
    elif finding.sensor and finding.path != ".":
        line = end_line = 1  # a sensor speaks of a whole file, such as a lock file, from its first line
    return Alert(
        finding=finding,
        identity=identity,
        rule=plain(f"{finding.kind}/{rule}", 200),
        line=line,
        end_line=end_line,
        title=title,
    )


def _whole_unit(finding: ListedFinding) -> str:
    if finding.symbol:
        return plain(finding.symbol, 200)
    if finding.level in AGGREGATE_LEVELS and not finding.sensor:
        return f"this {finding.level}"
    return "this file"


def plain(text: str, limit: int) -> str:
    """Returns the text on one line, cut to `limit` characters, with its control characters spelled out."""
    return printable(one_line(text, limit))
