"""Earlier texts of a file, unmasked, and whether today's differs from one in layout alone."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from weakref import WeakKeyDictionary

from quality_studio.formats.finding import Dependency, VerifiedCode
from quality_studio.formats.hashes import content_hash
from quality_studio.formats.review import Review
from quality_studio.index.languages import language_of
from quality_studio.source.secrets import mask
from quality_studio.source.tree import Tree
from quality_studio.state.reviewed_texts import ReviewedTexts
from quality_studio.system import git
from quality_studio.system.git_versions import FileVersions, recent_versions
from quality_studio.system.repository import Repository
from quality_studio.units.functions import functions_in

_MOST_VERSIONS = 8  # of one file
_FILES_REMEMBERED = 64  # many findings rest on one file
_FEW_FILES = 20
_masked = lru_cache(_FILES_REMEMBERED)(mask)

# What is learned holds for as long as its tree or repository is in use.
_blob_readers: WeakKeyDictionary[Repository, Callable[[str], list[bytes]]] = WeakKeyDictionary()
_verdicts: WeakKeyDictionary[Tree, dict[tuple[str, str], bool]] = WeakKeyDictionary()


def recent_texts(tree: Tree, path: str) -> Iterator[str]:
    """Yields the texts that git has had for a file lately, the latest first."""
    repository = tree.repository
    if repository not in _blob_readers:
        _blob_readers[repository] = lru_cache(_FILES_REMEMBERED)(_RecentBlobs(repository.root).of)
    for blob in _blob_readers[repository](path):
        if text := tree.unmasked_text_of_blob(path, blob):
            yield text


class _RecentBlobs:
    """After an edit a few files are asked for, and after a formatter run thousands. Only then is all history read."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._asked = 0

    def of(self, path: str) -> list[bytes]:
        ids = self._history_with(path).get(path, FileVersions()).blobs[:_MOST_VERSIONS]
        blobs = git.read_blobs(self._root, [f":0:{path}", f"HEAD:{path}", *ids])
        return [blob for blob in dict.fromkeys(blobs) if blob]

    def _history_with(self, path: str) -> dict[str, FileVersions]:
        self._asked += 1
        if self._asked <= _FEW_FILES:
            return recent_versions(self._root, [path])
        return self._whole_history

    @cached_property
    def _whole_history(self) -> dict[str, FileVersions]:
        return recent_versions(self._root)


def earlier_layout_with(
    tree: Tree, path: str, code: Dependency | VerifiedCode, old_path: str | None = None
) -> str | None:
    """Returns an earlier text of a file that has all this code, and differs from today's in layout alone."""
    today = tree.unmasked_text(path) if language_of(path) else None
    if today is None:
        return None
    cached = ReviewedTexts(tree).cached_unmasked(code.text_hash)
    for text in chain([cached], recent_texts(tree, old_path or path)):
        if text and text != today and has_same_code(tree, path, text) and not missing_from(text, code.passages):
            return text
    return None


def latest_layout_of(tree: Tree, file_review: Review) -> str | None:
    """Returns the latest text in git that differs from a reviewed one in layout alone."""
    from quality_studio.index.formatting.same_code import is_same_code  # `quality status` rarely needs it

    path = file_review.unit.path
    reviewed = ReviewedTexts(tree).find_unmasked([file_review]).get(file_review.own_hash)
    if reviewed is None or not language_of(path):
        return None
    for text in recent_texts(tree, path):
        if text != reviewed and is_same_code(path, reviewed, text):
            return text
    return None


def with_reviewed_function(tree: Tree, function_review: Review) -> str | None:
    """Returns today's masked text of a file, with one function as it was reviewed. None if that is not at hand."""
    path = function_review.unit.path
    today = tree.content(path)
    reviewed = _reviewed_function(tree, function_review)
    if today is None or reviewed is None:
        return None
    function = functions_in(path, today.unmasked_text).get(function_review.unit.symbol_id or "")
    if function is None:
        return None
    [text] = tree.mask_versions([(path, today.text[: function.start] + reviewed + today.text[function.end :])])
    return text


def _reviewed_function(tree: Tree, review: Review) -> str | None:
    """Returns its masked text, from the cache or from one of the file's latest versions in git."""
    if cached := ReviewedTexts(tree).cached(review.own_hash):
        return cached
    path = review.unit.path
    for text in recent_texts(tree, path):
        for function in functions_in(path, text).values():
            if function.content_hash == review.own_hash:
                [masked] = tree.mask_versions([(path, text)])
                return masked[function.start : function.end]
    return None


def has_same_code(tree: Tree, path: str, earlier: str) -> bool:
    """Whether the file differs from an unmasked text in layout alone."""
    from quality_studio.index.formatting.same_code import is_same_code  # `quality status` rarely needs it

    verdicts = _verdicts.setdefault(tree, {})
    key = (path, content_hash(earlier))
    if key not in verdicts:
        verdicts[key] = is_same_code(path, earlier, tree.unmasked_text(path) or "")
    return verdicts[key]


def missing_from(unmasked_text: str | None, passages: list[str]) -> list[str]:
    from quality_studio.findings.refutations import missing_passages  # `quality status` rarely needs it

    return missing_passages(passages, _masked(unmasked_text or ""))
