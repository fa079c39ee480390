"""The bounded view of a namespace, module or project: layout, manifests, imports, signatures, then central source."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from quality_studio.formats.layout import folder_of
from quality_studio.index.cycles import cycles
from quality_studio.index.imports import ImportGraph, cycles_are_normal
from quality_studio.review.sizes import BYTES_PER_TOKEN
from quality_studio.system.text import clip, one_line
from quality_studio.units.source_file import SourceFile

_LISTED_BY_FILE = 60  # members; more are summed up by folder
_MOST_FOLDERS = 80
_DEEPEST_GROUPING = 12
_MOST_FILES_READ = 200
_MOST_SIGNATURES = 12  # of one file
_LONGEST_LINE = 400
_GROWTH_BY_NUMBERING = 1.2


@dataclass(frozen=True)
class Digest:
    text: str
    sources: dict[str, SourceFile]  # every file of which something is shown
    share_seen: float


class _DigestWriter:
    """Fills sections in turn. What one leaves of its share of the room goes to the next."""

    def __init__(self, room: int, read_source: Callable[[str], SourceFile | None]) -> None:
        self.read_source = read_source
        self.lines: list[str] = []
        self.sources: dict[str, SourceFile] = {}
        self._room = room
        self._used = 0

    def room_left(self, share: float = 1) -> int:
        """Returns the bytes that may be added until this share of the whole room is used."""
        return int(self._room * share) - self._used

    def add(self, text: str) -> None:
        self.lines.append(text)
        self._used += len(text.encode()) + 1

    def add_section(self, title: str, entries: Iterable[str], share: float) -> None:
        """Adds entries until `share` of the room is used up, and says so if some are left out."""
        for count, entry in enumerate(entries):
            if count == 0:
                self.add(f"## {title}")
            if len(entry.encode()) + 40 > self.room_left(share):
                self.add("(more is left out)")
                return
            self.add(entry)


def build_digest(
    members: Mapping[str, int],
    manifests: list[str],
    graph: ImportGraph,
    read_source: Callable[[str], SourceFile | None],
    tokens: int,
) -> Digest:
    """Returns a digest of at most `tokens`. `members` gives each file's length in characters."""
    writer = _DigestWriter(int(tokens * BYTES_PER_TOKEN), read_source)
    central_first = sorted(members, key=lambda path: (-_centrality(path, graph), -members[path], path))
    group_of = _grouping(members)
    writer.add_section(f"Layout: {len(members)} files", _layout(members, group_of), share=0.10)
    writer.add_section("Manifests", _manifests(writer, manifests, writer.room_left(0.22)), share=0.22)
    writer.add_section("Import cycles", _import_cycles(members, graph), share=0.26)
    writer.add_section("Imports within the repository", _imports(central_first, graph, group_of), share=0.38)
    whole_size = sum(size * _GROWTH_BY_NUMBERING + len(path) for path, size in members.items())
    if whole_size >= writer.room_left():
        writer.add_section("Public definitions", _signatures(writer, central_first), share=0.62)
    share_seen = _add_source(writer, central_first, members) / sum(members.values())
    writer.add(f"The source above is {share_seen:.0%} of this unit's.")
    rounded_down = int(share_seen * 10_000) / 10_000
    return Digest(text="\n".join(writer.lines), sources=writer.sources, share_seen=min(1.0, rounded_down))


def _centrality(path: str, graph: ImportGraph) -> float:
    centrality = 2 * len(graph.importers.get(path, ())) + len(graph.imports.get(path, ())) + 1
    if any(word in path.lower() for word in ("test", "spec.", "example", "benchmark")):
        return centrality / 10
    return centrality


def _grouping(members: Mapping[str, int]) -> Callable[[str], str]:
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


def _layout(members: Mapping[str, int], group_of: Callable[[str], str]) -> Iterator[str]:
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


def _manifests(writer: _DigestWriter, paths: list[str], room: int) -> Iterator[str]:
    room_for_each = max(600, room // max(1, len(paths)) - 200)
    for path in sorted(paths, key=lambda path: path.count("/")):
        if source := writer.read_source(path):
            writer.sources[path] = source
            text, _ = _top_of_file(source, min(room_for_each, room - 200))
            yield text


def _top_of_file(source: SourceFile, room: int) -> tuple[str, int]:
    """Returns as many whole lines from the top of a file as fit, and how many of its characters they are."""
    used = len(source.path.encode()) + 60
    count = 0
    for number, line in enumerate(source.lines, 1):
        used += len(line.encode()) + len(str(number)) + 2
        if used > room:
            break
        count = number
    end = min(source.starts[count], len(source.text))
    title = f"### {one_line(source.path)}"
    if count < len(source.lines):
        title += f" (the first {count} of {len(source.lines)} lines)"
    return f"{title}\n{source.numbered((0, end))}", end


def _import_cycles(members: Mapping[str, int], graph: ImportGraph) -> Iterator[str]:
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


def _imports(central_first: list[str], graph: ImportGraph, group_of: Callable[[str], str]) -> Iterator[str]:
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


def _signatures(writer: _DigestWriter, central_first: list[str]) -> Iterator[str]:
    for path in central_first[:_MOST_FILES_READ]:
        source = writer.read_source(path)
        if source is None:
            continue
        public = [definition for definition in source.definitions if definition.public]
        if not public:
            continue
        writer.sources[source.path] = source
        shown = public[:_MOST_SIGNATURES]
        lines = [f"### {one_line(source.path)} ({len(shown)} of {len(public)})"]
        for definition in shown:
            lines.append(f"{definition.line}|{clip(definition.signature, 160)}")
        yield "\n".join(lines)


def _add_source(writer: _DigestWriter, central_first: list[str], members: Mapping[str, int]) -> int:
    """Fills the rest of the room with source, and returns how many of the members' characters that shows."""
    writer.add("## Source, the most central first")
    characters_shown = 0
    waiting = sum(members.values()) * _GROWTH_BY_NUMBERING
    for path in central_first[:_MOST_FILES_READ]:
        room = writer.room_left() - 100
        waiting -= members[path] * _GROWTH_BY_NUMBERING
        if room < 300:
            break
        source = writer.read_source(path)
        if source is None:
            continue
        # No file takes more than half of what is left while others wait.
        text, characters = _top_of_file(source, max(room // 2, room - int(waiting), min(room, 1500)))
        if characters:
            writer.sources[path] = source
            writer.add(text)
            characters_shown += characters
    return characters_shown
