"""The boundaries that a change added, changed and removed."""

from msgspec.structs import asdict, replace

from quality_studio.changes.commit_pair import CommitPair
from quality_studio.formats.boundary import Boundary, BoundaryDelta, ChangedBoundary
from quality_studio.sensors.boundaries import Facts, compare, family_of
from quality_studio.source.commit_tree import CommitTree
from quality_studio.source.file_info import MAX_BYTES, FileInfo
from quality_studio.state.boundaries import facts_in, facts_of_text, inventory_of
from quality_studio.state.committed import CommitState
from quality_studio.system.git_objects import GitEntry


def boundary_delta(change: CommitPair) -> BoundaryDelta:
    """A route has the prefixes and guards of other files, so those are read too, but only if a route can differ."""
    before = change.before
    after = change.after
    touched = after.paths
    old_facts = {}
    if before:
        touched = [path for path in touched if before.tree.listed.get(path) != after.tree.listed.get(path)]
        old_facts = facts_in(before.tree, touched)
    new_facts = facts_in(after.tree, touched)
    if _without_lines(old_facts) == _without_lines(new_facts):
        return BoundaryDelta(new=[], changed=[], removed=[])

    families = set()
    for path, facts in (*old_facts.items(), *new_facts.items()):
        if _depends_on_other_files(facts):
            families.add(family_of(path))
    others = _untouched_files(after.tree, families, set(touched))
    other_facts = _facts_of_entries(after.tree, others)

    def boundaries_in(side: CommitState, facts: dict[str, Facts]) -> list[Boundary]:
        source_paths = [path for path in touched if path in side.hierarchy.files]
        return inventory_of(side.tree, other_facts | facts, [*others, *source_paths])

    old_boundaries = boundaries_in(before, old_facts) if before else []
    return compare(old_boundaries, boundaries_in(after, new_facts))


def lost_authentication(change: CommitPair, delta: BoundaryDelta) -> list[ChangedBoundary]:
    """Returns the boundaries that required authentication before the change, and do not after it."""
    lost = []
    for boundary in (*delta.changed, *_renamed(change, delta)):
        was_required = boundary.before is not None and boundary.before.authentication == "required"
        if was_required and boundary.authentication != "required":
            lost.append(boundary)
    return lost


def _renamed(change: CommitPair, delta: BoundaryDelta) -> list[ChangedBoundary]:
    """Pairs each new boundary with a removed one that had the same handler, as when a route gets another address."""
    removed = {}
    for boundary in delta.removed:
        key = (boundary.kind, change.new_path(boundary.path), boundary.handler)
        # A handler that could be reached without authentication has none to lose.
        if boundary.handler and (key not in removed or boundary.authentication != "required"):
            removed[key] = boundary
    renamed = []
    for boundary in delta.new:
        if earlier := removed.get((boundary.kind, boundary.path, boundary.handler)):
            renamed.append(ChangedBoundary(**asdict(boundary), before=earlier))
    return renamed


def _without_lines(by_path: dict[str, Facts]) -> dict[str, Facts]:
    without_lines = {}
    for path, facts in by_path.items():
        without_lines[path] = replace(facts, entries=[replace(entry, line=0) for entry in facts.entries])
    return without_lines


def _depends_on_other_files(facts: Facts) -> bool:
    if facts.routers or facts.mounts or facts.guards or facts.views:
        return True
    return any(entry.router is not None or entry.view is not None for entry in facts.entries)


def _untouched_files(tree: CommitTree, families: set[str], touched: set[str]) -> dict[str, GitEntry]:
    """Returns the other files in these families of languages. Both commits have the same ones."""
    if not families:
        return {}
    return {path: entry for path, entry in tree.all_entries() if path not in touched and family_of(path) in families}


def _facts_of_entries(tree: CommitTree, entries: dict[str, GitEntry]) -> dict[str, Facts]:
    """Few files have facts, so only those are read a second time to tell whether they are in scope."""
    by_name = tree.classify_by_name(entries)
    candidates = [path for path, known in by_name.items() if not isinstance(known, FileInfo)]
    blobs = tree.git.objects.read([entries[path] for path in candidates], MAX_BYTES)
    by_path = {}
    for path, data in zip(candidates, blobs, strict=True):
        if not isinstance(data, bytes):
            continue
        if facts := facts_of_text(path, tree.unmasked_text_of_blob(path, data) or ""):
            by_path[path] = facts
    infos = tree.classify_by_content(entries, {path: by_name[path] for path in by_path})
    return {path: facts for path, facts in by_path.items() if infos[path].content_hash}
