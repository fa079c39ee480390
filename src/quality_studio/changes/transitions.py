"""Which commits a change review compares."""

from pathlib import Path
from typing import NamedTuple

from quality_studio.errors import QualityError
from quality_studio.system import git, git_history
from quality_studio.system.git_history import Commit


class Transition(NamedTuple):
    base: str | None  # a root commit has none
    result: Commit

    @property
    def is_one_step(self) -> bool:
        return self.base == next(iter(self.result.parents), None)

    @property
    def key(self) -> str:
        return self.result.id if self.is_one_step else f"{self.base}-{self.result.id}"

    @property
    def merged(self) -> str | None:
        """The head of the branch that came in, if this is a merge."""
        return self.result.parents[1] if self.is_one_step and len(self.result.parents) > 1 else None


def choose(root: Path, base: str | None = None, head: str | None = None, last: int | None = None) -> list[Transition]:
    """Newest first. There is none where the head has no commit that the base lacks."""
    if last is not None and base is not None:
        raise QualityError("bad-range", "--last and --base exclude each other.", "Give one of them.")
    if head is None and git.commit_of(root, "HEAD") is None:
        raise QualityError("no-commits", "This branch has no commit yet.", "A change is read from commits: commit.")
    tip = _commit(root, "HEAD" if head is None else head)
    if last is not None:
        return steps(root, tip, last)
    if base is not None:
        fork = _merge_base(root, base, tip)
    else:
        default = git_history.default_branch(root)
        branch = git_history.current_branch(root) if head in (None, "HEAD") else head
        if branch == git_history.branch_name(default):
            return steps(root, tip, 1)
        fork = _merge_base(root, default, tip)
        if fork == tip and (head not in (None, "HEAD") or branch is None):  # a commit of the default branch
            return steps(root, tip, 1)
    return [] if fork == tip else [Transition(fork, git_history.first_parent_line(root, tip, 1)[0])]


def steps(root: Path, tip: str, count: int, *, as_far_as_fetched: bool = False) -> list[Transition]:
    """Each commit along the first parents, against its first parent."""
    commits = git_history.first_parent_line(root, tip, count)
    found = [Transition(next(iter(commit.parents), None), commit) for commit in commits]
    if found and (oldest := found[-1]).base and git.commit_of(root, oldest.base) is None:
        if as_far_as_fetched:
            return found[:-1]
        raise _missing_base(root, f"This clone lacks {oldest.base[:12]}, the parent of {oldest.result.id[:12]}.")
    return found


def _commit(root: Path, revision: str) -> str:
    """A CI checkout has `origin/main` and no `main`."""
    commit = git.commit_of(root, revision) or git.commit_of(root, f"refs/remotes/origin/{revision}")
    if commit is None and git.fetch_advice(root):
        raise _missing_base(root, f"This clone lacks `{revision}`.")
    return commit or git.require_commit(root, revision)


def _merge_base(root: Path, base: str, tip: str) -> str:
    commit = _commit(root, base)
    fork = git.answer(root, "merge-base", commit, tip)
    if fork is None and git.fetch_advice(root):
        raise _missing_base(root, f"This clone lacks the merge base of `{base}` and {tip[:12]}.")
    return fork or git.merge_base(root, commit, tip)


def _missing_base(root: Path, cause: str) -> QualityError:
    return QualityError("missing-base", cause, git.fetch_advice(root) or "Fetch it.")
