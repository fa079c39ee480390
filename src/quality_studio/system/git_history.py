"""Commits, branches, and the files that differ between two commits."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.record import timestamp
from quality_studio.system import git
from quality_studio.system.git_objects import GitEntry
from quality_studio.system.text import decode

_USUAL_BRANCHES = ("refs/heads/main", "refs/heads/master", "refs/remotes/origin/main", "refs/remotes/origin/master")
_WITH_PATTERNS = "--no-literal-pathspecs"
_LAST_SECOND = 32_503_679_999  # of the year 2999; git takes any number, a date does not
_MOST_RENAMES = 5000  # git compares every added file with every deleted one


class Commit(NamedTuple):
    id: str
    parents: list[str]
    committed_at: int
    subject: str

    @property
    def time(self) -> str:
        return timestamp(datetime.fromtimestamp(min(self.committed_at, _LAST_SECOND), UTC))


class Version(NamedTuple):
    path: str
    entry: GitEntry


class Difference(NamedTuple):
    old: Version | None
    new: Version | None

    @property
    def versions(self) -> list[Version]:
        return [version for version in self if version]

    @property
    def path(self) -> str:
        return self.versions[-1].path

    @property
    def is_own(self) -> bool:
        return f"/{layout.FOLDER}/" in "/" + self.path


def first_parent_line(root: Path, head: str, count: int | None) -> list[Commit]:
    """Newest first. The oldest commit of a shallow clone has its true parents, which the clone may lack."""
    limit = -1 if count is None else min(count, 2**31 - 1)
    options = ("--first-parent", f"--max-count={limit}", "--encoding=UTF-8", "--format=%P%x00%ct%x00%s%x00")
    fields = git.output(root, "rev-list", *options, head, "--").split(b"\0")
    commits = []
    for ids, time, subject in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        _, commit, *parents = ids.decode().split()
        commits.append(Commit(commit, parents or _recorded_parents(root, commit), int(time or 0), decode(subject)))
    return commits


def _recorded_parents(root: Path, commit: str) -> list[str]:
    header = git.output(root, "cat-file", "commit", commit).partition(b"\n\n")[0]
    return [line.split()[1].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]


def current_branch(root: Path) -> str | None:
    name = git.answer(root, "symbolic-ref", "--quiet", "HEAD")
    return name and branch_name(name)


def branch_name(reference: str) -> str:
    return reference.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/")


def default_branch(root: Path) -> str:
    """Its full name. It is never guessed from a clone of one branch, which may be the branch under review."""
    listed = git.output(root, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    targets = dict(line.split(" ") for line in os.fsdecode(listed).split("\n")[:-1])
    candidates = (targets.get("refs/remotes/origin/HEAD"), *_USUAL_BRANCHES)
    if found := next((name for name in candidates if name in targets), None):
        return found
    if len(targets) == 1 and current_branch(root) and not git.answer(root, "remote"):
        return next(iter(targets))
    fetch = git.fetch_advice(root) or f"If it was not fetched, run `git fetch {git.FETCH_BRANCHES}`."
    raise QualityError(
        "no-default-branch",
        "There is no origin/HEAD, main or master to compare with.",
        f"Name the base with --base, or pass --last 1. {fetch}",
    )


def differences(root: Path, base: str | None, result: str, *, renames: bool = True) -> list[Difference]:
    """Git skips the folders that are the same. Files in `.quality` are never paired as renames."""
    commits = (base, result) if base else ("--root", "--no-commit-id", result)
    plain = _diff_tree(root, "--no-renames", *commits, "--")
    others = [item for item in plain if not item.is_own]
    if not renames or all(item.old for item in others) or all(item.new for item in others):
        return plain
    outside = f":(exclude,glob)**/{layout.FOLDER}/**"
    paired = _diff_tree(root, "-M", f"-l{_MOST_RENAMES}", *commits, "--", outside)
    return paired + [item for item in plain if item.is_own]


def _diff_tree(root: Path, *arguments: str) -> list[Difference]:
    options = ("-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none")
    fields = iter(git.fields(git.output(root, _WITH_PATTERNS, "diff-tree", *options, *arguments)))
    found = []
    for header in fields:
        old_mode, new_mode, old_blob, new_blob, status = header[1:].split()
        old_path = next(fields)
        new_path = next(fields) if status[0] == "R" else old_path
        old = None if status == "A" else Version(old_path, GitEntry(int(old_mode, 8), old_blob))
        new = None if status == "D" else Version(new_path, GitEntry(int(new_mode, 8), new_blob))
        found.append(Difference(old, new))
    return found


def last_change(root: Path, commit: str, path: str) -> str | None:
    """The latest commit, up to `commit`, that changed the file."""
    return git.answer(root, "rev-list", "--max-count=1", commit, "--", path) or None


def sidecars_holding(root: Path, commit: str, words: list[str]) -> list[str]:
    """Reads every sidecar of the commit."""
    patterns = [part for word in words for part in ("-e", word)]
    where = f":(glob)**/{layout.SIDECAR_FOLDERS['project']}/**"
    found = git.answer(root, _WITH_PATTERNS, "grep", "-lzF", "--no-color", *patterns, commit, "--", where)
    return [name.partition(":")[2] for name in (found or "").split("\0")[:-1]]
