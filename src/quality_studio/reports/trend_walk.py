"""The states of a repository's files, carried from commit to commit by looking only at what changed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.decision import Decision
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import Kind
from quality_studio.guidelines.guideline import Guideline
from quality_studio.source.file_info import FileInfo
from quality_studio.source.paths import is_own
from quality_studio.source.scope import Candidate, Scope
from quality_studio.state import committed
from quality_studio.state.decisions import Triage, today
from quality_studio.state.sidecars import sidecar_home
from quality_studio.state.summaries import BrokenSidecar, ReviewIndex, ReviewSummary, summary_of
from quality_studio.state.tree_state import Coverage, CoverageCounter, TreeState, UnitStatus
from quality_studio.system.git_objects import GitEntry, GitObjects, GitTree
from quality_studio.system.git_walk import Changes
from quality_studio.units.hierarchy import Hierarchy

# Sidecars that are named as those of other levels hold no statement on a file, and there can be many more of them.
_OTHER_LEVEL = re.compile(r"/(?:function|namespace|module|project)\.[0-9a-f]{64}\.[^/]+\Z")


class Walk:
    def __init__(self, objects: GitObjects, paths: Sequence[str], kinds: Sequence[Kind]) -> None:
        self._objects = objects
        self._paths = paths
        self._day = today()
        self._tallies = {kind: CoverageCounter() for kind in kinds}
        self._counted: dict[str, list[UnitStatus]] = {}
        self._due: set[str] = set()  # the files whose state may have changed since it was counted

        self._scope = Scope()
        self._guidelines: list[Guideline] = []
        self._problems: dict[str, str] = {}

        self._entries: dict[str, GitEntry] = {}
        self._attributes: dict[str, dict[str, str]] = {}
        self._coming: set[str] = set()
        self._verdicts: dict[str, FileInfo | Candidate] = {}
        self._sources: dict[str, FileInfo] = {}

        self._heads: dict[str, ReviewSummary | BrokenSidecar] = {}
        # These three only grow: a name too many costs one needless look.
        self._sidecars_of: defaultdict[str, set[str]] = defaultdict(set)
        self._files_under_name: dict[str, str] = {}  # by the sidecar that we would give them
        self._dependants: defaultdict[str, set[str]] = defaultdict(set)  # by fingerprint or by other covered file
        self._decisions: dict[str, Decision] = {}  # by file
        self._triage = Triage((), self._day)

    @property
    def problem(self) -> str | None:
        return " ".join(self._problems.values()) or None

    def coverage(self) -> dict[Kind, Coverage]:
        return {kind: tally.coverage() for kind, tally in self._tallies.items()}

    def expect(self, batch: Iterable[Changes]) -> None:
        """Tells of the next steps, which spares time and changes no result."""
        paths = {path for changes in batch for path in changes}
        self._coming = {path for path in paths if not is_own(path) and layout.selects(self._paths, path)}

    def step(self, commit: str, changes: Changes) -> None:
        tree = GitTree(self._objects, commit)
        own = {path: entry for path, entry in changes.items() if is_own(path) or path == layout.FOLDER}
        rescoped = any(layout.is_within(path, layout.SCOPE) for path in own)
        if rescoped:
            self._read_scope(tree)
        if any(layout.is_within(path, layout.GUIDELINES) or path == layout.FOLDER for path in own):
            self._read_guidelines(tree)
        self._read_sources(tree, {path: entry for path, entry in changes.items() if path not in own}, rescoped)
        self._read_sidecars({file: entry for file, entry in own.items() if _is_sidecar(file)})
        self._read_triage({file: entry for file, entry in own.items() if _is_decision(file)})
        if not self._problems:
            self._count(tree)

    def _read_scope(self, tree: GitTree) -> None:
        try:
            self._scope = committed.scope_at(tree)
            self._problems.pop("scope", None)
        except QualityError as error:
            self._problems["scope"] = committed.problem_of(error)

    def _read_guidelines(self, tree: GitTree) -> None:
        try:
            self._guidelines = committed.guidelines_at(tree)
            self._problems.pop("guidelines", None)
            self._due.update(self._sidecars_of)
        except QualityError as error:
            self._problems["guidelines"] = committed.problem_of(error)

    def _read_sources(self, tree: GitTree, changes: Changes, rescoped: bool) -> None:
        self._touch(changes)
        chosen = {path: entry for path, entry in changes.items() if layout.selects(self._paths, path)}
        edited = _present(chosen)
        for path in chosen:
            for known in (self._entries, self._verdicts, self._sources):
                known.pop(path, None)
        self._entries |= edited
        remarked = any(path.rpartition("/")[2] == ".gitattributes" for path in changes)
        if remarked:
            self._attributes.clear()
        judged = self._entries if remarked or rescoped else edited
        self._learn_attributes(tree, judged)
        verdicts = committed.verdicts_on(judged, self._scope, self._attributes)
        verdicts = {path: verdict for path, verdict in verdicts.items() if verdict != self._verdicts.get(path)}
        self._verdicts |= verdicts
        self._sources.update(committed.read_sources(self._objects, self._entries, verdicts))
        self._due.update(chosen, verdicts)

    def _learn_attributes(self, tree: GitTree, paths: Iterable[str]) -> None:
        """Asking costs two processes, so it takes in the files that the next commits will add."""
        if unknown := {path for path in paths if path not in self._attributes}:
            unknown.update(path for path in self._coming if path not in self._attributes)
            found = committed.attributes_at(tree, unknown)
            self._attributes |= {path: found.get(path, {}) for path in unknown}

    def _read_sidecars(self, changes: Changes) -> None:
        for file in changes:
            self._forget(file)
        for file, found in committed.read_sidecars(self._objects, _present(changes)):
            if isinstance(found, BrokenSidecar):
                self._heads[file] = found
            elif found.unit.level == "file" and found.kind in self._tallies:
                summary = self._heads[file] = summary_of(file, found)
                self._sidecars_of[summary.path].add(file)
                self._due.add(summary.path)
                for name in (*summary.fingerprints, *(path for path, _, _ in summary.covered if path != summary.path)):
                    self._dependants[name].add(summary.path)

    def _forget(self, file: str) -> None:
        if isinstance(summary := self._heads.pop(file, None), ReviewSummary):
            self._due.add(summary.path)
        if path := self._files_under_name.get(file):
            self._due.add(path)

    def _read_triage(self, changes: Changes) -> None:
        if changes:
            gone = [self._decisions.pop(file) for file in changes if file in self._decisions]
            new = committed.read_decisions(self._objects, _present(changes))
            self._decisions |= new
            self._triage = Triage(map(self._decisions.__getitem__, sorted(self._decisions)), self._day)
            self._touch(decision.fingerprint for decision in (*gone, *new.values()))

    def _touch(self, names: Iterable[str]) -> None:
        for name in names:
            self._due.update(self._dependants.get(name, ()))

    def _count(self, tree: GitTree) -> None:
        due, self._due = self._due, set()
        listed = {path: self._sources[path] for path in due if path in self._sources}
        hierarchy = Hierarchy(listed, lambda path: committed.hash_at(tree, self._sources, path), lambda _: {})
        for path, source in hierarchy.files.items():
            if source.content_hash and path not in self._counted:
                names = [layout.sidecar_path(Unit("file", path), kind) for kind in self._tallies]
                self._files_under_name |= dict.fromkeys(names, path)
                self._sidecars_of[path].update(names)
        files = sorted(file for path in hierarchy.files for file in self._sidecars_of[path] if file in self._heads)
        states = TreeState(
            hierarchy, ReviewIndex({file: self._heads[file] for file in files}), self._guidelines, self._triage
        )
        for path in due:
            for status in self._counted.pop(path, ()):
                self._tallies[status.kind].add(status, -1)
        for unit in hierarchy.units("file"):
            statuses = self._counted[unit.path] = [states.status(unit, kind) for kind in self._tallies]
            for status in statuses:
                self._tallies[status.kind].add(status)


def _present(changes: Changes) -> dict[str, GitEntry]:
    return {path: entry for path, entry in changes.items() if entry}


def _is_sidecar(file: str) -> bool:
    return sidecar_home(file) is not None and not _OTHER_LEVEL.search(file)


def _is_decision(file: str) -> bool:
    return layout.folder_of(file) == layout.TRIAGE and file.endswith(".json")
