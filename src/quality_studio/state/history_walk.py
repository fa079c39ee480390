"""The states of a repository's files, carried from commit to commit by looking only at what each one affects."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from quality_studio.errors import QualityError
from quality_studio.findings.triage import Triage
from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.out_of_scope import OutOfScopeSummary
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind
from quality_studio.guidelines.guideline import Guideline, referenced_files
from quality_studio.guidelines.loading import load_committed_guidelines
from quality_studio.source.commit_tree import CommitTree
from quality_studio.source.file_info import FileInfo
from quality_studio.source.out_of_scope import summarize_out_of_scope
from quality_studio.source.paths import file_name, is_own
from quality_studio.source.scope import Candidate, Scope
from quality_studio.source.surroundings import paths_decided_by
from quality_studio.state.affected import Dependents, Edit, affected_paths, changed_guidelines
from quality_studio.state.commit_sidecars import read_reviews, read_sidecars
from quality_studio.state.committed import problem_in_rules
from quality_studio.state.decisions import (
    DecisionsByFile,
    is_decision_file,
    prevailing_decisions,
    read_committed_decisions,
    today,
)
from quality_studio.state.sidecars import sidecar_home
from quality_studio.state.summaries import BrokenSidecar, ReviewIndex, ReviewSummary, summary_of
from quality_studio.state.tree_state import Coverage, CoverageCounter, TreeState, UnitStatus
from quality_studio.system.git_objects import GitEntry, GitObjects
from quality_studio.system.git_walk import Changes
from quality_studio.system.repository import Repository
from quality_studio.units.hierarchy import Hierarchy

# Sidecars that are named as those of other levels hold no review of a file, and there can be many more of them.
_OTHER_LEVEL = re.compile(r"/(?:function|namespace|module|project)\.[0-9a-f]{64}\.[^/]+\Z")


class HistoryWalk:
    def __init__(
        self, repository: Repository, objects: GitObjects, paths: Sequence[str], kinds: Sequence[Kind]
    ) -> None:
        self._repository = repository
        self._objects = objects
        self._scope = Scope()
        self._guidelines: list[Guideline] = []
        self._problems: dict[str, str] = {}
        self._files = _WalkedFiles(paths)
        self._reviews = _WalkedReviews(kinds)
        self._decisions: DecisionsByFile = {}
        self._triage = Triage((), today())
        self._counters = {kind: CoverageCounter() for kind in kinds}
        self._counted: dict[str, list[UnitStatus]] = {}
        self._due: set[str] = set()  # the files whose state may have changed since it was counted

    @property
    def problem(self) -> str | None:
        """Why `quality status` would refuse the current commit."""
        return " ".join(self._problems.values()) or None

    def coverage(self) -> dict[Kind, Coverage]:
        return {kind: counter.coverage() for kind, counter in self._counters.items()}

    def out_of_scope_counts(self) -> dict[str, int]:
        return {category: files for category, files in self._files.categories.items() if category and files}

    def out_of_scope_summary(self) -> OutOfScopeSummary:
        return summarize_out_of_scope(self._files.listed, self._files.paths)

    def expect(self, batch: Iterable[Changes]) -> None:
        """Tells of the next steps, which spares time and changes no result."""
        self._files.expect(batch)

    def step(self, commit: str, changes: Changes) -> None:
        """Moves on to a commit that differs from the last one by `changes`."""
        tree = CommitTree(self._repository, self._objects, commit)
        own = {path: entry for path, entry in changes.items() if is_own(path) or path == layout.FOLDER}
        others = {path: entry for path, entry in changes.items() if path not in own}
        is_rescoped = any(layout.is_within(path, layout.SCOPE) for path in own)
        if is_rescoped:
            self._read_scope(tree)
        tree.scope = self._scope
        earlier_guidelines = self._guidelines
        if is_rescoped or self._may_change_guidelines(changes):
            self._read_guidelines(tree)
        edit = Edit(
            files=self._files.update(tree, others, is_rescoped),
            reviewed_paths=self._reviews.update(self._objects, own),
            decided=self._update_triage(own),
            guidelines=changed_guidelines(earlier_guidelines, self._guidelines),
        )
        self._due |= affected_paths(edit, self._reviews.dependents)
        if not self._problems:
            self._count(tree)

    def _read_scope(self, tree: CommitTree) -> None:
        try:
            self._scope = tree.read_scope()
            self._problems.pop("scope", None)
        except QualityError as error:
            self._problems["scope"] = problem_in_rules(error)

    def _may_change_guidelines(self, changes: Changes) -> bool:
        if "guidelines" in self._problems:  # any file may be the one that a guideline lacked
            return True
        if not referenced_files(self._guidelines).isdisjoint(changes):
            return True
        return any(layout.is_within(path, layout.GUIDELINES) or path == layout.FOLDER for path in changes)

    def _read_guidelines(self, tree: CommitTree) -> None:
        try:
            self._guidelines = load_committed_guidelines(tree)
            self._problems.pop("guidelines", None)
        except QualityError as error:
            self._problems["guidelines"] = problem_in_rules(error)

    def _update_triage(self, changes: Changes) -> set[str]:
        """Returns the fingerprints whose decision changed."""
        changes = {file: entry for file, entry in changes.items() if is_decision_file(file)}
        if not changes:
            return set()
        for file in changes:
            self._decisions.pop(file, None)
        self._decisions |= read_committed_decisions(self._objects, _present(changes))
        earlier = self._triage
        self._triage = Triage(prevailing_decisions(self._decisions), earlier.day)
        fingerprints = self._triage.differences_from(earlier)
        for triage in (earlier, self._triage):  # a decision may match a finding in its file that has another id
            self._due.update(triage.decisions[one].path for one in fingerprints & triage.decisions.keys())
        return fingerprints

    def _count(self, tree: CommitTree) -> None:
        for path in self._due:
            for status in self._counted.pop(path, ()):
                self._counters[status.kind].remove(status)
            if path in self._files.listed:
                tree.listed[path] = self._files.listed[path]
        self._due = set()
        hierarchy = Hierarchy(tree)
        sidecars = _SidecarsOnDemand(self._reviews.index_for(hierarchy), tree)
        state = TreeState(hierarchy, sidecars, self._guidelines, self._triage)
        for unit in hierarchy.units("file"):
            self._counted[unit.path] = [state.status(unit, kind) for kind in self._counters]
            for status in self._counted[unit.path]:
                self._counters[status.kind].add(status)


class _SidecarsOnDemand:
    def __init__(self, index: ReviewIndex, tree: CommitTree) -> None:
        self.index = index
        self._git = tree.git

    def unmasked_reviews(self, file: str) -> list[Review]:
        return list(read_reviews(self._git.objects, self._git.entries([file])).values())


class _WalkedFiles:
    """The files at or below `paths`, as the current commit has them."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.listed: dict[str, FileInfo] = {}
        self.categories: Counter[str | None] = Counter()  # of the listed files
        self.paths = paths
        self._entries: dict[str, GitEntry] = {}
        self._by_name: dict[str, FileInfo | Candidate] = {}
        self._attributes: dict[str, dict[str, str]] = {}
        self._coming: set[str] = set()

    def expect(self, batch: Iterable[Changes]) -> None:
        self._coming = set()
        for changes in batch:
            self._coming.update(path for path in changes if not is_own(path) and layout.selects(self.paths, path))

    def update(self, tree: CommitTree, changes: Changes, is_rescoped: bool) -> set[str]:
        """Returns the paths whose text or scope changed."""
        chosen = {path: entry for path, entry in changes.items() if layout.selects(self.paths, path)}
        decided = paths_decided_by(path for path, entry in changes.items() if not entry or path not in self._entries)
        for path in chosen:
            self._entries.pop(path, None)
            self._by_name.pop(path, None)
            self._unlist(path)
        to_classify = _present(chosen)
        self._entries |= to_classify
        if any(file_name(path) == ".gitattributes" for path in changes):
            self._forget_attributes(tree)
            is_rescoped = True
        if is_rescoped:
            to_classify = self._entries
        else:
            to_classify |= self._entries_at(tree, decided)
        self._read_attributes(tree, to_classify)
        by_name = tree.classify_by_name(to_classify, self._attributes)
        reclassified = {path: known for path, known in by_name.items() if known != self._by_name.get(path)}
        self._by_name |= reclassified
        for path, info in tree.classify_by_content(self._entries, reclassified, self._attributes).items():
            self._unlist(path)
            self.listed[path] = info
            self.categories[info.category] += 1
        return {*changes, *reclassified}

    def _forget_attributes(self, tree: CommitTree) -> None:
        """A file whose attributes have changed is read again, since its text may have changed with them."""
        earlier = self._attributes
        self._attributes = {}
        self._read_attributes(tree, self._entries)
        for path in self._entries:
            if self._attributes[path] != earlier.get(path):
                self._by_name.pop(path, None)

    def _unlist(self, path: str) -> None:
        if path in self.listed:
            self.categories[self.listed.pop(path).category] -= 1

    def _entries_at(self, tree: CommitTree, files_and_folders: Iterable[str]) -> dict[str, GitEntry]:
        paths = set(files_and_folders)
        for folder in list(paths):
            paths.update(path for path, _ in tree.all_entries(folder))
        return {path: self._entries[path] for path in paths & self._entries.keys()}

    def _read_attributes(self, tree: CommitTree, paths: Iterable[str]) -> None:
        """Asking costs two processes, so it takes in the files that the next commits will add."""
        unknown = {path for path in paths if path not in self._attributes}
        if not unknown:
            return
        unknown.update(path for path in self._coming if path not in self._attributes)
        attributes = tree.attributes(unknown)
        for path in unknown:
            self._attributes[path] = dict(attributes.get(path, {}))


class _WalkedReviews:
    """The reviews of files in some kinds, as the current commit has them."""

    def __init__(self, kinds: Sequence[Kind]) -> None:
        self.dependents = Dependents()
        self._kinds = kinds
        self._sidecars: dict[str, ReviewSummary | BrokenSidecar] = {}
        # These only grow: a name too many costs one needless look.
        self._sidecars_by_path: defaultdict[str, set[str]] = defaultdict(set)
        self._paths_by_sidecar: dict[str, str] = {}  # by the name that we would give a file's sidecar
        self._named_paths: set[str] = set()

    def update(self, objects: GitObjects, changes: Changes) -> set[str]:
        """Returns the paths whose sidecar changed."""
        changes = {file: entry for file, entry in changes.items() if _may_review_a_file(file)}
        paths = set()
        for file in changes:
            earlier = self._sidecars.pop(file, None)
            if isinstance(earlier, ReviewSummary):
                paths.add(earlier.path)
            if file in self._paths_by_sidecar:
                paths.add(self._paths_by_sidecar[file])
        for file, content in read_sidecars(objects, _present(changes)):
            if isinstance(content, BrokenSidecar):
                self._sidecars[file] = content
            elif content.unit.level == "file" and content.kind in self._kinds:
                summary = summary_of(file, content)
                self._sidecars[file] = summary
                self._sidecars_by_path[summary.path].add(file)
                self.dependents.add(summary)
                paths.add(summary.path)
        return paths

    def index_for(self, hierarchy: Hierarchy) -> ReviewIndex:
        files = set()
        for path, info in hierarchy.files.items():
            if info.content_hash and path not in self._named_paths:
                self._note_names(path)
            files |= self._sidecars_by_path[path]
        return ReviewIndex(self._sidecars[file] for file in sorted(files) if file in self._sidecars)

    def _note_names(self, path: str) -> None:
        """A broken sidecar does not say which file it is on, so only its name can tell."""
        self._named_paths.add(path)
        for kind in self._kinds:
            file = layout.sidecar_path(Unit("file", path), kind)
            self._paths_by_sidecar[file] = path
            self._sidecars_by_path[path].add(file)


def _present(changes: Changes) -> dict[str, GitEntry]:
    return {path: entry for path, entry in changes.items() if entry}


def _may_review_a_file(file: str) -> bool:
    return sidecar_home(file) is not None and not _OTHER_LEVEL.search(file)
