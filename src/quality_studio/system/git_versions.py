"""The versions that files have had lately: in the last commits, and on either side of a merge, rebase or pick."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from quality_studio.errors import QualityError
from quality_studio.system import git

_MOST_COMMITS = 100
_MOST_PATHS_NAMED = 100  # a command line has a limit
_TIPS = ("HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "ORIG_HEAD")


@dataclass
class FileVersions:
    blobs: list[str] = field(default_factory=list)  # the latest first
    replaced: set[str] = field(default_factory=set)  # those that a commit has changed into another


def recent_versions(root: Path, paths: Collection[str] = ()) -> dict[str, FileVersions]:
    """Returns the versions of the files that the last commits changed: at least of these `paths`, or else of all."""
    commits = git.answer(root, "rev-list", "--ignore-missing", f"--max-count={_MOST_COMMITS}", *_TIPS, "--")
    if not commits:
        return {}
    options = ("--stdin", "--no-commit-id", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "-c")
    try:
        listing = git.output(root, "diff-tree", *options, "--", *_named(paths), stdin=commits.encode() + b"\n")
    except QualityError:  # a partial clone may lack the trees
        return {}
    fields = git.fields(listing)
    by_path: dict[str, FileVersions] = {}
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        parents = header.count(":")
        *old_blobs, new_blob = header.split()[parents + 1 : -1]
        versions = by_path.setdefault(path, FileVersions())
        versions.blobs += [blob for blob in (new_blob, *old_blobs) if blob.strip("0") and blob not in versions.blobs]
        versions.replaced.update(old_blobs)
    return by_path


def conflicted_versions(root: Path, paths: Collection[str]) -> dict[str, list[str]]:
    """Returns our and their blob of the files that are in conflict, or were until the last merge was resolved."""
    by_path: dict[str, list[str]] = {}
    for entry in git.fields(git.output(root, "ls-files", "-z", "--unmerged", "--resolve-undo", "--", *_named(paths))):
        details, _, path = entry.partition("\t")
        _, blob, stage = details.split()
        if stage in ("2", "3"):
            by_path.setdefault(path, []).append(blob)
    return by_path


def _named(paths: Collection[str]) -> Collection[str]:
    return paths if len(paths) <= _MOST_PATHS_NAMED else ()
