"""What a listed file is: source with a hash, source that cannot be reviewed, or out of scope."""

import re
import stat
from collections.abc import Mapping

import msgspec

from quality_studio.formats.hashes import content_hash
from quality_studio.source.scope import Candidate, Category, Exclusion, Scope, by_content, by_type
from quality_studio.system.text import decode, is_unicode

MAX_BYTES = 2_000_000
_LFS_POINTER = re.compile(
    r"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\s+(?:ext-.*\s+)*oid sha256:[0-9a-f]+\s+size \d+\s*"
)


class FileInfo(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One listed file. It is out of scope if it has a category; otherwise it is unsupported if it has no hash."""

    content_hash: str | None = None
    characters: int = 0
    category: Category | None = None
    reason: str | None = None


def classify_by_name(scope: Scope, path: str, mode: int, attributes: Mapping[str, str]) -> FileInfo | Candidate:
    """Returns what a file is, if its type and name decide that. A candidate goes on to `classify_by_content`."""
    if stat.S_ISDIR(mode):
        return FileInfo(category="submodule", reason="a repository of its own")
    if not stat.S_ISREG(mode):
        return FileInfo(category="link", reason="links are never followed")
    by_name = scope.by_name(path, attributes)
    if isinstance(by_name, Exclusion):
        return FileInfo(category=by_name.category, reason=by_name.reason)
    return by_name


def classify_by_content(path: str, data: bytes, candidate: Candidate) -> FileInfo:
    text = decode(data)
    if "\0" in text:
        return unreadable_file(path, "is binary, or UTF-16 with no BOM", candidate)
    if _LFS_POINTER.fullmatch(text):
        return unreadable_file(path, "is a Git LFS pointer, not the file's text", candidate)
    if exclusion := by_content(path, text, candidate):
        return FileInfo(category=exclusion.category, reason=exclusion.reason)
    if "\\" in path or not is_unicode(path):
        return FileInfo(reason="its path has a backslash or is not UTF-8, so no sidecar can name it")
    return FileInfo(content_hash(text), len(text))


def unreadable_file(path: str, problem: str, candidate: Candidate) -> FileInfo:
    """Describes a file that cannot be read as text. Only one that is known to be source counts against coverage."""
    if candidate == "sniff":
        exclusion = by_type(path)
        if exclusion.category == "unknown":
            return FileInfo(category="unknown", reason=f"it {problem}")
        return FileInfo(category=exclusion.category, reason=exclusion.reason)
    return FileInfo(reason=f"it {problem}")
