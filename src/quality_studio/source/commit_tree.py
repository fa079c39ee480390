"""The files of a commit, by the rules of a working tree and with no checkout."""

import stat
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby

from quality_studio.formats import layout
from quality_studio.formats.record import Unreadable
from quality_studio.source.file_info import (
    MAX_BYTES,
    FileInfo,
    classify_by_content,
    classify_by_name,
    size_limit,
    unreadable_file,
)
from quality_studio.source.file_text import TEXT_ATTRIBUTES, FileAttributes, as_checked_out, bears_on_files
from quality_studio.source.file_types import is_manifest
from quality_studio.source.paths import folders_above, is_own
from quality_studio.source.scope import ATTRIBUTES, Candidate, Scope, parse_scope
from quality_studio.source.surroundings import FileSurroundings
from quality_studio.source.tree import Tree
from quality_studio.system import git
from quality_studio.system.git_objects import SUBMODULE, GitEntry, GitObjects, GitTree
from quality_studio.system.repository import Repository

Attributes = Mapping[str, FileAttributes]  # by path


class CommitTree(Tree):
    """Any file can be read, but `listed` holds only the files that were asked for, so the cost follows those."""

    def __init__(self, repository: Repository, objects: GitObjects, commit: str) -> None:
        """`commit` is a full id. The tree starts with the default scope: see `read_scope`."""
        self.repository = repository
        self.git = GitTree(objects, commit)
        self.scope = Scope()
        self.surroundings = FileSurroundings(self._names_in)
        self.listed = {}
        self._attributes: dict[str, FileAttributes] = {}  # of the files that were asked about

    def _names_in(self, folder: str) -> set[str]:
        names = set()
        for name, entry in self.git.names_in(folder or ".").items():
            names.add(name + "/" if entry.is_folder else name)
        return names

    def _read(self, path: str) -> bytes | None:
        if is_own(path):
            return None
        blob = self.git.read(path, size_limit(path))
        if blob is None:
            return None
        return as_checked_out(blob, self.attributes_of(path))

    def link_target(self, path: str) -> str | None:
        return self.git.link_target(path)

    def attributes_of(self, path: str) -> FileAttributes:
        if path not in self._attributes:
            self.attributes([path])
        return self._attributes[path]

    def read_scope(self) -> Scope:
        """Returns the commit's own scope. Raises `QualityError` where `quality status` would."""
        return parse_scope(self.git.read_input(layout.SCOPE, MAX_BYTES))

    def classify(self, paths: Iterable[str]) -> dict[str, FileInfo]:
        """Returns what each of the paths is, leaving out those that the commit lacks."""
        entries = self.git.entries(paths)
        return self.classify_by_content(entries, self.classify_by_name(entries))

    def classify_by_name(
        self,
        entries: Mapping[str, GitEntry],
        attributes: Attributes | None = None,
        surroundings: FileSurroundings | None = None,
    ) -> dict[str, FileInfo | Candidate]:
        """Returns what this commit's scope and attributes say of these files, which may be those of another commit.

        `surroundings` are that other commit's, to ask what the rules alone say.
        """
        if attributes is None:
            attributes = self.attributes(entries)
        scope = self.scope.within(surroundings or self.surroundings)
        by_name = {}
        for path, entry in entries.items():
            mode = stat.S_IFDIR if entry.mode == SUBMODULE else entry.mode  # as in a checkout
            by_name[path] = classify_by_name(scope, path, mode, attributes.get(path, {}))
        return by_name

    def classify_by_content(
        self,
        entries: Mapping[str, GitEntry],
        by_name: Mapping[str, FileInfo | Candidate],
        attributes: Attributes | None = None,
    ) -> dict[str, FileInfo]:
        """Completes `by_name`, reading the candidates in it."""
        candidates = [path for path, known in by_name.items() if not isinstance(known, FileInfo)]
        if attributes is None:
            attributes = self.attributes(candidates)
        blobs = self._blobs(entries, candidates)
        files = {}
        for path, known in by_name.items():
            if isinstance(known, FileInfo):
                files[path] = known
                continue
            blob = next(blobs)
            if isinstance(blob, Unreadable):
                files[path] = unreadable_file(path, str(blob), known)
            else:
                data = as_checked_out(blob, attributes[path])
                files[path] = classify_by_content(path, data, known, attributes[path])
        return files

    def _blobs(self, entries: Mapping[str, GitEntry], paths: list[str]) -> Iterator[bytes | Unreadable]:
        for limit, neighbours in groupby(paths, size_limit):
            yield from self.git.objects.read([entries[path] for path in neighbours], limit)

    def attributes(self, paths: Iterable[str]) -> Attributes:
        """Returns the attributes of each path, by the commit's `.gitattributes` files and today's `info/attributes`."""
        paths = list(paths)
        unknown = [path for path in paths if path not in self._attributes]
        specified = self._specified_attributes(unknown)
        for path in unknown:
            self._attributes[path] = specified.get(path, {})
        return {path: self._attributes[path] for path in paths}

    def _specified_attributes(self, paths: list[str]) -> Attributes:
        if not paths:
            return {}
        entries = self.git.entries(layout.join(folder, ".gitattributes") for folder in folders_above(paths))
        files = {path: entry for path, entry in entries.items() if entry.is_file}
        contents = [self._local_attributes, *self.git.objects.read(list(files.values()), MAX_BYTES)]
        if not any(isinstance(data, bytes) and bears_on_files(data) for data in contents):
            return {}
        blobs = {path: entry.id for path, entry in files.items()}
        return git.attributes_by_blobs(self.repository.root, (*ATTRIBUTES, *TEXT_ATTRIBUTES), paths, blobs)

    @cached_property
    def _local_attributes(self) -> bytes:
        return git.local_attributes(self.repository.root)

    def manifests_above(self, paths: Iterable[str]) -> dict[str, FileInfo]:
        """Returns the manifests that decide which modules these paths belong to."""
        manifests = []
        for folder in folders_above(paths):
            for name in self.git.names_in(folder):
                if is_manifest(name):
                    manifests.append(layout.join(folder, name))
        return self.classify(manifests)

    def all_entries(self, folder: str = ".") -> Iterator[tuple[str, GitEntry]]:
        """Yields every file, link and submodule outside `.quality` folders."""
        for name, entry in self.git.names_in(folder).items():
            path = layout.join(folder, name)
            if not entry.is_folder:
                yield path, entry
            elif name != layout.FOLDER:
                yield from self.all_entries(path)
