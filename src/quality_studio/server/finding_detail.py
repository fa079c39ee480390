"""All that is needed to judge one finding: its code, the code that it rests on, its history and its decision."""

from datetime import date

from quality_studio.findings.listed import ListedFinding
from quality_studio.findings.refutations import lines_of_passages
from quality_studio.formats.finding import Dependency, Mark
from quality_studio.formats.record import Record
from quality_studio.formats.review import Review
from quality_studio.formats.words import TriageState
from quality_studio.reports.owners import ownership_of
from quality_studio.server.excerpts import CodeExcerpt, excerpt_of, shown_text
from quality_studio.server.shown import ShownFinding, shown_findings
from quality_studio.server.state_cache import StateCache
from quality_studio.source.working_tree import WorkingTree
from quality_studio.state.dependencies import has_changed, path_today
from quality_studio.state.working import WorkingState
from quality_studio.system.text import printable


class RelatedCode(Record, frozen=True, kw_only=True):
    """Code in another file that the reviewer was shown, and that the finding rests on."""

    path: str
    name: str
    is_use: bool  # it uses `name`; otherwise it defines it
    has_changed: bool
    excerpts: list[CodeExcerpt]  # of the passages that the file still has


class ShownDecision(Record, frozen=True, kw_only=True):
    state: TriageState
    reason: str
    author: str
    decided_at: str
    until: date | None


class LastReview(Record, frozen=True, kw_only=True):
    reviewed_at: str
    model: str
    run_id: str | None


class FindingDetail(Record, frozen=True, kw_only=True):
    finding: ShownFinding
    excerpt: CodeExcerpt | None
    related: list[RelatedCode]
    last_review: LastReview | None
    moved_from: str | None
    owners: list[str]
    decision: ShownDecision | None  # the latest. It has lapsed if the finding is in another state.


def detail_of(cache: StateCache, finding: ListedFinding) -> FindingDetail:
    state = cache.state
    excerpt = last_review = None
    if finding.line and (text := shown_text(state.tree, finding.path)):
        excerpt = excerpt_of(finding.path, text, finding.line, finding.end_line or finding.line)
    mark = Mark()
    if review := _review_holding(cache, finding):
        mark = review.marks.get(finding.fingerprint, mark)
        reviewer = review.reviewer
        model = reviewer.model or reviewer.agent
        last_review = LastReview(reviewed_at=review.reviewed_at, model=model, run_id=reviewer.run_id)
    ownership = ownership_of(state.tree, [finding], state.triage.day.isoformat())
    return FindingDetail(
        finding=shown_findings([finding])[0],
        excerpt=excerpt,
        related=[_related_code(state.tree, one) for one in mark.rests_on if one.path != finding.path],
        last_review=last_review,
        moved_from=mark.moved_from,
        owners=ownership.by_path.get(finding.path, []) if ownership else [],
        decision=shown_decision(state, finding.fingerprint, finding.claim),
    )


def shown_decision(state: WorkingState, fingerprint: str, claim: str | None) -> ShownDecision | None:
    decision = state.triage.decision_on(fingerprint, claim)
    if decision is None:
        return None
    masker = state.tree.masker({decision.path} & state.tree.listed.keys())
    return ShownDecision(
        state=decision.state,
        reason=masker.mask(decision.reason),
        author=printable(masker.mask(decision.author)),
        decided_at=decision.decided_at,
        until=decision.until,
    )


def _review_holding(cache: StateCache, finding: ListedFinding) -> Review | None:
    for review in cache.state.reviews_in(cache.summary_holding(finding).file):
        return review
    return None


def _related_code(tree: WorkingTree, dependency: Dependency) -> RelatedCode:
    path = path_today(tree, dependency)
    text = shown_text(tree, path) or ""
    excerpts = []
    for lines in lines_of_passages(dependency.passages, text).values():
        if excerpt := excerpt_of(path, text, lines[0], lines[-1], around=0):
            excerpts.append(excerpt)
    return RelatedCode(
        path=path,
        name=dependency.name,
        is_use=dependency.is_use,
        has_changed=has_changed(tree, dependency),
        excerpts=excerpts,
    )
