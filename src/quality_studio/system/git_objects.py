"""The folders and files of a commit, read from git's objects with no checkout."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import Popen
from typing import NamedTuple, Self

from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.record import Unreadable
from quality_studio.system import git
from quality_studio.system.repository import not_regular, too_large, unreadable_input

SUBMODULE = 0o160000
_AT_ONCE = 60  # so many ids fit the smallest pipe, so asking never blocks while git waits for us to read
_LARGEST_TREE = 256_000_000


class GitEntry(NamedTuple):
    mode: int
    id: str

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


class GitObjects:
    """One git process that hands out objects. It starts on demand, and again after it was closed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._process: Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def read(self, entries: Sequence[GitEntry], limit: int) -> Iterator[bytes | Unreadable]:
        """The bytes of each entry that is a regular file within the limit."""
        blobs = self.contents([entry.id for entry in entries if entry.is_file], limit)
        for entry in entries:
            data = next(blobs) if entry.is_file else not_regular()
            yield too_large(limit) if data is None else data

    def contents(self, names: Sequence[str], limit: int) -> Iterator[bytes | None]:
        """None for an object above the limit."""
        done = 0
        while done < len(names):
            found = self._ask(names[done : done + _AT_ONCE], limit)
            done += len(found)
            yield from found

    def _ask(self, names: Sequence[str], limit: int) -> list[bytes | None]:
        """Stops early at an object above the limit, since a new process costs less than reading past it."""
        process = self._process = self._process or git.start(self.root, "cat-file", "--batch")
        assert process.stdin and process.stdout
        process.stdin.write("".join(name + "\n" for name in names).encode())
        process.stdin.flush()
        found: list[bytes | None] = []
        for name in names:
            size = process.stdout.readline().rstrip().rpartition(b" ")[2]
            if size.isdigit() and int(size) > limit:
                self.close()
                return [*found, None]
            data = process.stdout.read(int(size) + 1) if size.isdigit() else b""
            if not data or len(data) <= int(size):
                self.close()
                raise QualityError(
                    "missing-object",
                    f"git cannot read the object {name}.",
                    "Use a clone that was made without `--filter`. If this is one, run `git fsck`.",
                )
            found.append(data[:-1])
        return found


class GitTree:
    """A commit's files. Only the folders that are asked for are read, and no link or submodule is entered."""

    def __init__(self, objects: GitObjects, commit: str) -> None:
        """`commit` is a full id."""
        self.objects = objects
        self.commit = commit
        self._record = re.compile(rb"([0-7]+) ([^\0]+)\0(.{%d})" % (len(commit) // 2), re.DOTALL)
        self._folders: dict[str, dict[str, GitEntry]] = {}

    def names_in(self, folder: str) -> dict[str, GitEntry]:
        if folder not in self._folders:
            entry = GitEntry(stat.S_IFDIR, self.commit + "^{tree}") if folder == "." else self.entry(folder)
            data = next(self.objects.contents([entry.id], _LARGEST_TREE)) if entry and entry.is_folder else None
            self._folders[folder] = {
                os.fsdecode(name): GitEntry(int(mode, 8), blob.hex())
                for mode, name, blob in self._record.findall(data or b"")
            }
        return self._folders[folder]

    def entry(self, path: str) -> GitEntry | None:
        return self.names_in(layout.folder_of(path)).get(path.rpartition("/")[2])

    def entries(self, paths: Iterable[str]) -> dict[str, GitEntry]:
        """The files, links and submodules among `paths`."""
        return {path: entry for path in paths if (entry := self.entry(path)) and not entry.is_folder}

    def below(self, folder: str) -> Iterator[tuple[str, GitEntry]]:
        for name, entry in self.names_in(folder).items():
            path = layout.join(folder, name)
            yield from self.below(path) if entry.is_folder else [(path, entry)]

    def read(self, path: str, limit: int) -> bytes | None:
        """As `Repository.read`."""
        entry = self.entry(path)
        data = next(self.objects.read([entry], limit)) if entry else None
        if isinstance(data, Unreadable):
            raise data
        return data

    def read_input(self, path: str, limit: int) -> bytes | None:
        """As `Repository.read_input`."""
        try:
            return self.read(path, limit)
        except Unreadable as error:
            raise unreadable_input(path, error) from None
