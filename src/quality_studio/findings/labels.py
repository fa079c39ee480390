"""The words that qualify a finding. Every view shows these, so that all say the same of it."""

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.record import Record


class Label(Record, frozen=True):
    name: str
    detail: str | None = None

    def __str__(self) -> str:
        if self.detail:
            return f"{self.name}: {self.detail}"
        return self.name


STALE = Label("stale", "from an earlier version of the code")


def labels_of(finding: ListedFinding) -> list[Label]:
    """Returns all that qualifies a finding. An open, anchored one from a fresh review has no label."""
    labels = doubts_about(finding)
    if finding.reviewer_severity:
        labels.append(Label(f"lowered from {finding.reviewer_severity}", finding.verdict_reason))
    elif finding.verdict == "upheld":
        labels.append(Label("upheld", finding.verdict_reason))
    if finding.until:
        labels.append(Label(finding.state, f"until {finding.until}: {finding.triage_note}"))
    elif finding.state != "open" or finding.triage_note:
        labels.append(Label(finding.state, finding.triage_note))
    return labels


def doubts_about(finding: ListedFinding) -> list[Label]:
    """Returns the labels that say why a finding may not hold for today's code."""
    labels = []
    if finding.from_earlier_version:
        labels.append(STALE)
    if finding.code_gone:
        labels.append(Label("code gone", "the definition or file that held it is deleted"))
    if finding.other_file_changed:
        labels.append(Label("to be rechecked", f"code that it rests on has changed, in {', '.join(finding.rests_on)}"))
    elif finding.to_recheck:
        labels.append(Label("to be rechecked", "the code that it quotes was edited, and this is the nearest line"))
    if finding.unverified:
        labels.append(Label("unanchored", "its quote was not found in the code, so it stands on the unit as a whole"))
    if finding.verdict == "refuted":
        labels.append(Label("refuted", finding.verdict_reason or "no reason given"))
    return labels
