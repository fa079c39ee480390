"""A working tree. Every read and write of its files goes through here, and none follows a link."""

import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from quality_studio.errors import QualityError, linked_path
from quality_studio.formats import layout
from quality_studio.formats.record import Unreadable
from quality_studio.system import git, user_dirs
from quality_studio.system.atomic import write_atomically
from quality_studio.system.folder_guards import guard_folder


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.prefix = os.path.join(root, "")  # joining strings is many times faster than joining paths
        self._real_folders = {".": True}
        self._guarded: set[str] = set()
        self.failed_reads: set[str] = set()  # these may succeed next time, with no change to the file

    @cached_property
    def cache(self) -> Path:
        """This working tree's folder for what can be thrown away. It holds source, so only its owner can enter."""
        folder = user_dirs.cache_dir() / "repositories" / sha256(os.fsencode(self.root)).hexdigest()[:24]
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def is_real_folder(self, folder: str) -> bool:
        """Whether `folder` is reached without crossing a link. One that does not exist yet may be made."""
        known = self._real_folders.get(folder)
        if known is None:
            parent, _, name = folder.rpartition("/")
            known = name not in ("", "..") and self.is_real_folder(parent or ".") and self._is_no_link(folder)
            self._real_folders[folder] = known
        return known

    def _is_no_link(self, folder: str) -> bool:
        try:
            status = os.lstat(self.prefix + folder)
        except FileNotFoundError:
            return True
        except OSError:
            return False
        return stat.S_ISDIR(status.st_mode) and getattr(status, "st_reparse_tag", 0) != 0xA0000003  # a junction

    def read(self, path: str, limit: int) -> bytes | None:
        """The bytes of a regular file, or None if there is none. Raises `Unreadable`."""
        if not self.is_real_folder(layout.folder_of(path)):
            raise Unreadable("lies behind a link", replaceable=False)
        try:
            status = os.lstat(self.prefix + path)
            if not stat.S_ISREG(status.st_mode):
                raise not_regular()
            if status.st_size > limit:
                raise too_large(limit)
            with open(self.prefix + path, "rb", buffering=0) as file:
                return file.readall()
        except FileNotFoundError:
            return None
        except OSError as error:
            self.failed_reads.add(path)
            raise Unreadable(f"cannot be read: {error.strerror}", replaceable=False) from None

    def read_input(self, path: str, limit: int) -> bytes | None:
        """Reads a file that the user wrote for this tool, where going on without it would mislead."""
        try:
            return self.read(path, limit)
        except Unreadable as error:
            raise unreadable_input(path, error) from None

    def statuses(self, paths: Iterable[str]) -> list[tuple[str, os.stat_result]]:
        """Of those paths that exist, and lie behind no link."""
        found = []
        for path in paths:
            if self.is_real_folder(layout.folder_of(path)):
                with suppress(OSError):
                    found.append((path, os.lstat(self.prefix + path)))
        return found

    def names_in(self, folder: str) -> list[str]:
        try:
            return os.listdir(self.prefix + folder) if self.is_real_folder(folder) else []
        except FileNotFoundError:
            return []

    def refuse_links(self, path: str) -> None:
        """Looks afresh, since a run can outlast a change of branch."""
        if not Repository(self.root).is_real_folder(layout.folder_of(path)) or os.path.islink(self.prefix + path):
            raise linked_path(path)

    def writable(self, path: str) -> Path:
        """Where to write a path below a `.quality` folder, once that folder is guarded against being published."""
        self.refuse_links(path)
        folder = path[: path.rindex(layout.FOLDER + "/") + len(layout.FOLDER)]
        if folder not in self._guarded:
            guard_folder(self.root / folder, root=folder == layout.FOLDER)
            self._guarded.add(folder)
        return self.root / path

    def write(self, path: str, data: bytes) -> None:
        write_atomically(self.writable(path), data)

    def remove(self, path: str) -> None:
        if Repository(self.root).is_real_folder(layout.folder_of(path)):
            (self.root / path).unlink(missing_ok=True)


def not_regular() -> Unreadable:
    return Unreadable("is a link or a folder, not a regular file", replaceable=False)


def too_large(limit: int) -> Unreadable:
    size = f"{limit // 1_000_000} MB" if limit >= 1_000_000 else f"{limit // 1000} kB"
    return Unreadable(f"is larger than the limit of {size}")


def unreadable_input(path: str, error: Unreadable) -> QualityError:
    return QualityError("unreadable-input", f"{path} {error}.", "Mend or remove it.")


def locate(paths: Sequence[str | os.PathLike[str]] = ()) -> tuple[Repository, list[str]]:
    """The repository that holds `paths`, or the current folder, and those paths relative to its root."""
    places = [_existing(Path(path)) for path in paths]
    if len(places) == 1 and places[0].is_dir():
        places = [places[0].resolve()]  # a link to a folder is followed only when it is all that the user names
    # Among the names that a shell makes of `*`, a submodule or a link must not choose the repository.
    outermost = min(places, key=lambda place: (len(place.parts), _is_folder(place)), default=Path.cwd())
    siblings = sum(place.parent == outermost.parent for place in set(places)) > 1
    start = outermost if _is_folder(outermost) and not siblings else outermost.parent
    repository = Repository(git.top_level(start).resolve())
    if not repository.is_real_folder(layout.FOLDER):
        raise linked_path(repository.root / layout.FOLDER)
    for place in places:
        if not place.is_relative_to(repository.root):
            raise QualityError(
                "outside-repository", f"{place} is outside {repository.root}.", "Name paths of one repository."
            )
    return repository, [place.relative_to(repository.root).as_posix() for place in places]


def repository_at(path: Path | None) -> Repository:
    return locate([path] if path else [])[0]


def _existing(path: Path) -> Path:
    if not os.path.lexists(path):
        raise QualityError("no-such-path", f"{path} does not exist.", "Paths are relative to the current folder.")
    return path.resolve() if _is_folder(path) else path.parent.resolve() / path.name


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
