"""What earlier reviews found in a unit, placed in today's text."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache

import msgspec

from quality_studio.findings.identity import PriorFinding
from quality_studio.findings.placement import PlacedFinding
from quality_studio.formats.decision import DISMISSED
from quality_studio.formats.finding import Finding, Mark
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind, Level
from quality_studio.review.subject import Subject
from quality_studio.state.locator import FindingLocator
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.working import WorkingState
from quality_studio.units.source_file import SourceFile


class PriorFindings:
    def __init__(self, state: WorkingState, kind: Kind, locator: FindingLocator) -> None:
        self._state = state
        self._kind = kind
        self._locator = locator
        self._decided = frozenset(state.triage.decisions)
        self._findings_in_file = lru_cache(maxsize=4)(self._place_findings_in_file)

    def add_to(self, subject: Subject, last_sidecar: str | None) -> Subject:
        """Returns the subject with its last review, that review's findings, and those of its file or its functions."""
        reviews = self._state.reviews_in(last_sidecar) if last_sidecar else []
        if reviews:
            prior = self._findings_of(subject, reviews)
        elif subject.unit.symbol:
            prior = self._findings_under_an_old_name(subject)
        else:
            prior = {}
        related = []
        if not subject.unit.is_aggregate:
            # A file and its functions report the same defects, which must not get two identities.
            for fingerprint, finding in self._findings_in_file(subject.source, _other_level(subject), False).items():
                if fingerprint not in prior:
                    related.append(finding)
        return replace(
            subject,
            previous=_merged(reviews),
            prior=list(prior.values()),
            related=related,
            decided=self._decided if reviews else frozenset(),
        )

    def _findings_of(self, subject: Subject, reviews: list[Review]) -> dict[str, PriorFinding]:
        """There are two reviews if the sidecar is in conflict. The copy of a finding that still has its code wins."""
        prior: dict[str, PriorFinding] = {}
        for review in reviews:
            for placed in self._place(subject, review):
                known = prior.get(placed.finding.fingerprint)
                if placed.placement != "unknown" and (known is None or known.finding.range is None):
                    prior[placed.finding.fingerprint] = as_prior(self._state, placed.finding, placed.mark)
        return prior

    def _place(self, subject: Subject, review: Review) -> list[PlacedFinding]:
        if subject.unit.is_aggregate:
            return self._locator.follow(subject.unit, review)
        if subject.unit.symbol:
            return self._locator.follow_in(subject.source, review, within=subject.span)
        return self._locator.follow_in(subject.source, review, text_hash=subject.inputs[0].content_hash)

    def _findings_under_an_old_name(self, subject: Subject) -> dict[str, PriorFinding]:
        """Returns what was found in this function while it, or its class, had another name."""
        inherited = {}
        for fingerprint, prior in self._findings_in_file(subject.source, "function", True).items():
            if subject.holds(prior, subject.span):
                location = msgspec.structs.replace(prior.finding.locations[0], symbol_id=subject.unit.symbol)
                finding = msgspec.structs.replace(prior.finding, locations=[location])
                inherited[fingerprint] = replace(prior, finding=finding)
        return inherited

    @cached_property
    def _summaries_with_findings(self) -> dict[tuple[str, Level], list[ReviewSummary]]:
        """The reviews that hold findings, by today's path and by level."""
        new_paths = {summary.path: unit.path for unit, summary in self._state.renames.of_kind(self._kind).items()}
        by_place: dict[tuple[str, Level], list[ReviewSummary]] = {}
        for summary in self._state.reviews.summaries.values():
            if summary.findings and summary.kind == self._kind:
                path = new_paths.get(summary.path, summary.path)
                by_place.setdefault((path, summary.level), []).append(summary)
        return by_place

    def _place_findings_in_file(self, source: SourceFile, level: Level, only_orphans: bool) -> dict[str, PriorFinding]:
        """Returns the findings of a file's reviews at one level, or only those of functions that are gone."""
        summaries = self._summaries_with_findings.get((source.path, level), [])
        if only_orphans and summaries:
            functions = self._state.hierarchy.functions(source.path)
            summaries = [summary for summary in summaries if summary.symbol not in functions]
        findings = {}
        for summary in summaries:
            for review in self._state.reviews_in(summary.file):
                for placed in self._locator.follow_in(source, review):
                    if placed.placement == "found":
                        findings[placed.finding.fingerprint] = as_prior(self._state, placed.finding, placed.mark)
        return findings


class FindingsOfThisRun:
    """A file and its functions may be reviewed side by side. Whichever ends later learns what the other has found."""

    def __init__(self, state: WorkingState) -> None:
        self._state = state
        self._findings: dict[tuple[str, Level, int], dict[str, PriorFinding]] = {}  # by path, level and text

    def remember(self, subject: Subject, review: Review) -> None:
        if subject.unit.is_aggregate:
            return
        for finding in review.findings:
            if finding.range:
                known = self._findings.setdefault(_text_key(subject, subject.unit.level), {})
                known[finding.fingerprint] = as_prior(self._state, finding, review.mark(finding))

    def add_to(self, subject: Subject) -> Subject:
        """Returns the subject with what the other level has found since its prompt was made."""
        if subject.unit.is_aggregate:
            return subject
        known = {prior.finding.fingerprint for prior in (*subject.prior, *subject.related)}
        since = self._findings.get(_text_key(subject, _other_level(subject)), {})
        new = [prior for fingerprint, prior in since.items() if fingerprint not in known]
        return replace(subject, related=subject.related + new)


def as_prior(state: WorkingState, finding: Finding, mark: Mark) -> PriorFinding:
    decision = state.triage.in_force(finding.fingerprint, finding.severity)
    if decision and decision.state in DISMISSED:
        reason = state.tree.masker([finding.locations[0].path]).mask(decision.reason)
        return PriorFinding(finding, mark, f"{decision.state}: {reason}")
    if mark.verdict == "refuted":
        return PriorFinding(finding, mark, f"refuted: {mark.verdict_reason or 'no reason given'}")
    return PriorFinding(finding, mark)


def _other_level(subject: Subject) -> Level:
    if subject.unit.symbol:
        return "file"
    return "function"


def _text_key(subject: Subject, level: Level) -> tuple[str, Level, int]:
    return subject.unit.path, level, hash(subject.source.text)


def _merged(reviews: Iterable[Review]) -> Review | None:
    """Returns one side of a conflict, with the discussions of both."""
    first = None
    threads = []
    for review in reviews:
        first = first or review
        for thread in review.threads or ():
            if thread not in threads:
                threads.append(thread)
    if first is None:
        return None
    return msgspec.structs.replace(first, threads=threads or None)
