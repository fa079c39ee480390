"""The layout of a namespace, module or project and the imports in it, as lines of its digest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping

from quality_studio.formats.layout import folder_of
from quality_studio.index.cycles import cycles
from quality_studio.index.imports import ImportGraph, cycles_are_normal
from quality_studio.system.text import one_line

_LISTED_BY_FILE = 60  # members; more are summed up by folder
_MOST_FOLDERS = 80
_DEEPEST_GROUPING = 12
_LONGEST_LINE = 400


def grouping(members: Mapping[str, int]) -> Callable[[str], str]:
    """Returns a function that names a file as itself, or by its folder if there are too many files to list."""
    folders = {folder_of(path) for path in members}

    def own_name(path: str) -> str:
        return path if path in members else _folder_name(path)

    if len(members) <= _LISTED_BY_FILE or len(folders) == 1:
        return own_name
    depth = _grouping_depth(folders)
    return lambda path: _cut_folder(folder_of(path), depth)


def _grouping_depth(folders: set[str]) -> int:
    """Returns the greatest depth that keeps the folders few."""
    counts = {}
    best = 1
    for depth in range(1, _DEEPEST_GROUPING + 1):
        counts[depth] = len({_cut_folder(folder, depth) for folder in folders})
        if counts[depth] <= _MOST_FOLDERS:
            best = depth
    if counts[best] < 4:  # a handful of folders shows no structure
        return best + 1
    return best


def _cut_folder(folder: str, depth: int) -> str:
    return "/".join(folder.split("/")[:depth]) + "/"


def _folder_name(path: str) -> str:
    return folder_of(path) + "/"


def layout(members: Mapping[str, int], group_of: Callable[[str], str]) -> Iterator[str]:
    files: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for path, size in members.items():
        group = group_of(path)
        files[group] += 1
        sizes[group] += size
    for group in sorted(files):
        kilobytes = f"{sizes[group] / 1000:.1f} kB"
        if group.endswith("/"):
            yield f"{one_line(group)} {files[group]} files, {kilobytes}"
        else:
            yield f"{one_line(group)} {kilobytes}"


def import_cycles(members: Mapping[str, int], graph: ImportGraph) -> Iterator[str]:
    """Yields the cycles between folders, then between files where the language does not make that normal."""
    file_graph = {}
    for path in members:
        if not cycles_are_normal(path):
            file_graph[path] = graph.imports.get(path, set()) & members.keys()
    for cycle in (*cycles(_folder_graph(members, graph)), *cycles(file_graph)):
        yield one_line(f"{len(cycle)} import each other: {', '.join(cycle)}", _LONGEST_LINE)


def _folder_graph(members: Mapping[str, int], graph: ImportGraph) -> dict[str, set[str]]:
    """Returns the imports from the members' folders, and those that lead from an imported file back to a member."""
    folders: dict[str, set[str]] = defaultdict(set)
    for path in members:
        folder = _folder_name(path)
        for target in graph.imports.get(path, ()):
            target_folder = _folder_name(target)
            if target_folder == folder:
                continue
            folders[folder].add(target_folder)
            for imported_back in graph.imports.get(target, ()):
                if imported_back in members and _folder_name(imported_back) != target_folder:
                    folders[target_folder].add(_folder_name(imported_back))
    return folders


def imports(central_first: list[str], graph: ImportGraph, group_of: Callable[[str], str]) -> Iterator[str]:
    members = set(central_first)
    targets_by_group: dict[str, Counter[str]] = defaultdict(Counter)
    outside_users: Counter[str] = Counter()
    for path in central_first:
        targets = targets_by_group[group_of(path)]
        for target in sorted(graph.imports.get(path, ())):
            targets[group_of(target)] += 1
        for user in sorted(graph.importers.get(path, set()) - members):
            outside_users[_folder_name(user)] += 1
    if outside_users:
        yield one_line(f"used from outside by {_with_counts(outside_users)}", _LONGEST_LINE)
    for group, targets in targets_by_group.items():
        del targets[group]
        if targets:
            yield one_line(f"{group} -> {_with_counts(targets)}", _LONGEST_LINE)


def _with_counts(counts: Counter[str]) -> str:
    names = []
    for name, count in counts.most_common():
        if count > 1:
            name += f" ({count})"
        names.append(name)
    return ", ".join(names)
