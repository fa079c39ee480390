"""How many findings count at and below each node of the tree."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import SEVERITIES, Kind, Severity
from quality_studio.server.outline import Outline
from quality_studio.units.hierarchy import PROJECT, Hierarchy


class FindingCounts:
    """A finding belongs to the file that it points into, whatever the level or the state of its review."""

    def __init__(self, findings: Iterable[ListedFinding], hierarchy: Hierarchy, outline: Outline) -> None:
        self._counts: dict[tuple[Unit, Kind], Counter[Severity]] = defaultdict(Counter)
        for finding in findings:
            if not finding.counts:
                continue
            node: Unit | None = _node_of(finding, hierarchy, outline)
            while node:
                self._counts[node, finding.kind][finding.severity] += 1
                node = outline.parent(node)

    def within(self, nodes: Iterable[Unit], kind: Kind) -> dict[Severity, int]:
        """Returns the sum for these files or branches, worst first. It leaves out a severity with no finding."""
        total: Counter[Severity] = Counter()
        for node in nodes:
            total.update(self._counts.get((node, kind)))
        return {severity: total[severity] for severity in SEVERITIES if total[severity]}


def _node_of(finding: ListedFinding, hierarchy: Hierarchy, outline: Outline) -> Unit:
    """A finding on a folder, or in a file that is out of scope, belongs to the nearest branch."""
    if finding.path in hierarchy.files:
        return Unit("file", finding.path)
    for branch in (Unit(finding.level, finding.path), *reversed(hierarchy.above(finding.path))):
        if branch in outline:
            return branch
    return PROJECT
