"""Spares reading every file of a large working tree, by asking `git grep` which ones cannot hold a word."""

from collections.abc import Iterable, Sequence

from quality_studio.index.words import words_in
from quality_studio.source.tree import Tree
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system import git

_QUICKER_TO_READ = 3000  # files
_MOST_SEARCHES = 4  # one who asks more often is better served by reading all files once
_LONGEST_PATTERN = 20_000  # Windows limits a command line to 32,767 characters


class Shortlist:
    """Hands out each of some files once, as soon as it may hold a word that is asked for."""

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        self._tree = tree
        self._paths = paths
        self._searched: set[bytes] = set()
        self._searches = 0

    def take(self, words: Iterable[bytes]) -> list[str]:
        if not self._paths:
            return []
        new_words: set[bytes] = set()
        for word in words:
            new_words.update(words_in(word.decode()))  # without its mark
        new_words -= self._searched
        if not new_words:
            return []
        self._searched |= new_words
        self._searches += 1
        without: set[str] = set()
        pattern = rf"\b(?:{b'|'.join(sorted(new_words)).decode()})\b"
        if self._searches <= _MOST_SEARCHES and len(pattern) < _LONGEST_PATTERN:
            without = files_without(self._tree, self._paths, ["-P", "-e", pattern])
        taken = [path for path in self._paths if path not in without]
        self._paths = [path for path in self._paths if path in without]
        return taken


def files_without(tree: Tree, paths: Sequence[str], pattern: list[str]) -> set[str]:
    """Returns files that are sure not to match an ASCII pattern, given as arguments of `git grep`.

    git passes over untracked files and takes UTF-16 for binary, so it names neither. It may also lack `-P`.
    """
    if len(paths) < _QUICKER_TO_READ or not isinstance(tree, WorkingTree):
        return set()
    options = ("-z", "-I", "--files-without-match", "--no-color", "--no-textconv", "--no-recurse-submodules")
    listed = git.answer(tree.repository.root, "grep", *options, *pattern) or ""
    return set(listed.split("\0")) - tree.repository.unsettled
