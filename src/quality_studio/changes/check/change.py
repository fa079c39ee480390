"""What the branch and the working tree change against the merge base."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from quality_studio.changes.transitions import merge_base_with, resolve
from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.source.file_info import MAX_BYTES
from quality_studio.source.paths import is_own
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system import git, git_history
from quality_studio.system.git_history import Difference
from quality_studio.system.git_objects import GitEntry
from quality_studio.system.repository import Repository
from quality_studio.system.scratch_commits import ScratchCommits, scratch_commits


@dataclass(frozen=True, kw_only=True)
class Change:
    base: str  # the merge base
    base_tip: str  # the latest commit of the branch that the change is meant for
    head: str
    branch: str  # empty if HEAD is detached
    committed: dict[str, GitEntry | None]  # by path, as HEAD has it
    uncommitted: list[str]

    @cached_property
    def paths(self) -> set[str]:
        """The files that may differ from the base, those in `.quality` folders too."""
        return {*self.committed, *self.uncommitted}

    def entries(
        self, scratch: ScratchCommits, tree: WorkingTree, wanted: Callable[[str], bool]
    ) -> dict[str, GitEntry | None]:
        """Returns the wanted files as they are now. A large one that is no source is left as HEAD has it."""
        uncommitted = dict.fromkeys(path for path in self.uncommitted if wanted(path))
        for path, status in tree.repository.statuses(list(uncommitted)):
            info = tree.listed.get(path)
            if info and info.category and status.st_size > MAX_BYTES:
                del uncommitted[path]
        entries = {path: entry for path, entry in self.committed.items() if wanted(path)}
        entries |= {path: None for path in uncommitted if path not in tree.listed}  # it is gone, or ignored now
        return entries | scratch.working_files([path for path in uncommitted if path in tree.listed or is_own(path)])

    def differences(self, tree: WorkingTree) -> list[Difference]:
        """Returns the files outside `.quality` folders that differ, with renames paired as `quality diff` does."""
        with scratch_commits(tree.repository) as scratch:
            entries = self.entries(scratch, tree, lambda path: not is_own(path))
            if not entries:
                return []
            return git_history.differences(tree.repository.root, self.base, scratch.commit(self.base, entries))


def find_change(repository: Repository, base: str | None) -> tuple[Change, WorkingTree]:
    """Scans the working tree too, while git looks at it. `base` is the default branch if it is None."""
    root = repository.root
    head = git.commit_of(root, "HEAD")
    if head is None:
        cause = "This branch has no commit yet, so there is nothing to compare with."
        raise QualityError("no-commits", cause, "Commit first, or review all files with `quality review`.")
    base = base or git_history.default_branch(root, advice="Name the base with --base.")
    base_tip = resolve(root, base)
    merge_base = _merge_base(root, base, base_tip, head)
    with ThreadPoolExecutor(1) as thread:
        edited = thread.submit(_edited_files, root)
        tree = WorkingTree(repository)
    tracked = set(git.fields(git.output(root, "ls-files", "-z", "--cached")))
    untracked = [path for path in tree.listed if path not in tracked]
    committed = {}
    for difference in git_history.differences(root, merge_base, head, renames=False):
        committed[difference.path] = difference.new.entry if difference.new else None
    change = Change(
        base=merge_base,
        base_tip=base_tip,
        head=head,
        branch=git_history.current_branch(root) or "",
        committed=committed,
        uncommitted=[*edited.result(), *untracked],
    )
    return change, tree


def _edited_files(root: Path) -> list[str]:
    """Returns the uncommitted files, but for sidecars and for the new ones that the scan finds anyway."""
    options = ("--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=dirty")
    without_sidecars = git_history.SIDECARS.replace("(glob)", "(exclude,glob)")
    edited = git.fields(git.output(root, "--no-literal-pathspecs", "status", *options, "--", without_sidecars))
    new_rules = git.fields(git.output(root, "ls-files", "-z", "--others", "--exclude-standard", "--", layout.FOLDER))
    return [entry[3:] for entry in edited] + new_rules  # after two status letters and a space


def _merge_base(root: Path, base: str, base_tip: str, head: str) -> str:
    """What an unfinished merge brings in from the base is no part of the change."""
    merged = git.commit_of(root, "MERGE_HEAD")
    if merged and (fork := git.answer(root, "merge-base", base_tip, head, merged)):
        return fork
    return merge_base_with(root, base, head)
