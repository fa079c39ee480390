"""The sidecars of a commit, found by their names so that few need to be read."""

import re
from collections.abc import Iterable, Iterator, Mapping

from quality_studio.formats import layout
from quality_studio.formats.hashes import hex_of
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable
from quality_studio.formats.review import MAX_BYTES, Review, read_review
from quality_studio.formats.words import KINDS
from quality_studio.state.summaries import BrokenSidecar, ReviewIndex, ReviewSummary, summary_of
from quality_studio.system.git_objects import GitEntry, GitObjects, GitTree
from quality_studio.system.text import decode, is_unicode
from quality_studio.units.hierarchy import Hierarchy

HEX_KEY = re.compile(r"[0-9a-f]{64}")


def read_sidecars(objects: GitObjects, entries: Mapping[str, GitEntry]) -> Iterator[tuple[str, Review | BrokenSidecar]]:
    for file, data in zip(entries, objects.read(list(entries.values()), MAX_BYTES), strict=True):
        if isinstance(data, Unreadable):
            yield file, BrokenSidecar.of(file, data)
            continue
        try:
            yield file, read_review(decode(data))
        except Unreadable as error:
            yield file, BrokenSidecar.of(file, error)


def read_reviews(objects: GitObjects, entries: Mapping[str, GitEntry]) -> dict[str, Review]:
    """Returns the reviews in those of the sidecars that can be read."""
    return {file: review for file, review in read_sidecars(objects, entries) if isinstance(review, Review)}


class CommitSidecars:
    def __init__(self, index: ReviewIndex, reviews: Mapping[str, Review]) -> None:
        self.index = index
        self._reviews = reviews

    def unmasked_reviews(self, file: str) -> list[Review]:
        if file in self._reviews:
            return [self._reviews[file]]
        return []


def sidecars_for(
    tree: GitTree, hierarchy: Hierarchy, paths: list[str], touched: Mapping[str, Review]
) -> CommitSidecars:
    """Returns the sidecars of these files, of their functions and of the aggregates above them.

    `touched` are sidecars that the caller has read already. They count wherever they lie, as in a folder that moved.
    """
    aggregates: set[Unit] = set()
    for path in paths:
        aggregates.update(hierarchy.above(path))
    files = _possible_sidecars(tree, _units_to_look_for(tree, hierarchy, paths, aggregates))
    contents: dict[str, Review | BrokenSidecar] = {file: touched[file] for file in sorted(files & touched.keys())}
    contents.update(read_sidecars(tree.objects, tree.entries(sorted(files - touched.keys()))))

    wanted_paths = set(paths)
    sidecars: list[ReviewSummary | BrokenSidecar] = []
    reviews = {}
    for file, content in contents.items():
        if isinstance(content, BrokenSidecar):
            sidecars.append(content)
            continue
        unit = content.subject
        if unit in aggregates or (not unit.is_aggregate and unit.path in wanted_paths):
            sidecars.append(summary_of(file, content))
            reviews[file] = content
    index = ReviewIndex(sidecars)
    strays = {file: review for file, review in touched.items() if not index.find(review.subject, review.kind)}
    for file, review in strays.items():
        index.summaries[review.subject, review.kind] = summary_of(file, review)
    return CommitSidecars(index, reviews | strays)


def _units_to_look_for(tree: GitTree, hierarchy: Hierarchy, paths: list[str], aggregates: set[Unit]) -> list[Unit]:
    paths = [path for path in paths if is_unicode(path)]
    units = [Unit("file", path) for path in paths]
    units += [unit for unit in aggregates if is_unicode(unit.path)]
    # A file is parsed only if its folder has reviews of functions.
    worth_parsing = {path for path in paths if _sidecar_folders(tree, Unit("function", path))}
    return units + hierarchy.units("function", worth_parsing.__contains__)


def _possible_sidecars(tree: GitTree, units: Iterable[Unit]) -> set[str]:
    files: set[str] = set()
    searched = set()
    for unit in units:
        for folder in _sidecar_folders(tree, unit):
            names = [layout.sidecar_name(unit, kind) for kind in KINDS]
            if folder not in searched:
                searched.add(folder)
                names += _unexplained_names(tree, folder, unit)
            files.update(f"{folder}/{name}" for name in names)
    return files


def _sidecar_folders(tree: GitTree, unit: Unit) -> list[str]:
    """Returns those that exist of our folder and of the one that other tools use in a web root."""
    folders = []
    for home in {unit.folder, layout.home_of(unit.folder)}:
        folder = layout.join(home, layout.SIDECAR_FOLDERS[unit.level])
        if tree.names_in(folder):
            folders.append(folder)
    return folders


def _unexplained_names(tree: GitTree, folder: str, unit: Unit) -> list[str]:
    """Returns the sidecars in a folder that are not known by their name to speak for another unit than this one."""
    names = [name for name in tree.names_in(folder) if layout.is_sidecar_name(name)]
    if unit.is_aggregate:
        return names
    if unit.symbol:
        return [name for name in names if not HEX_KEY.search(name)]
    keys = set()
    for name in tree.names_in(unit.folder):
        sibling = layout.join(unit.folder, name)
        if is_unicode(sibling):
            keys.add(hex_of(sibling))
    return [name for name in names if name.removeprefix("file.")[:64] not in keys]
