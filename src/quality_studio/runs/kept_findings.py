"""Finds the kept review of a text, and tells a new reviewer of the findings in one that cannot stand."""

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from msgspec import structs

from quality_studio.errors import QualityError
from quality_studio.findings.listed import short_id
from quality_studio.findings.placement import PlacedFinding
from quality_studio.formats.finding import Finding
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.review_updates import renamed
from quality_studio.formats.words import Kind
from quality_studio.review.subject import Subject
from quality_studio.runs.journal import Journal
from quality_studio.runs.kept_reviews import KeptReview
from quality_studio.runs.prior_findings import as_prior
from quality_studio.state.locator import FindingLocator
from quality_studio.state.merges import MergedReviews
from quality_studio.state.working import WorkingState
from quality_studio.system import worktrees
from quality_studio.system.repository import Repository


def kept_reviews_of(
    state: WorkingState, kind: Kind, units: Iterable[Unit], *, of_runs_too: bool
) -> dict[Unit, KeptReview]:
    """Returns the kept reviews of today's text of these files, also from before a rename."""
    hierarchy = state.hierarchy
    hashes = {}
    for unit in units:
        if unit.level == "file" and (text_hash := hierarchy.files[unit.path].content_hash):
            hashes[unit] = text_hash
    by_hash = _kept_in_clone(state.repository, kind, set(hashes.values()), of_runs_too=of_runs_too)
    found: dict[Unit, KeptReview] = {}
    taken_paths = set()
    for unit, text_hash in hashes.items():
        for kept in sorted(by_hash.get(text_hash, []), key=lambda kept: kept.review.unit.path != unit.path):
            path = kept.review.unit.path
            if path == unit.path:
                found[unit] = kept
                break
            if path not in taken_paths and state.tree.is_gone(path):
                taken_paths.add(path)
                review = renamed(kept.review, unit, hierarchy.id_of(unit), hierarchy.inputs(unit))
                found[unit] = kept._replace(review=review)
                break
    return found


def _kept_in_clone(
    repository: Repository, kind: Kind, hashes: set[str], *, of_runs_too: bool
) -> dict[str, list[KeptReview]]:
    """Returns the reviews of these texts that any working tree of the clone keeps, latest first."""
    caches = []
    with suppress(OSError):  # an estimate needs no cache
        caches = [repository.cache, *worktrees.other_caches(repository)]
    by_hash: dict[str, list[KeptReview]] = {}
    for cache in caches:
        with suppress(OSError, QualityError), closing(Journal(repository, cache)) as journal:
            for text_hash in hashes & journal.kept.hashes(kind, of_runs_too=of_runs_too):
                reviews = by_hash.setdefault(text_hash, [])
                reviews += [one for one in journal.kept.of_text(kind, text_hash) if of_runs_too or one.is_of_check]
                reviews.sort(key=lambda kept: kept.review.reviewed_at, reverse=True)
    return by_hash


def in_place_of(state: WorkingState, kept: Review, standing: Sequence[Review]) -> Review | None:
    """Returns the kept review with the findings that the sidecar has gained since it was made.

    Returns None if the sidecar is the better review of this text, or if one of those findings needs a reviewer.
    """
    if any(side.own_hash == kept.own_hash and side.reviewed_at >= kept.reviewed_at for side in standing):
        return None
    known = {short_id(finding.fingerprint) for finding in (*kept.findings, *kept.moved)}
    known.update(ending.id for ending in kept.ended or ())

    def unknown(findings: list[Finding]) -> list[Finding]:
        return [finding for finding in findings if short_id(finding.fingerprint) not in known]

    sides = [structs.replace(side, findings=unknown(side.findings), moved=unknown(side.moved)) for side in standing]
    if not any(side.findings or side.moved or side.threads for side in sides):
        return kept
    merged = MergedReviews(state, ()).mended(kept.subject, kept, sides)
    if any(merged.mark(finding).to_recheck for finding in unknown(merged.findings)):
        return None
    return merged


def with_kept_findings(state: WorkingState, locator: FindingLocator, subject: Subject, kept: Review) -> Subject:
    """Adds the findings of a check that no sidecar holds.

    One whose line is unchanged stands until the reviewer withdraws it. Any other counts only if it is reported again,
    as it would on a machine that never saw that check, and then keeps its id.
    """
    kept = state.tree.masker(kept.quoted_paths).mask_review(kept)
    known = {prior.finding.fingerprint for prior in (*subject.prior, *subject.related)}
    known.update(placed.finding.fingerprint for placed in subject.departed)
    prior = list(subject.prior)
    related = list(subject.related)
    for placed in locator.follow_in(subject.source, kept, text_hash=subject.inputs[0].content_hash):
        finding = placed.finding
        if finding.source or finding.fingerprint in known or placed.path != subject.unit.path or not finding.range:
            continue
        if placed.placement == "found" and not placed.mark.to_recheck and not _shares_its_line(placed, subject):
            prior.append(as_prior(state, finding, placed.mark))
        elif placed.placement != "gone":
            related.append(as_prior(state, finding, placed.mark))
    return replace(subject, prior=prior, related=related)


def _shares_its_line(placed: PlacedFinding, subject: Subject) -> bool:
    """The standing review may have found the same defect since, in other words."""
    return any(prior.placed.path == placed.path and prior.placed.line == placed.line for prior in subject.prior)
