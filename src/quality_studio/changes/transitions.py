"""Which commits a change review compares."""

from pathlib import Path
from typing import NamedTuple

from quality_studio.errors import QualityError
from quality_studio.system import git, git_history
from quality_studio.system.git_history import Commit


class Transition(NamedTuple):
    """The two ends of a change."""

    base: str | None  # a root commit has none
    result: Commit

    @property
    def is_one_step(self) -> bool:
        return self.base == _first_parent(self.result)

    @property
    def key(self) -> str:
        """The name under which its change review is stored."""
        if self.is_one_step:
            return self.result.id
        return f"{self.base}-{self.result.id}"

    @property
    def merged(self) -> str | None:
        """The head of the branch that came in, if this is a merge."""
        if self.is_one_step and len(self.result.parents) > 1:
            return self.result.parents[1]
        return None


def _first_parent(commit: Commit) -> str | None:
    if not commit.parents:
        return None
    return commit.parents[0]


def choose(root: Path, base: str | None = None, head: str | None = None, last: int | None = None) -> list[Transition]:
    """Returns the transitions that `--base`, `--head` and `--last` ask for, newest first.

    The list is empty if the head has no commit that the base lacks.
    """
    if last is not None and base is not None:
        raise QualityError("bad-range", "--last and --base exclude each other.", "Give one of them.")
    if head is None:
        if git.commit_of(root, "HEAD") is None:
            raise QualityError("no-commits", "This branch has no commit yet.", "A change is read from commits: commit.")
        head = "HEAD"
    tip = resolve(root, head)
    if last is not None:
        return steps(root, tip, last)
    if base is not None:
        return _since_fork(root, merge_base_with(root, base, tip), tip)
    return _choose_by_branch(root, head, tip)


def _choose_by_branch(root: Path, head: str, tip: str) -> list[Transition]:
    """Returns a branch's change since it left the default branch, or a single commit of the default branch."""
    default_branch = git_history.default_branch(root)
    branch: str | None = head
    if head == "HEAD":
        branch = git_history.current_branch(root)  # None if HEAD is detached
    if branch == git_history.branch_name(default_branch):
        return steps(root, tip, 1)
    fork = merge_base_with(root, default_branch, tip)
    is_checked_out_branch = head == "HEAD" and branch is not None
    if fork == tip and not is_checked_out_branch:  # a commit of the default branch
        return steps(root, tip, 1)
    return _since_fork(root, fork, tip)


def _since_fork(root: Path, fork: str, tip: str) -> list[Transition]:
    if fork == tip:
        return []
    tip_commit = git_history.first_parent_line(root, tip, 1)[0]
    return [Transition(base=fork, result=tip_commit)]


def steps(root: Path, tip: str, count: int, *, as_far_as_fetched: bool = False) -> list[Transition]:
    """Returns the last `count` commits along the first parents, each against its first parent.

    A shallow clone may lack the parent of the oldest. That is an error, unless `as_far_as_fetched` leaves it out.
    """
    commits = git_history.first_parent_line(root, tip, count)
    if not commits:
        return []
    transitions = [Transition(base=_first_parent(commit), result=commit) for commit in commits]
    oldest = transitions[-1]
    if oldest.base and git.commit_of(root, oldest.base) is None:
        if as_far_as_fetched:
            return transitions[:-1]
        raise _missing_base(root, f"This clone lacks {oldest.base[:12]}, the parent of {oldest.result.id[:12]}.")
    return transitions


def resolve(root: Path, revision: str) -> str:
    """Returns the commit that a revision names. A CI checkout has `origin/main` and no `main`, so both are tried."""
    for name in (revision, f"refs/remotes/origin/{revision}"):
        if commit := git.commit_of(root, name):
            return commit
    if git.fetch_advice(root):
        raise _missing_base(root, f"This clone lacks `{revision}`.")
    return git.require_commit(root, revision)  # raises the usual error


def merge_base_with(root: Path, base: str, tip: str) -> str:
    base_commit = resolve(root, base)
    if fork := git.answer(root, "merge-base", base_commit, tip):
        return fork
    if git.fetch_advice(root):
        raise _missing_base(root, f"This clone lacks the merge base of `{base}` and {tip[:12]}.")
    return git.merge_base(root, base_commit, tip)  # raises the usual error


def _missing_base(root: Path, cause: str) -> QualityError:
    return QualityError("missing-base", cause, git.fetch_advice(root) or "Fetch it.")
