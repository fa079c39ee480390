"""Findings as a forge wants them: each in a file, under a rule, with an identity of its own."""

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
    """A sensor's finding on a whole file, such as a lock file, stands at its first line. No other is ever placed."""
    placed = [found for found in findings if found.line or (found.sensor and found.path != ".")]
    uses = Counter(finding.fingerprint for finding in placed)
    return [_alert(finding, shared=uses[finding.fingerprint] > 1) for finding in placed]


def _alert(finding: ListedFinding, *, shared: bool) -> Alert:
    own = finding.fingerprint.removeprefix("sha256:")
    built_in = finding.rule_id.startswith("built-in:")
    line = max(1, finding.line or 1)
    return Alert(
        finding,
        hex_of(f"{own}/{finding.aspect}") if shared else own,
        plain(f"{finding.kind}/{finding.aspect if built_in else finding.rule_id}", 200),
        line,
        max(line, finding.end_line or 1),
        plain(finding.title, 300) + " (in this file, at no known line)" * (not finding.line) + stale_note(finding),
    )


def plain(text: str, limit: int) -> str:
    return printable(one_line(text, limit))
