"""Which files hold a line or a word, going by its short hash."""

from collections import defaultdict

_SEARCHES_WITHOUT_BUCKETS = 200  # that many cost about as much as sorting the files into buckets
_BUCKET_DIGITS = 4  # most lines occur once, so a list for each whole hash would take far more memory


class WordIndex:
    """After an edit there are a few searches, and after a refactoring thousands. Only then do buckets pay."""

    def __init__(self) -> None:
        self.hashes: dict[str, str] = {}  # by path, with spaces between them
        self._searches = 0
        self._buckets: defaultdict[str, list[str]] = defaultdict(list)  # paths, by the start of a hash
        self._not_in_buckets: list[str] = []

    def add(self, hashes: dict[str, str]) -> None:
        self.hashes |= hashes
        self._not_in_buckets += hashes

    def files_with(self, short_hash: str | None) -> set[str]:
        if short_hash is None:
            return set()
        self._searches += 1
        if self._searches > _SEARCHES_WITHOUT_BUCKETS:
            self._fill_buckets()
        candidates = self._buckets[short_hash[:_BUCKET_DIGITS]] + self._not_in_buckets
        return {path for path in candidates if short_hash in self.hashes[path]}

    def _fill_buckets(self) -> None:
        for path in self._not_in_buckets:
            for short_hash in self.hashes[path].split():
                self._buckets[short_hash[:_BUCKET_DIGITS]].append(path)
        self._not_in_buckets = []
