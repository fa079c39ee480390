"""The standing review as a commit has it, by the rules of a working tree and with no checkout."""

import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from quality_studio.errors import QualityError, linked_path
from quality_studio.formats import layout
from quality_studio.formats.decision import Decision
from quality_studio.formats.hashes import content_hash, hex_of
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable
from quality_studio.formats.review import MAX_BYTES as SIDECAR_BYTES
from quality_studio.formats.review import Review, read_review
from quality_studio.formats.words import KINDS, Kind
from quality_studio.guidelines.guideline import Guideline
from quality_studio.guidelines.loading import MAX_BYTES as GUIDELINE_BYTES
from quality_studio.guidelines.loading import guidelines_from, is_guideline_name
from quality_studio.index.languages import language_of
from quality_studio.source.file_info import MAX_BYTES, FileInfo, classify_by_content, classify_by_name, unreadable_file
from quality_studio.source.file_types import is_manifest
from quality_studio.source.paths import folders_above, is_own
from quality_studio.source.scope import ATTRIBUTES, Candidate, Scope, parse_scope
from quality_studio.source.secrets import is_secret_file
from quality_studio.state.decisions import MAX_BYTES as DECISION_BYTES
from quality_studio.state.decisions import Triage, read_decision, today
from quality_studio.state.summaries import BrokenSidecar, ReviewIndex, ReviewSummary, broken_by, summary_of
from quality_studio.state.tree_state import TreeState, UnitStatus
from quality_studio.system import git
from quality_studio.system.git_objects import SUBMODULE, GitEntry, GitObjects, GitTree
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode, is_unicode
from quality_studio.units.functions import Function, functions_in
from quality_studio.units.hierarchy import Hierarchy

_KEY = re.compile(r"[0-9a-f]{64}")


def scope_at(tree: GitTree) -> Scope:
    """Raises `QualityError` where `quality status` would."""
    return parse_scope(tree.read_input(layout.SCOPE, MAX_BYTES))


def guidelines_at(tree: GitTree) -> list[Guideline]:
    """Raises `QualityError` where `quality status` would."""
    if linked := tree.entries([layout.FOLDER, layout.GUIDELINES]):
        raise linked_path(min(linked))
    files = [path for path, _ in tree.below(layout.GUIDELINES) if is_guideline_name(path.rpartition("/")[2])]
    return guidelines_from((file, tree.read_input(file, GUIDELINE_BYTES) or b"") for file in files)


def attributes_at(tree: GitTree, paths: Iterable[str]) -> dict[str, dict[str, str]]:
    """The linguist attributes by the commit's own `.gitattributes` files, and by `info/attributes` as it is today."""
    paths, root = list(paths), tree.objects.root
    found = tree.entries(layout.join(folder, ".gitattributes") for folder in folders_above(paths))
    files = {path: entry for path, entry in found.items() if entry.is_file}
    texts = [git.local_attributes(root), *tree.objects.read(list(files.values()), MAX_BYTES)]
    if not paths or not any(isinstance(data, bytes) and b"linguist-" in data for data in texts):
        return {}
    return git.attributes_by_blobs(root, ATTRIBUTES, paths, {path: entry.id for path, entry in files.items()})


def verdicts_on(
    entries: Mapping[str, GitEntry], scope: Scope, attributes: Mapping[str, Mapping[str, str]]
) -> dict[str, FileInfo | Candidate]:
    """In a checkout, a submodule is a folder."""
    modes = ((path, stat.S_IFDIR if entry.mode == SUBMODULE else entry.mode) for path, entry in entries.items())
    return {path: classify_by_name(scope, path, mode, attributes.get(path, {})) for path, mode in modes}


def read_sources(
    objects: GitObjects, entries: Mapping[str, GitEntry], verdicts: Mapping[str, FileInfo | Candidate]
) -> Iterator[tuple[str, FileInfo]]:
    """One for each verdict."""
    blobs = objects.read([entries[path] for path, found in verdicts.items() if isinstance(found, str)], MAX_BYTES)
    for path, verdict in verdicts.items():
        if isinstance(verdict, FileInfo):
            yield path, verdict
        else:
            data = next(blobs)
            yield (
                path,
                unreadable_file(str(data), verdict)
                if isinstance(data, Unreadable)
                else classify_by_content(path, data, verdict),
            )


def read_sidecars(objects: GitObjects, entries: Mapping[str, GitEntry]) -> Iterator[tuple[str, Review | BrokenSidecar]]:
    for file, data in zip(entries, objects.read(list(entries.values()), SIDECAR_BYTES), strict=True):
        try:
            yield file, broken_by(data) if isinstance(data, Unreadable) else read_review(decode(data))
        except Unreadable as error:
            yield file, broken_by(error)


def read_decisions(objects: GitObjects, entries: Mapping[str, GitEntry]) -> dict[str, Decision]:
    """By file. One that cannot be read is left out, so its finding is open."""
    found = {}
    for file, data in zip(entries, objects.read(list(entries.values()), DECISION_BYTES), strict=True):
        if isinstance(data, bytes):
            with suppress(Unreadable):
                found[file] = read_decision(decode(data))
    return found


def text_at(tree: GitTree, path: str) -> str | None:
    """Never that of a file that may hold secrets."""
    with suppress(Unreadable):
        data = None if is_secret_file(path) or is_own(path) else tree.read(path, MAX_BYTES)
        return None if data is None else decode(data)
    return None


def hash_at(tree: GitTree, listed: Mapping[str, FileInfo], path: str) -> str | None:
    """The content hash of any file, in scope or not."""
    source = listed.get(path)
    if source and source.content_hash:
        return source.content_hash
    text = text_at(tree, path)
    return None if text is None else content_hash(text)


class CommitState(TreeState):
    """The states of some files and their functions in a commit, at a cost that follows `paths`.

    `listed` has those of `paths` that the commit has. `index` also has the statements of those that it lacks, and
    those of the aggregates above them. A broken `scope.json` or guideline is named in `problems`, and the defaults
    stand in for it. Use it in a `with` block, which ends its git process.
    """

    def __init__(
        self, repository: Repository, commit: str, paths: Iterable[str], read: Mapping[str, Review] | None = None
    ) -> None:
        """`read` has the sidecars of this commit that the caller has read already."""
        self.commit = git.require_commit(repository.root, commit)
        self.paths = sorted(path for path in set(paths) if not is_own(path))
        self.problems: list[str] = []
        self.tree = GitTree(GitObjects(repository.root), self.commit)
        self.reviews: dict[str, Review] = {}  # by sidecar
        with self:
            self.scope, guidelines = self._rules()
            self.listed = self._sources(self.paths)
            self.hierarchy = Hierarchy(self.listed, self.hash_of, self._scan_functions)
            self.aggregates = self._aggregates()
            index = ReviewIndex(self._heads(self._sidecar_files(), read or {}))
            fingerprints = (found for _, summary in index.summaries.values() for found in summary.fingerprints)
            super().__init__(self.hierarchy, index, guidelines, self.triage_of(fingerprints))

    def __enter__(self) -> "CommitState":
        return self

    def __exit__(self, *_: object) -> None:
        self.tree.objects.close()

    def text(self, path: str) -> str | None:
        """Of any file of the commit. Not masked."""
        return text_at(self.tree, path)

    def hash_of(self, path: str) -> str | None:
        return hash_at(self.tree, self.listed, path)

    def review(self, unit: Unit, kind: Kind) -> Review | None:
        found = self.index.find(unit, kind)
        return self.reviews.get(found[0]) if found else None

    def status(self, unit: Unit, kind: Kind) -> UnitStatus:
        if unit.is_aggregate:
            raise ValueError("the state of an aggregate needs all its files: only its head and statement are here")
        return super().status(unit, kind)

    def triage_of(self, fingerprints: Iterable[str]) -> Triage:
        """The commit's decisions on these findings. They expire by today's date, as in a checkout."""
        names = (name for name in self.tree.names_in(layout.TRIAGE) if name.endswith(".json"))
        odd = (f"{layout.TRIAGE}/{name}" for name in names if not _KEY.fullmatch(name.removesuffix(".json")))
        files = self.tree.entries(sorted({*odd, *map(layout.triage_path, fingerprints)}))
        return Triage(read_decisions(self.tree.objects, files).values(), today())

    def _rules(self) -> tuple[Scope, list[Guideline]]:
        scope, guidelines = Scope(), []
        try:
            scope = scope_at(self.tree)
        except QualityError as error:
            self.problems.append(problem_of(error))
        try:
            guidelines = guidelines_at(self.tree)
        except QualityError as error:
            self.problems.append(problem_of(error))
        return scope, guidelines

    def _sources(self, paths: Iterable[str]) -> dict[str, FileInfo]:
        entries = self.tree.entries(paths)
        verdicts = verdicts_on(entries, self.scope, attributes_at(self.tree, entries))
        return dict(read_sources(self.tree.objects, entries, verdicts))

    def _scan_functions(self, paths: list[str]) -> dict[str, dict[str, Function]]:
        return {path: functions_in(path, self.text(path) or "") for path in paths if language_of(path)}

    def _aggregates(self) -> list[Unit]:
        """The project, and the modules and namespaces that hold one of the paths."""
        names = ((folder, name) for folder in folders_above(self.paths) for name in self.tree.names_in(folder))
        manifests = self._sources(layout.join(folder, name) for folder, name in names if is_manifest(name))
        modules = Hierarchy(manifests, self.hash_of, self._scan_functions)
        return list({unit: None for path in self.paths for unit in modules.above(path)})

    def _sidecar_files(self) -> set[str]:
        paths = [path for path in self.paths if is_unicode(path)]
        units = [Unit("file", path) for path in paths]
        units += [unit for unit in self.aggregates if is_unicode(unit.path)]
        with_functions = {path for path in paths if self._sidecar_folders(Unit("function", path))}
        units += self.hierarchy.units("function", with_functions.__contains__)
        files: set[str] = set()
        searched: set[str] = set()
        for unit in units:
            for folder in self._sidecar_folders(unit):
                files.update(f"{folder}/{layout.sidecar_name(unit, kind)}" for kind in KINDS)
                if folder not in searched:
                    searched.add(folder)
                    files.update(f"{folder}/{name}" for name in self._odd_names(folder, unit))
        return files

    def _sidecar_folders(self, unit: Unit) -> set[str]:
        """Ours, and the one that other tools use in a web root."""
        homes = {unit.folder, layout.home_of(unit.folder)}
        return set(
            filter(self.tree.names_in, (layout.join(home, layout.SIDECAR_FOLDERS[unit.level]) for home in homes))
        )

    def _odd_names(self, folder: str, unit: Unit) -> Iterator[str]:
        """The sidecars in a folder that are not known by their name to speak for another unit than ours."""
        names = filter(layout.is_sidecar_name, self.tree.names_in(folder))
        if unit.is_aggregate:
            return names
        if unit.symbol:
            return (name for name in names if not _KEY.search(name))
        siblings = (layout.join(unit.folder, name) for name in self.tree.names_in(unit.folder))
        keys = {hex_of(path) for path in siblings if is_unicode(path)}
        return (name for name in names if name.removeprefix("file.")[:64] not in keys)

    def _heads(self, files: set[str], read: Mapping[str, Review]) -> dict[str, ReviewSummary | BrokenSidecar]:
        summaries: dict[str, ReviewSummary | BrokenSidecar] = {}
        paths, aggregates = set(self.paths), set(self.aggregates)
        unread = read_sidecars(self.tree.objects, self.tree.entries(sorted(files - read.keys())))
        for file, found in chain(((file, read[file]) for file in sorted(files & read.keys())), unread):
            if isinstance(found, BrokenSidecar):
                summaries[file] = found
            elif found.subject in aggregates if found.subject.is_aggregate else found.unit.path in paths:
                summaries[file], self.reviews[file] = summary_of(file, found), found
        return summaries


def problem_of(error: QualityError) -> str:
    """The cause of a fault in the commit's own rules. A fault in reading git is none, and is raised again."""
    if error.code == "missing-object":
        raise error
    return error.cause
