"""What git has checked out, and whether it has left that since a run was planned."""

import math
import os
import shlex
import time
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.system import git
from quality_studio.system.repository import Repository

Operation = Literal["rebase", "bisect"]

_OPERATION_FILES: dict[str, Operation] = {"rebase-merge": "rebase", "rebase-apply": "rebase", "BISECT_START": "bisect"}
# Git changes one of these whenever HEAD moves. A repository keeps its references either in files or in a reftable.
_HEAD_FILES = ("HEAD", "logs/HEAD", "reftable/tables.list", "index", *_OPERATION_FILES)
_REFLOG_ENTRIES = 100
_LONGEST_CHECKOUT = 60  # seconds; after that, the lock is taken to be that of a git that died
_FROM_INDEX_TO_HEAD = 0.1  # seconds


class Checkout(Record, frozen=True):
    branch: str | None  # None if HEAD is detached
    commit: str | None  # None before the first commit
    operation: Operation | None = None  # that is under way

    @property
    def name(self) -> str:
        name = f"commit {(self.commit or 'unknown')[:12]}"
        if self.branch:
            name = f"the branch `{self.branch}`"
        if self.operation:
            name += f" in a {self.operation}"
        return name

    def is_away_from(self, planned: "Checkout") -> bool:
        """Whether this is another line of work. Later commits of the same branch are not."""
        if self.operation and self.operation != planned.operation:
            return True
        return self.commit != planned.commit and (self.branch is None or self.branch != planned.branch)

    def way_back_to(self, planned: "Checkout") -> str:
        """Returns the next step for a run that was planned on another checkout."""
        if self.operation == "rebase":
            return "Finish or abort the rebase"
        if self.operation == "bisect":
            return "End the bisect with `git bisect reset`"
        if planned.branch is None:
            return f"Go back with `git switch --detach {(planned.commit or '')[:12]}`"
        if planned.branch == self.branch:
            return "Check that this is the text that you want reviewed"
        return f"Go back with `git switch {shlex.quote(planned.branch)}`"


class CheckoutMoved(QualityError):
    def __init__(self, planned: Checkout, now: Checkout) -> None:
        cause = f"The run was planned on {planned.name}, and git has checked out {now.name}."
        if now.branch and now.name == planned.name:
            cause = f"The run was planned on {planned.name}, and git has moved that to another commit."
        super().__init__("checkout-moved", cause, f"{now.way_back_to(planned)}, then try again.")


class _FileMark(NamedTuple):
    inode: int
    size: int
    modified: int


class CheckoutWatch:
    """Follows HEAD through ordinary commits. A look costs a few `stat` calls, and asks git only after a change."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._git_folder = os.fsdecode(git.output(root, "rev-parse", "--absolute-git-dir")).removesuffix("\n")
        self._head_marks = self._marks(*_HEAD_FILES)
        self._index_marks = self._marks("index.lock", "index")
        self._index_changed_at = -math.inf
        self._moved_to: Checkout | None = None
        self.planned = self._read()

    def moved_to(self) -> Checkout | None:
        """Returns what has taken the place of the planned checkout, if anything has. Going back does not undo that."""
        if self._moved_to is None:
            marks = self._marks(*_HEAD_FILES)
            if marks != self._head_marks:
                self._head_marks = marks
                self._follow(self._read())
        return self._moved_to

    def require_unmoved(self) -> None:
        if now := self.moved_to():
            raise CheckoutMoved(self.planned, now)

    def may_be_moving(self) -> bool:
        """Whether git may be amid a checkout. It writes the files under an empty lock, then the index, then HEAD."""
        marks = self._marks("index.lock", "index")
        if marks != self._index_marks:
            self._index_marks = marks
            self._index_changed_at = time.monotonic()
        lock, _ = marks
        patience = _LONGEST_CHECKOUT if lock and lock.size == 0 else _FROM_INDEX_TO_HEAD
        return time.monotonic() - self._index_changed_at < patience

    def _marks(self, *names: str) -> list[_FileMark | None]:
        marks: list[_FileMark | None] = []
        for name in names:
            try:
                status = os.stat(f"{self._git_folder}/{name}")
                marks.append(_FileMark(status.st_ino, status.st_size, status.st_mtime_ns))
            except OSError:
                marks.append(None)
        return marks

    def _read(self) -> Checkout:
        reference = git.answer(self._root, "symbolic-ref", "--quiet", "HEAD")
        branch = None
        if reference:
            branch = reference.removeprefix("refs/heads/")
        commit = git.commit_of(self._root, reference or "HEAD")
        for name, operation in _OPERATION_FILES.items():
            if os.path.lexists(f"{self._git_folder}/{name}"):
                return Checkout(branch, commit, operation)
        return Checkout(branch, commit)

    def _follow(self, now: Checkout) -> None:
        if self._is_same_work(now):
            self.planned = now
        else:
            self._moved_to = now

    def _is_same_work(self, now: Checkout) -> bool:
        planned = self.planned
        if now.operation and now.operation != planned.operation:
            return False
        if now.commit == planned.commit:
            return True
        if now.commit is None:
            return False
        moves = _moves_between(self._root, planned.commit, now.commit)
        if moves is not None and moves <= {"commit"}:
            return True
        if now.is_away_from(planned):
            return False
        if planned.commit is None:
            return True
        was_replaced = moves is not None and not moves.isdisjoint({"reset", "checkout", "branch"})
        if not was_replaced and _is_ancestor(self._root, planned.commit, now.commit):  # as after a pull or a merge
            return True
        # A reset that is not `--hard` leaves the files as they were, and so they differ from the new commit.
        paths = paths_between(self._root, planned.commit, now.commit)
        return paths is not None and paths <= set(git.uncommitted(self._root))


def _moves_between(root: Path, start: str | None, end: str) -> set[str] | None:
    """Returns the git commands that took HEAD from one commit to another, or None if the reflog does not say.

    Nothing but the reflog tells a new commit from the checkout of a later one.
    """
    options = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs", f"--max-count={_REFLOG_ENTRIES}")
    entries = (git.answer(root, "log", *options, "HEAD", "--") or "").split("\n")
    if not entries[0].startswith(end):
        return None
    commands: set[str] = set()
    for entry, earlier_entry in pairwise([*entries, ""]):
        commit, _, action = entry.partition(" ")
        if commit == start:
            return commands
        if not earlier_entry.startswith(commit):
            commands.add(action.partition(" ")[0].removesuffix(":"))  # of "commit (amend): ..." or "reset: ..."
    if start is None:
        return commands
    return None


def _is_ancestor(root: Path, commit: str, of: str) -> bool:
    return git.answer(root, "merge-base", "--is-ancestor", commit, of) is not None


def paths_between(root: Path, one: str, other: str) -> set[str] | None:
    """Returns the paths that differ between two commits, or None if git lacks one of them."""
    names = git.answer(root, "diff-tree", "-r", "-z", "--name-only", "--no-renames", one, other, "--")
    if names is None:
        return None
    return set(names.split("\0")[:-1])


def paths_in(root: Path, commit: str) -> set[str]:
    """Returns the paths of a commit's files, or none if git lacks the commit."""
    names = git.answer(root, "ls-tree", "-r", "-z", "--name-only", commit) or ""
    return set(names.split("\0")[:-1])


class PinnedRepository(Repository):
    """A working tree that refuses every write once git has left what it had checked out.

    A file that is written on another branch does not belong there, and can keep git from going back.
    """

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.checkout = CheckoutWatch(root)

    def writable(self, path: str) -> Path:
        self.checkout.require_unmoved()
        return super().writable(path)

    def remove(self, path: str) -> None:
        self.checkout.require_unmoved()
        super().remove(path)


def pinned(repository: Repository) -> PinnedRepository:
    if isinstance(repository, PinnedRepository):
        return repository
    return PinnedRepository(repository.root)
