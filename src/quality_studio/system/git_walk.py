"""What changes from each commit of a line to the next."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from quality_studio.system import git
from quality_studio.system.git_objects import GitEntry

Changes = dict[str, GitEntry | None]  # None for a path that is gone
_STEPS_AT_ONCE = 250


def steps(root: Path, commits: Sequence[str]) -> Iterator[list[Changes]]:
    """Yields, in batches, every file of the first commit and then each later commit's changes to the one before it."""
    if not commits:
        return
    yield [_all_files(root, commits[0])]
    pairs = [f"{commit} {parent}\n" for parent, commit in pairwise(commits)]
    options = ("--stdin", "--always", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    for start in range(0, len(pairs), _STEPS_AT_ONCE):
        batch = "".join(pairs[start : start + _STEPS_AT_ONCE]).encode()
        yield _parse_changes(git.fields(git.output(root, "diff-tree", *options, stdin=batch)))


def _all_files(root: Path, commit: str) -> Changes:
    files: Changes = {}
    for line in git.fields(git.output(root, "ls-tree", "-r", "-z", commit)):
        header, _, path = line.partition("\t")
        mode, _, blob = header.split(" ")
        files[path] = GitEntry(int(mode, 8), blob)
    return files


def _parse_changes(fields: list[str]) -> list[Changes]:
    """Parses `diff-tree --stdin`, which prints each commit's id and then a header and a path for each change."""
    per_commit: list[Changes] = []
    remaining = iter(fields)
    for field in remaining:
        if not field.startswith(":"):
            per_commit.append({})
            continue
        _, mode, _, blob, status = field.split(" ")
        path = next(remaining)
        if status == "D":
            per_commit[-1][path] = None
        else:
            per_commit[-1][path] = GitEntry(int(mode, 8), blob)
    return per_commit
