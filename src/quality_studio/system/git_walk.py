"""What changes from each commit of a line to the next."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from quality_studio.system import git
from quality_studio.system.git_objects import GitEntry

Changes = dict[str, GitEntry | None]  # None for a path that is gone
_STEPS_AT_ONCE = 250


def steps(root: Path, commits: Sequence[str]) -> Iterator[list[Changes]]:
    """In batches: every file of the first commit, then the changes of each of the others against the one before it."""
    if not commits:
        return
    listed = (line.partition("\t") for line in git.fields(git.output(root, "ls-tree", "-r", "-z", commits[0])))
    yield [{path: GitEntry(int(about[:6], 8), about.rpartition(" ")[2]) for about, _, path in listed}]
    pairs = [f"{commit} {parent}\n" for parent, commit in pairwise(commits)]
    options = ("--stdin", "--always", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    for start in range(0, len(pairs), _STEPS_AT_ONCE):
        asked = "".join(pairs[start : start + _STEPS_AT_ONCE]).encode()
        yield _changes(git.fields(git.output(root, "diff-tree", *options, stdin=asked)))


def _changes(fields: list[str]) -> list[Changes]:
    found: list[Changes] = []
    rest = iter(fields)
    for field in rest:
        if field.startswith(":"):
            _, mode, _, blob, change = field.split(" ")
            found[-1][next(rest)] = None if change == "D" else GitEntry(int(mode, 8), blob)
        else:
            found.append({})
    return found
