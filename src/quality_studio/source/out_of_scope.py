"""Sums up the files that are out of scope, to stand beside a figure of coverage."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from quality_studio.formats.layout import folder_of, selects
from quality_studio.formats.out_of_scope import OutOfScopePlace, OutOfScopeSummary
from quality_studio.source.file_info import FileInfo
from quality_studio.source.paths import folders_above
from quality_studio.system.text import clip, count, printable

# The categories that can hide whole bodies of code, with the word for each.
_NAMED = {"vendored": "Vendored", "scope": "Excluded by scope.json", "submodule": "Submodules"}
# These are decided first, so they turn up in a folder that is otherwise vendored or excluded as a whole.
_ANYWHERE = ("secret", "link", "submodule")
_MOST_STORED = 50  # of each category
_MOST_SHOWN = 5
_LONGEST_PATH = 100


def summarize_out_of_scope(listed: Mapping[str, FileInfo], paths: Sequence[str] = ()) -> OutOfScopeSummary:
    """Returns the summary of the files at or below `paths`, or of all."""
    by_category: dict[str, list[str]] = {}
    for path, info in listed.items():
        if info.category and selects(paths, path):
            by_category.setdefault(info.category, []).append(path)
    counts = {category: len(files) for category, files in by_category.items()}

    places = []
    more_places = 0
    for category in _NAMED:
        if category not in by_category:
            continue
        others = [path for path, info in listed.items() if info.category not in (category, *_ANYWHERE)]
        files_by_place = _files_by_place(by_category[category], mixed=folders_above([*others, *paths]))
        for place, files in largest_first(files_by_place)[:_MOST_STORED]:
            places.append(OutOfScopePlace(printable(place), category, files))
        more_places += max(0, len(files_by_place) - _MOST_STORED)
    return OutOfScopeSummary(
        files=sum(counts.values()), categories=dict(largest_first(counts)), places=places, more_places=more_places
    )


def largest_first(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))


def _files_by_place(files: list[str], mixed: set[str]) -> Counter[str]:
    """Counts each file under the highest folder that holds no other sort of file, or else under its own path."""
    places: Counter[str] = Counter()
    for path in files:
        place = path
        folder = folder_of(path)
        while folder not in mixed:
            place = folder + "/"
            folder = folder_of(folder)
        places[place] += 1
    return places


def describe_out_of_scope(summary: OutOfScopeSummary) -> Iterator[str]:
    """Yields a sentence on the categories, and one on each category that has places. They are plain text."""
    if not summary.files:
        return
    categories = ", ".join(f"{number:,} {category}" for category, number in summary.categories.items())
    yield f"Out of scope: {categories}."
    for category, heading in _NAMED.items():
        shown = [place for place in summary.places if place.category == category][:_MOST_SHOWN]
        if not shown:
            continue
        sentence = f"{heading}: {', '.join(_place_text(place) for place in shown)}"
        if elsewhere := summary.categories[category] - sum(place.files for place in shown):
            sentence += f", and {elsewhere:,} more elsewhere"
        yield sentence + "."


def _place_text(place: OutOfScopePlace) -> str:
    name = clip(place.path, _LONGEST_PATH)
    if place.path.endswith("/") and place.category != "submodule":
        return f"{name} ({count(place.files, 'file')})"
    return name
