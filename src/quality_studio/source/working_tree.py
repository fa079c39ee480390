"""The files of a working tree: which are source, with what hash, and why the others are not."""

import os
import stat
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from hashlib import sha256

from quality_studio.formats import layout
from quality_studio.formats.hashes import content_hash
from quality_studio.formats.record import Unreadable
from quality_studio.source.file_info import MAX_BYTES, FileInfo, classify_by_content, classify_by_name, unreadable_file
from quality_studio.source.scope import ATTRIBUTES, Candidate, Scope, parse_scope
from quality_studio.source.secrets import is_secret_file
from quality_studio.system import git
from quality_studio.system.repository import Repository
from quality_studio.system.stat_cache import StatCache
from quality_studio.system.text import decode


class WorkingTree:
    """A scan of the working tree at one moment."""

    def __init__(self, repository: Repository, meanwhile: git.Meanwhile = None) -> None:
        self.repository = repository
        self.review_homes: set[str] = set()  # the folders that have a `.quality` with listed files
        paths: dict[str, None] = {}
        last_own = "\0"  # git lists the files of a `.quality` folder in a row
        for path in git.list_files(repository.root, meanwhile):
            if path.startswith(last_own):
                continue
            home, own, _ = ("/" + path).partition("/.quality/")
            if own:
                self.review_homes.add(home[1:] or ".")
                last_own = (home + own)[1:]
            elif repository.is_real_folder(path.rpartition("/")[0] or "."):
                paths[path.removesuffix("/")] = None
        self._scope_file = repository.read_input(layout.SCOPE, MAX_BYTES)
        self._attribute_lines = self._linguist_lines(paths)
        context = sha256(repr((self._scope_file, self._attribute_lines)).encode()).hexdigest()
        self.scope: Scope = parse_scope(self._scope_file)
        self._paths = sorted(paths)
        self.listed = StatCache[FileInfo](repository, "sources", FileInfo, context).look_up(self._paths, self._learn)
        for path in [path for path, source in self.listed.items() if source.category == "submodule"]:
            if self.has_files_below(path):  # git's index still has the file that this folder replaced
                del self.listed[path]

    def refreshed(self, repository: Repository, paths: Sequence[str]) -> "WorkingTree | None":
        """The scan after edits to these files. None if they can change which files are listed, or in scope."""
        if not all(path in self.listed and not path.endswith((".gitignore", ".gitattributes")) for path in paths):
            return None
        files = repository.statuses(paths)
        if sum(stat.S_ISREG(status.st_mode) for _, status in files) < len(paths):
            return None
        edited = dict(zip(paths, self._learn(files), strict=True)) if paths else {}
        if any(source.category != self.listed[path].category for path, source in edited.items()):
            return None
        scan = copy(self)
        scan.repository, scan.listed = repository, self.listed | edited
        return scan

    def has_files_below(self, folder: str) -> bool:
        index = bisect(self._paths, folder + "/")
        return index < len(self._paths) and self._paths[index].startswith(folder + "/")

    @cached_property
    def not_checked_out(self) -> set[str]:
        """The files that a sparse checkout leaves out. They are neither listed nor gone."""
        if len(self.listed) == len(self._paths):
            return set()
        absent = {path for path in self._paths if path not in self.listed}
        return absent & git.not_checked_out(self.repository.root) if absent else set()

    def unmasked_bytes(self, path: str) -> bytes | None:
        """Today's bytes of a listed file. Never those of a file that may hold secrets."""
        if path in self.listed and not is_secret_file(path):
            with suppress(Unreadable):
                return self.repository.read(path, MAX_BYTES)
        return None

    def unmasked_text(self, path: str) -> str | None:
        data = self.unmasked_bytes(path)
        return None if data is None else decode(data)

    def hash_of(self, path: str) -> str | None:
        """The content hash of any listed file, in scope or not."""
        source = self.listed.get(path)
        if source and source.content_hash:
            return source.content_hash
        text = self.unmasked_text(path)
        return None if text is None else content_hash(text)

    def _linguist_lines(self, paths: Mapping[str, None]) -> list[tuple[str, bytes]]:
        files = [path for path in paths if path.endswith(".gitattributes")]
        found = []
        for path in {*files, ".gitattributes"}:
            with suppress(Unreadable):
                data = self.repository.read(path, MAX_BYTES)
                if data:
                    found.append((path, data))
        if data := git.local_attributes(self.repository.root):
            found.append((".git", data))
        return sorted(found) if any(b"linguist-" in data for _, data in found) else []

    def _learn(self, files: list[tuple[str, os.stat_result]]) -> Iterator[FileInfo]:
        names = (path for path, _ in files)
        attributes = git.attributes(self.repository.root, ATTRIBUTES, names) if self._attribute_lines else {}
        for path, status in files:
            verdict = classify_by_name(self.scope, path, status.st_mode, attributes.get(path, {}))
            yield verdict if isinstance(verdict, FileInfo) else self._read(path, verdict)

    def _read(self, path: str, verdict: Candidate) -> FileInfo:
        try:
            return classify_by_content(path, self.repository.read(path, MAX_BYTES) or b"", verdict)
        except Unreadable as error:
            return unreadable_file(str(error), verdict)
