"""Findings as GitHub and GitLab want them: each at a line of a file, under a rule, with an identity of its own."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.hashes import hex_of
from quality_studio.reports.wording import stale_note
from quality_studio.system.text import one_line, printable


class Alert(NamedTuple):
    finding: ListedFinding
    identity: str
    rule: str
    line: int
    end_line: int
    title: str


def alerts_of(findings: Iterable[ListedFinding]) -> list[Alert]:
    """Returns an alert for each finding that can be shown at a line, and leaves the others out."""
    placed = [finding for finding in findings if _can_be_placed(finding)]
    uses = Counter(finding.fingerprint for finding in placed)
    return [_alert(finding, shares_fingerprint=uses[finding.fingerprint] > 1) for finding in placed]


def _can_be_placed(finding: ListedFinding) -> bool:
    if finding.line:
        return True
    # A sensor's finding on a whole file, such as a lock file, stands at its first line. No other line is guessed.
    return bool(finding.sensor) and finding.path != "."


def _alert(finding: ListedFinding, *, shares_fingerprint: bool) -> Alert:
    identity = finding.fingerprint.removeprefix("sha256:")
    if shares_fingerprint:
        identity = hex_of(f"{identity}/{finding.aspect}")

    rule = finding.own_rule or finding.aspect

    title = plain(finding.title, 300)
    if not finding.line:
        title += " (in this file, at no known line)"
    title += stale_note(finding)

    line = max(1, finding.line or 1)
    return Alert(
        finding=finding,
        identity=identity,
        rule=plain(f"{finding.kind}/{rule}", 200),
        line=line,
        end_line=max(line, finding.end_line or 1),
        title=title,
    )


def plain(text: str, limit: int) -> str:
    """Returns the text on one line, cut to `limit` characters, with its control characters spelled out."""
    return printable(one_line(text, limit))
