"""The line of first parents that ends at HEAD, and what changes from each commit to the next."""

import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from quality_studio.formats.record import timestamp
from quality_studio.repo import git
from quality_studio.repo.git_objects import Entry, Objects

Changes = dict[str, Entry | None]  # None for a path that is gone
_LAST_SECOND = 32_503_679_999  # of the year 2999; git takes any number, a date does not
_STEPS_AT_ONCE = 250


class Commit(NamedTuple):
    id: str
    time: str
    subject: str


def first_parents(root: Path, last: int | None) -> list[Commit]:
    """Oldest first. None in a repository with no commit yet."""
    head = git.commit_of(root, "HEAD")
    if head is None:
        return []
    limit = -1 if last is None else min(last, 2**31 - 1)
    options = ("--first-parent", "--reverse", f"--max-count={limit}", "--encoding=UTF-8", "--format=%H %ct %s")
    lines = git.output(root, "rev-list", *options, head, "--").decode(errors="replace").split("\n")[1::2]
    return [Commit(name, _time(seconds), subject) for name, seconds, subject in (line.split(" ", 2) for line in lines)]


def _time(seconds: str) -> str:
    return timestamp(datetime.fromtimestamp(min(int(seconds), _LAST_SECOND) if seconds.isdigit() else 0, UTC))


def is_cut(objects: Objects, oldest: str) -> bool:
    """Whether a commit at which the walk ended names a parent all the same."""
    return b"\nparent " in (next(objects.contents([oldest], sys.maxsize)) or b"").partition(b"\n\n")[0]


def steps(root: Path, commits: Sequence[str]) -> Iterator[list[Changes]]:
    """In batches: every file of the first commit, then the changes of each of the others against the one before it."""
    if not commits:
        return
    listed = (line.partition("\t") for line in git.fields(git.output(root, "ls-tree", "-r", "-z", commits[0])))
    yield [{path: Entry(int(about[:6], 8), about.rpartition(" ")[2]) for about, _, path in listed}]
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
            found[-1][next(rest)] = None if change == "D" else Entry(int(mode, 8), blob)
        else:
            found.append({})
    return found
