"""Whether a finding fails the gate of a change."""

from msgspec.structs import replace

from quality_studio.changes.commit_pair import ReviewPair
from quality_studio.changes.earlier_findings import EarlierFinding, EarlierFindings
from quality_studio.changes.origin import Origins
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.change import ChangedFinding
from quality_studio.formats.words import Severity, at_least


class Gating:
    def __init__(self, origins: Origins, earlier_findings: EarlierFindings, fail_on: Severity) -> None:
        self._earlier_findings = earlier_findings
        self._origins = origins
        self._fail_on = fail_on

    def decide(
        self, pair: ReviewPair, stored: ChangedFinding, finding: ListedFinding, earlier: ListedFinding | None
    ) -> ChangedFinding:
        """Returns `stored` with `gates` and `baseline` filled in.

        `finding` is at its place in the later commit. `earlier` is its form before the change, or None if it is new.
        """
        is_serious = finding.counts and at_least(finding.severity, self._fail_on)
        if earlier:
            return replace(stored, gates=is_serious and self._got_worse(pair, finding, earlier))
        origin = self._origins.of(pair, finding)
        if origin == "unknown":
            return replace(stored, note="this clone is too shallow to tell whether it was there before")
        return replace(stored, baseline=origin == "older", gates=is_serious and origin == "change")

    def _got_worse(self, pair: ReviewPair, finding: ListedFinding, earlier: ListedFinding) -> bool:
        """Whether a kept finding rose to the threshold or above its dismissal, or lost its refutation.

        A decision that a person took back, or that expired, makes no code worse.
        """
        # A function and its file may each hold the finding, and `earlier` is only one of the two.
        copies = [EarlierFinding(earlier.severity, earlier.counts)]
        copies += self._earlier_findings.copies(pair.kind, finding.fingerprint)
        for copy in copies:
            if copy.counts and at_least(copy.severity, self._fail_on):
                return False
        if earlier.why_not_counted == "refuted":
            return _knows_what_it_rested_on(pair, finding) or self._origins.edits_its_definition(finding)
        if self._origins.comes_from_drift(pair, finding):
            return False
        return not any(at_least(copy.severity, finding.severity) for copy in copies)


def _knows_what_it_rested_on(pair: ReviewPair, finding: ListedFinding) -> bool:
    """A refutation that does not record the verifier's code lapses with any edit to its unit, however harmless."""
    if pair.old is None:
        return True
    return any(held.fingerprint == finding.fingerprint and held.verified_code for held in pair.old.summary.findings)
