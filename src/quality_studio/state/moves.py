"""Finds the files that a definition may have moved to, without parsing the others."""

from collections import Counter
from collections.abc import Iterator

from quality_studio.findings.following import Destination
from quality_studio.findings.holders import line_hash, unwrapped
from quality_studio.findings.likeness import titles_agree
from quality_studio.findings.placement import ReadSource
from quality_studio.formats.finding import Finding, Holder
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind
from quality_studio.state.tree_state import TreeState

_MOST_CANDIDATES = 8
_QUICKER_THAN_THE_CACHE = 100  # files
_NOT_REVIEWED = "~"  # sorts after every time


class MoveFinder:
    def __init__(self, state: TreeState, read_source: ReadSource) -> None:
        self._state = state
        self._read_source = read_source
        self._review_times: dict[Kind, dict[str, str]] = {}
        self._indexed_since: dict[Kind, str] = {}
        self._indexed: set[str] = set()
        self._files_by_line: dict[str, list[str]] = {}

    def destinations(self, review: Review, finding: Finding, holder: Holder) -> Iterator[Destination]:
        """Yields the files that have lines of the holder, likeliest first.

        Code cannot have moved to a file that had today's text before the review was made.
        """
        sketch = holder.sketch.split()
        if not sketch:
            return
        since = "" if review.subject.is_aggregate else review.reviewed_at
        times = self._index(review.kind, since)
        shared: Counter[str] = Counter()
        for short_hash in sketch:
            shared.update(self._files_by_line.get(short_hash, ()))
        with_first_line = set(self._files_by_line.get(sketch[0], ()))
        candidates = []
        for path, count in sorted(shared.items(), key=lambda entry: (-entry[1], entry[0])):
            has_enough = path in with_first_line or 2 * count >= len(sketch) - 1
            if has_enough and times[path] >= since and path != finding.locations[0].path:
                candidates.append(path)
        self._state.tree.prefetch(candidates[:_MOST_CANDIDATES])
        for path in candidates[:_MOST_CANDIDATES]:
            if source := self._read_source(path):
                yield Destination(source, self._occupied(review, finding, holder, path))

    def _index(self, kind: Kind, since: str) -> dict[str, str]:
        """Indexes the files whose text is not known to be older than `since`. Returns when each file was reviewed."""
        if kind not in self._review_times:
            self._review_times[kind] = self._times_of_fresh_reviews(kind)
        times = self._review_times[kind]
        if since < self._indexed_since.get(kind, _NOT_REVIEWED):
            self._indexed_since[kind] = since
            paths = [path for path, time in times.items() if time >= since and path not in self._indexed]
            self._indexed.update(paths)
            by_path = self._state.tree.derive("lines", str, paths, self._line_hashes, few=_QUICKER_THAN_THE_CACHE)
            for path, hashes in by_path.items():
                for short_hash in hashes.split():
                    self._files_by_line.setdefault(short_hash, []).append(path)
        return times

    def _times_of_fresh_reviews(self, kind: Kind) -> dict[str, str]:
        times = {}
        for path, info in self._state.hierarchy.files.items():
            if info.content_hash:
                summary = self._state.reviews.summaries.get((Unit("file", path), kind))
                is_fresh = summary is not None and summary.own_hash == info.content_hash
                times[path] = summary.reviewed_at if summary and is_fresh else _NOT_REVIEWED
        return times

    def _line_hashes(self, path: str) -> str:
        hashes = set()
        lines = (self._state.tree.unmasked_text(path) or "").split("\n")
        for line in unwrapped(enumerate(lines, 1)).values():
            if short_hash := line_hash(line):
                hashes.add(short_hash)
        return " ".join(hashes)

    def _occupied(self, review: Review, finding: Finding, holder: Holder, path: str) -> set[str]:
        """Returns the definitions of a file that have the same finding under another id, at the same level."""
        units = [review.subject]
        if review.unit.level == "file":
            units = [Unit("file", path)]
        elif review.unit.level == "function":
            units = [Unit("function", path, symbol) for symbol in self._state.hierarchy.functions(path)]
        occupied = set()
        for unit in units:
            other = self._state.review(unit, review.kind)
            if other is None:
                continue
            for theirs in other.findings:
                if theirs.fingerprint != finding.fingerprint and _is_a_copy(theirs, finding, path):
                    occupied.add((other.mark(theirs).holder or holder).name)
        return occupied


def _is_a_copy(theirs: Finding, ours: Finding, path: str) -> bool:
    is_there = any(location.path == path for location in theirs.locations)
    return is_there and titles_agree(theirs.title, ours.title)
