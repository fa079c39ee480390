"""Findings."""

from collections.abc import Iterable, Iterator

from quality_studio.cli.output import Text, bold, dim, paragraph, say, table, word
from quality_studio.findings.listed import ListedFinding
from quality_studio.state.status import CoverageSummary
from quality_studio.system.text import clip, count

_QUOTED_LINES = 6


def show_findings(findings: list[ListedFinding], hidden: int, coverage: list[CoverageSummary]) -> None:
    for finding in findings:
        show_finding(finding)
    reviewed = [summary for summary in coverage if summary.states["missing"] < summary.units] or coverage[:1]
    fresh = "; ".join(f"{item.kind}: {item.states['fresh']:,} of {count(item.units, 'file')}" for item in reviewed)
    say(f"{count(len(findings), 'finding')}. Fresh reviews cover {fresh}.")
    if hidden:
        say(dim(f"--all shows {hidden:,} more: dismissed, refuted, unverified, or about code that is gone."))
    if coverage and all(summary.states["missing"] == summary.units > 0 for summary in coverage):
        say(dim("Next: `quality estimate` says what a review would cost."))
    if findings:
        say(dim('To dismiss one: quality triage ID waived|false-positive --reason "..."'))


def show_finding(finding: ListedFinding) -> None:
    say(bold(finding.place), "  ", word(finding.severity), "  ", bold(finding.title))
    lines = (finding.quote or "").split("\n")
    for line in filter(None, lines[:_QUOTED_LINES]):
        say(dim("  | "), clip(line, 200))
    if finding.description != finding.title:
        paragraph(finding.description, "  ")
    paragraph(f"Fix: {finding.recommendation}", "  ")
    say(dim("  " + " · ".join(_tags(finding))))
    say()


def _tags(finding: ListedFinding) -> Iterator[str]:
    yield finding.fingerprint[7:19]
    yield f"{finding.kind}/{finding.aspect}"
    if finding.sensor:
        yield f"reported by {finding.sensor}"
    elif finding.level != "file":
        yield f"{finding.level} review"
    if not finding.rule_id.startswith("built-in:"):
        yield f"rule {finding.rule_id}"
    if finding.from_earlier_version:
        yield "from an earlier version" + ", and its code is gone" * finding.code_gone
    if finding.unverified:
        yield "unverified: its quote is not in the code"
    if finding.verdict:
        yield f"{finding.verdict}: {finding.verdict_reason or 'no reason given'}"
    if finding.triage_note:
        yield f"{finding.state}: {finding.triage_note}"


def show_briefly(findings: Iterable[ListedFinding]) -> None:
    rows: list[list[Text]] = [["", word(item.severity), item.place, clip(item.title, 100)] for item in findings]
    table(["", "", "", ""], rows)
