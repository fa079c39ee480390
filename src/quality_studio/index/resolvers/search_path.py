"""Finds a file by the end of its path, for languages that look an import up on a search path: C, C++ and Ruby."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from quality_studio.index.paths import ancestors, nearest


class SearchPath:
    """The real search path is set by a build, so any folder is taken to be on it."""

    def __init__(self, sorted_paths: Iterable[str]) -> None:
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for path in sorted_paths:
            for folder in ancestors(path):
                self._by_ending[path.removeprefix(folder).lstrip("/")].append(path)

    def find(self, importer: str, ending: str) -> Sequence[str]:
        """Returns the files with that ending that are nearest to the importer."""
        return nearest(importer, self._by_ending.get(ending, ()))
