"""Whether a refutation, or a severity that a verifier lowered, still holds in a tree."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from quality_studio.formats.finding import Finding, VerifiedCode, as_reviewed
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.source.tree import Tree
from quality_studio.state.earlier_texts import earlier_layout_with, missing_from
from quality_studio.units.hierarchy import Hierarchy


def refutation_holds(
    hierarchy: Hierarchy, unit: Unit, own_hash: str, shown: Sequence[VerifiedCode], moved_to: str | None = None
) -> bool:
    """Whether all the code that the verifier was shown is unchanged but for its layout. `unit` is under today's name.

    A refutation that does not record that code holds for as long as the unit has the text that was reviewed.
    """
    if not shown:
        return unit.is_aggregate or _text_hash(hierarchy, unit) == own_hash
    for code in shown:
        paths = [code.path or unit.path]
        if moved_to:
            paths.append(moved_to)
        if not _is_unchanged(hierarchy.tree, code, paths):
            return False
    return True


def without_verdicts(review: Review, lapsed: Collection[str]) -> Review:
    """Returns the review as if no verifier had seen the findings with these fingerprints."""

    def restored(finding: Finding) -> Finding:
        if finding.fingerprint in lapsed:
            return as_reviewed(finding, review.mark(finding))
        return finding

    marks = dict(review.marks)
    for fingerprint in lapsed:
        marks[fingerprint] = marks[fingerprint].without_verdict()
    findings = [restored(finding) for finding in review.findings]
    moved = [restored(finding) for finding in review.moved]
    return replace(review, findings=findings, moved=moved, marks=marks)


def _text_hash(hierarchy: Hierarchy, unit: Unit) -> str | None:
    if not unit.symbol:
        return hierarchy.tree.hash_of(unit.path)
    function = hierarchy.function(unit)
    return function.content_hash if function else None


def _is_unchanged(tree: Tree, code: VerifiedCode, paths: Sequence[str]) -> bool:
    missing = code.passages
    for path in paths:
        if tree.hash_of(path) == code.text_hash:
            return True
        missing = missing_from(tree.unmasked_text(path), missing)
    return not missing or any(earlier_layout_with(tree, path, code) for path in paths)
