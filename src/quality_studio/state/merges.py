"""The reviews that a merge, rebase or cherry-pick brought together in one sidecar, and how they become one."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

import msgspec

from quality_studio.findings.conflicts import told_apart
from quality_studio.findings.identity import with_own_fingerprint
from quality_studio.findings.listed import short_id
from quality_studio.findings.placement import PlacedFinding
from quality_studio.formats.finding import Ending
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable, timestamp
from quality_studio.formats.review import MAX_BYTES, Review, read_review
from quality_studio.formats.words import SEVERITIES
from quality_studio.state.locator import FindingLocator
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.tree_state import TreeState
from quality_studio.state.whereabouts import FindingSorter, Whereabouts
from quality_studio.system import git
from quality_studio.system.git_versions import FileVersions, conflicted_versions, recent_versions
from quality_studio.system.text import decode

_MOST_VERSIONS = 6  # of one sidecar


class MergedReviews:
    def __init__(self, state: TreeState, stale: Collection[ReviewSummary]) -> None:
        """`stale` are the reviews that may be one side of a conflict, which somebody took in place of both."""
        self._state = state
        self._sorter = FindingSorter(state, FindingLocator(state))
        files = [summary.file for summary in stale]
        root = state.repository.root
        self._history = recent_versions(root, files) if files else {}
        self._conflicted = conflicted_versions(root, files) if files else {}
        names = []
        for file in files:
            if blobs := self._blobs_of(file):
                names += [f"HEAD:{file}", *blobs]
        self._data = dict(zip(names, git.read_blobs(root, names), strict=True))

    def sides(self, unit: Unit, file: str) -> list[Review]:
        """Returns the review in a sidecar and those that were dropped for it, or both sides of its merge markers."""
        reviews = self._state.sidecars.unmasked_reviews(file)
        if len(reviews) == 1 and reviews[0].ended is not None:
            reviews += self._dropped_sides(unit, file, reviews[0])
        if len(reviews) > 1:
            return told_apart(reviews, self._state.triage)
        return reviews

    def _blobs_of(self, file: str) -> list[str]:
        blobs = [*self._conflicted.get(file, []), *self._history.get(file, FileVersions()).blobs]
        return list(dict.fromkeys(blobs))[:_MOST_VERSIONS]

    def _dropped_sides(self, unit: Unit, file: str, taken: Review) -> list[Review]:
        """Returns the versions of a sidecar that `taken` was not built on, each with the findings that were lost."""
        versions = {}
        for blob in self._blobs_of(file):
            review = _review_in(self._data.get(blob))
            if review and (review.subject, review.kind) == (taken.subject, taken.kind) and review != taken:
                versions[blob] = review
        ended: set[tuple[str, str | None]] = set()
        for review in (taken, *versions.values()):
            ended.update((ending.id, ending.claim) for ending in review.ended or ())
        replaced = self._history.get(file, FileVersions()).replaced
        sides = []
        for blob, review in versions.items():
            lost = self._lost_findings(unit, review, taken, ended)
            was_built_on = blob in replaced or self._data[blob] == self._data[f"HEAD:{file}"]
            is_rival = blob in self._conflicted.get(file, ()) or review.reviewed_at > taken.reviewed_at
            if lost or is_rival or not was_built_on:
                sides.append(_with_lost_findings(review, taken, lost))
        return sides

    def _lost_findings(self, unit: Unit, side: Review, taken: Review, ended: set[tuple[str, str | None]]) -> set[str]:
        """Those whose code is not in the tree went with the side of the code that was dropped."""
        known = {(fingerprint, mark.claim) for fingerprint, mark in taken.marks.items()}
        unknown = []
        for finding in side.findings:
            claim = side.mark(finding).claim
            if claim is None:
                continue
            fingerprints = (finding.fingerprint, with_own_fingerprint(finding, claim).fingerprint)
            if not any((one, claim) in known or (short_id(one), claim) in ended for one in fingerprints):
                unknown.append(finding)
        if not unknown:
            return set()
        at_home = self._whereabouts(unit, msgspec.structs.replace(side, findings=unknown, moved=[])).at_home
        return {placed.finding.fingerprint for placed in at_home if placed.placement != "edited"}

    def mended(self, unit: Unit, best: Review, others: list[Review]) -> Review:
        """Returns `best`, which is of today's text, with the findings of the other sides."""
        at_home, departed = findings_of(self._whereabouts(unit, side) for side in (best, *others))
        own = {finding.fingerprint for finding in best.findings}
        moved = []
        endings = {}
        merged = with_records_of([best, *others]) or best
        for ending in merged.ended or ():
            endings[ending.id] = ending
        for fingerprint, placed in departed.items():
            if fingerprint in at_home or fingerprint in own:
                continue
            if placed.placement == "gone":
                ending = Ending(id=short_id(fingerprint), at=timestamp(), claim=placed.mark.claim)
                endings.setdefault(ending.id, ending)
            else:
                moved.append(placed)
        findings = {finding.fingerprint: finding for finding in best.findings}
        marks = {fingerprint: best.mark(finding) for fingerprint, finding in findings.items()}
        for placed in (*at_home.values(), *moved):
            marks[placed.finding.fingerprint] = placed.mark
        findings |= {fingerprint: placed.finding for fingerprint, placed in at_home.items()}
        standing = {short_id(fingerprint) for fingerprint in findings}
        return msgspec.structs.replace(
            merged,
            findings=list(findings.values()),
            marks=marks,
            moved=[placed.finding for placed in moved],
            ended=[ending for ending in endings.values() if ending.id not in standing],
        )

    def _whereabouts(self, unit: Unit, side: Review) -> Whereabouts:
        """Git blends the sides of a conflict, so a side's hash does not vouch for the lines of its findings."""
        masked = self._state.tree.masker(side.quoted_paths).mask_review(side)
        return self._sorter.sort(unit, masked, self._sorter.locator.follow(unit, masked))


def _review_in(data: bytes | None) -> Review | None:
    if data and len(data) <= MAX_BYTES:
        with suppress(Unreadable):
            return read_review(decode(data))
    return None


def _with_lost_findings(side: Review, taken: Review, lost: set[str]) -> Review:
    """Leaves a side the findings that were lost, and those that it shares with the one that was taken."""
    kept = lost | {finding.fingerprint for finding in taken.findings}
    findings = [finding for finding in side.findings if finding.fingerprint in kept]
    return msgspec.structs.replace(side, findings=findings, moved=[])


def findings_of(sides: Iterable[Whereabouts]) -> tuple[dict[str, PlacedFinding], dict[str, PlacedFinding]]:
    """Returns, by fingerprint, the findings that are in the unit and those that are not."""
    at_home: dict[str, PlacedFinding] = {}
    departed: dict[str, PlacedFinding] = {}
    for whereabouts in sides:
        for placed in whereabouts.at_home:
            known = at_home.get(placed.finding.fingerprint)
            if not placed.finding.source and (known is None or _best_copy_first(placed) < _best_copy_first(known)):
                at_home[placed.finding.fingerprint] = placed
        for placed in (*whereabouts.deleted, *whereabouts.withdrawn):
            departed.setdefault(placed.finding.fingerprint, replace(placed, placement="gone"))
        for placed in whereabouts.strayed:
            departed[placed.finding.fingerprint] = placed
    return at_home, departed


def _best_copy_first(placed: PlacedFinding) -> tuple[int, bool]:
    """Of two branches' copies of a finding, the more severe stands, and then the one that still has its code."""
    return SEVERITIES.index(placed.finding.severity), placed.placement != "found"


def with_records_of(reviews: Iterable[Review]) -> Review | None:
    """Returns the first side of a conflict, with the discussions and the endings of all."""
    first = None
    threads = []
    endings: list[Ending] = []
    for review in reviews:
        first = first or review
        endings += review.ended or ()
        for thread in review.threads or ():
            if thread not in threads:
                threads.append(thread)
    if first is None:
        return None
    endings.sort(key=lambda ending: ending.at)
    return msgspec.structs.replace(first, threads=threads or None, ended=endings)
