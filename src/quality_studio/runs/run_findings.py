"""What a run has found so far, for the reviews that it has still to write."""

from dataclasses import replace

from quality_studio.findings.identity import Owner, PriorFinding
from quality_studio.formats.review import Review
from quality_studio.formats.words import Level
from quality_studio.review.subject import Subject
from quality_studio.runs.prior_findings import OTHER_LEVEL, as_prior
from quality_studio.state.working import WorkingState


class FindingsOfThisRun:
    """Units are reviewed side by side. Whichever ends later learns what the others have found."""

    def __init__(self, state: WorkingState) -> None:
        self._state = state
        self._findings: dict[tuple[str, Level, int], dict[str, PriorFinding]] = {}  # by path, level and text
        self._owners: dict[str, Owner] = {}  # by fingerprint

    def remember(self, subject: Subject, review: Review) -> None:
        for finding in review.findings:
            self._owners[finding.fingerprint] = Owner(finding.title, review.mark(finding).claim)
            if finding.range and not subject.unit.is_aggregate:
                known = self._findings.setdefault(_text_key(subject, subject.unit.level), {})
                known[finding.fingerprint] = as_prior(self._state, finding, review.mark(finding))

    def add_to(self, subject: Subject) -> Subject:
        """Returns the subject with what has been found since its prompt was made."""

        def owners_of(fingerprint: str) -> list[Owner]:
            owners = subject.owners_of(fingerprint)
            if fingerprint in self._owners:
                owners.append(self._owners[fingerprint])
            return owners

        if subject.unit.is_aggregate:
            return replace(subject, owners_of=owners_of)
        known = {prior.finding.fingerprint for prior in (*subject.prior, *subject.related)}
        since = self._findings.get(_text_key(subject, OTHER_LEVEL[subject.unit.level]), {})
        new = [prior for fingerprint, prior in since.items() if fingerprint not in known]
        return replace(subject, related=subject.related + new, owners_of=owners_of)


def _text_key(subject: Subject, level: Level) -> tuple[str, Level, int]:
    return subject.unit.path, level, hash(subject.source.text)
