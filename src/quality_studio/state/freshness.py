"""Whether a review still holds: for its code, and under its guidelines."""

from collections.abc import Collection, Iterable

from quality_studio.formats import hashes
from quality_studio.formats.layout import Unit, is_within
from quality_studio.formats.review import Member, Review, SubjectInput
from quality_studio.state.summaries import ReviewSummary
from quality_studio.units.hierarchy import Hierarchy, own_input

_NAMED_FILES = 5


def covers(hierarchy: Hierarchy, unit: Unit, summary: ReviewSummary) -> bool:
    """Whether a review is of the unit's text as it is today. Its file may have had another name then."""
    if not summary.inputs:
        return summary.own_hash == _hash_today(hierarchy, unit)
    if unit.is_aggregate:
        return sorted(summary.inputs) == hierarchy.inputs(unit)
    # Another tool's review may cover several files.
    return unit == summary.unit and all(_is_unchanged(hierarchy, unit, covered) for covered in summary.inputs)


def _hash_today(hierarchy: Hierarchy, unit: Unit) -> str | None:
    if unit.symbol is None:
        return hierarchy.tree.hash_of(unit.path)
    if function := hierarchy.function(unit):
        return function.content_hash
    return None


def _is_unchanged(hierarchy: Hierarchy, unit: Unit, covered: SubjectInput) -> bool:
    if covered.selector == "file":
        return covered.content_hash == hierarchy.tree.hash_of(covered.path)
    return [covered] == own_input(unit, _hash_today(hierarchy, unit) or "")


def changed_members(hierarchy: Hierarchy, review: Review, paths: Iterable[str] | None = None) -> list[str]:
    """Returns the files and manifests that were added to an aggregate, changed or removed since its review.

    With `paths`, it looks only at those, so the hierarchy needs to list no others.
    """
    unit = review.subject
    members = {}
    if review.aggregate:
        members = {member.path: member for member in review.aggregate.members}
    recorded_manifests = {}
    for covered in review.subject_inputs:
        if covered.selector == "aggregate-control":
            recorded_manifests[covered.path] = covered.content_hash
    manifests = {*recorded_manifests, *hierarchy.manifests_of(unit)}
    if paths is None:
        paths = sorted({*members, *manifests, *hierarchy.files_of(unit)})

    changed = []
    for path in paths:
        if not is_within(path, unit.path):
            continue
        is_changed_manifest = path in manifests and recorded_manifests.get(path) != hierarchy.tree.hash_of(path)
        if is_changed_manifest or _is_changed_member(hierarchy, unit, path, members.get(path)):
            changed.append(path)
    return changed


def _is_changed_member(hierarchy: Hierarchy, unit: Unit, path: str, recorded: Member | None) -> bool:
    is_member = hierarchy.is_reviewable(path) and unit in hierarchy.above(path)
    if recorded is None:
        return is_member
    if not is_member:
        return True
    return recorded != hierarchy.member(path) and not has_text(recorded, hierarchy.tree.hash_of(path))


def has_text(member: Member, text_hash: str | None) -> bool:
    """Whether a member of an aggregate had this text when it was reviewed. Another tool may have given it its id."""
    inputs = own_input(Unit("file", member.path), text_hash or "")
    return member.subject_hash.endswith(hashes.reviewed_hash(member.unit_id, inputs))


def stale_reason(changed_files: list[str]) -> str:
    reason = f"changed: {', '.join(changed_files[:_NAMED_FILES]) or 'its scope'}"
    if len(changed_files) > _NAMED_FILES:
        reason += f" and {len(changed_files) - _NAMED_FILES} more"
    return reason


def drift_reason(guideline_ids: Collection[str]) -> str:
    return f"guidelines changed: {', '.join(guideline_ids)}"
