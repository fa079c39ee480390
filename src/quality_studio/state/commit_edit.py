"""The edit between two commits, read from what git says differs."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from quality_studio.formats import layout
from quality_studio.formats.review import Review
from quality_studio.source.commit_tree import CommitTree
from quality_studio.source.paths import file_name, is_own
from quality_studio.source.surroundings import paths_decided_by
from quality_studio.state.affected import Edit, affected_paths, changed_guidelines
from quality_studio.state.commit_sidecars import read_reviews
from quality_studio.state.committed import CommitState
from quality_studio.state.decisions import is_decision_file, prevailing_decisions, read_committed_decisions
from quality_studio.state.summaries import summary_of
from quality_studio.system import git_history
from quality_studio.system.git_history import Difference
from quality_studio.system.git_objects import GitEntry, GitObjects


class TouchedDocuments:
    """The sidecars and decisions that a change touches, as one of its two commits has them."""

    def __init__(self, objects: GitObjects, entries: Mapping[str, GitEntry]) -> None:
        self.sidecars = {file: entry for file, entry in entries.items() if _is_sidecar(file)}
        self.reviews = read_reviews(objects, self.sidecars)
        decision_files = {file: entry for file, entry in entries.items() if is_decision_file(file)}
        decisions = prevailing_decisions(read_committed_decisions(objects, decision_files))
        self.decisions = {decision.fingerprint: decision for decision in decisions}

    def paths(self) -> list[str]:
        """Returns the paths that these documents are about."""
        return _paths_of(self.reviews.values()) + [decision.path for decision in self.decisions.values()]


def touched_documents(objects: GitObjects, differences: list[Difference]) -> tuple[TouchedDocuments, TouchedDocuments]:
    """Returns the documents before and after a change."""
    old = TouchedDocuments(objects, dict(difference.old for difference in differences if difference.old))
    new = TouchedDocuments(objects, dict(difference.new for difference in differences if difference.new))
    # Upstream's file holds all its decisions, of which a change to it touches only some.
    for fingerprint in old.decisions.keys() & new.decisions.keys():
        if old.decisions[fingerprint] == new.decisions[fingerprint]:
            del old.decisions[fingerprint]
            del new.decisions[fingerprint]
    return old, new


def _is_sidecar(file: str) -> bool:
    return f"/{layout.SIDECAR_FOLDERS['project']}/" in "/" + file and layout.is_sidecar_name(file)


def _paths_of(reviews: Iterable[Review]) -> list[str]:
    paths = []
    for review in reviews:
        unit = review.subject
        if unit.is_aggregate:
            paths.append(layout.join(unit.path, "-"))  # any path in its folder reaches it, whether that exists or not
        else:
            paths.append(unit.path)
    return paths


def touched_paths(differences: list[Difference]) -> set[str]:
    """Returns the old and the new path of each file that differs."""
    paths: set[str] = set()
    for difference in differences:
        paths.update(version.path for version in difference.versions)
    return paths


def scope_files(differences: list[Difference], trees: Sequence[CommitTree]) -> list[str]:
    """Returns the touched files that decide what is source."""
    files = []
    for path in sorted(touched_paths(differences)):
        if path == layout.SCOPE:
            files.append(path)
        elif file_name(path) == ".gitattributes" and not is_own(path):
            texts = [tree.unmasked_text(path) or "" for tree in trees]
            if any("linguist-" in text for text in texts):
                files.append(path)
    return files


def affected_by_rules(
    before: CommitState, after: CommitState, differences: list[Difference], decided: set[str]
) -> set[str]:
    """Returns the paths that a change reaches through scope, guidelines and decisions, whether it touches them or not.

    The two states list the touched paths. `decided` has the fingerprints of the touched decisions.
    """
    edit = Edit(
        files=_rescoped(before.tree, after.tree, differences),
        # Most decisions name the path of their finding. The others are on a file that has since been renamed.
        decided=decided - before.reviews.fingerprints() - after.reviews.fingerprints(),
        guidelines=changed_guidelines(before.guidelines, after.guidelines),
    )
    return affected_paths(edit, _CommitLookup(after.tree))


def _rescoped(before: CommitTree, after: CommitTree, differences: list[Difference]) -> list[str]:
    """Returns the files of which the scope says something else after the change."""
    if scope_files(differences, [before, after]):
        entries = dict(after.all_entries())
    else:
        touched = touched_paths(differences)
        in_both = before.git.entries(touched).keys() & after.git.entries(touched).keys()
        decided = paths_decided_by(touched - in_both)
        entries = after.git.entries(decided)
        for folder in decided:
            entries.update(after.all_entries(folder))
    if not entries:
        return []
    earlier = before.classify_by_name(entries)
    later = after.classify_by_name(entries)
    return [path for path in entries if earlier[path] != later[path]]


def resting_on(tree: CommitTree, files: Collection[str]) -> set[str]:
    """Returns the paths of the units with a refutation that rests on one of these files.

    That takes a search of every sidecar, so it is made only if the ledger knows of a verification.
    """
    git = tree.git
    if not files or not git.names_in(layout.LEDGER) or not git_history.has_verifications(git.objects.root, git.commit):
        return set()
    sidecars = git_history.sidecars_holding(git.objects.root, git.commit, ['"verifiedCode"'])
    reviews = []
    for file, review in read_reviews(git.objects, git.entries(sidecars)).items():
        if any(path in files for path in summary_of(file, review).other_files):
            reviews.append(review)
    return set(_paths_of(reviews))


class _CommitLookup:
    """A `ReviewLookup` that asks git."""

    def __init__(self, tree: CommitTree) -> None:
        self._tree = tree

    def holding(self, fingerprints: Collection[str]) -> list[str]:
        git = self._tree.git
        files = git_history.sidecars_holding(git.objects.root, git.commit, list(fingerprints))
        return _paths_of(read_reviews(git.objects, git.entries(files)).values())

    def covering(self, files: Collection[str]) -> list[str]:
        return []  # finding them would take a search of every sidecar for every change

    def all_paths(self) -> list[str]:
        return [path for path, _ in self._tree.all_entries()]
