"""The bounded view of a namespace, module or project: layout, manifests, imports, signatures, then central source."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from quality_studio.formats.layout import folder_of
from quality_studio.index.imports import ImportGraph, cycles
from quality_studio.review.sizes import BYTES_PER_TOKEN
from quality_studio.system.text import clip, one_line
from quality_studio.units.source_file import SourceFile

_LISTED_BY_FILE = 60  # members; more are summed up by folder
_MOST_FOLDERS = 80
_MOST_TRIES = 200
_LONGEST_LINE = 400


@dataclass(frozen=True)
class Digest:
    text: str
    sources: dict[str, SourceFile]  # every file of which something is shown
    share_seen: float


class _Writer:
    """Fills sections in turn. What one leaves of its share of the room goes to the next."""

    def __init__(self, room: int) -> None:
        self.lines: list[str] = []
        self._room = room
        self._used = 0

    def left(self, share: float) -> int:
        return int(self._room * share) - self._used

    def add(self, text: str) -> None:
        self.lines.append(text)
        self._used += len(text.encode()) + 1

    def section(self, title: str, entries: Iterable[str], share: float) -> None:
        """Adds entries until `share` of the room is used up, and says so if some are left out."""
        for count, entry in enumerate(entries):
            if not count:
                self.add(f"## {title}")
            if len(entry.encode()) + 40 > self.left(share):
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
    """`members` gives each file's length in characters."""
    writer = _Writer(int(tokens * BYTES_PER_TOKEN))
    sources: dict[str, SourceFile] = {}
    central = sorted(members, key=lambda path: (-_centrality(path, graph), -members[path], path))
    group = _grouping(members)
    writer.section(f"Layout: {len(members)} files", _layout(members, group), 0.10)
    writer.section("Manifests", _manifests(manifests, read_source, sources, writer.left(0.22)), 0.22)
    writer.section("Import cycles", _cycles(members, graph), 0.26)
    writer.section("Imports within the repository", _imports(central, graph, group), 0.38)
    fits_whole = sum(size * 1.2 + len(path) for path, size in members.items()) < writer.left(1)
    if not fits_whole:
        writer.section("Public definitions", _signatures(central, read_source, sources), 0.62)
    seen = _add_source(writer, central, members, read_source, sources)
    share = seen / sum(members.values())
    writer.add(f"The source above is {share:.0%} of this unit's.")
    return Digest("\n".join(writer.lines), sources, min(1.0, int(share * 10_000) / 10_000))


def _centrality(path: str, graph: ImportGraph) -> float:
    is_test = any(word in path.lower() for word in ("test", "spec.", "example", "benchmark"))
    return (2 * len(graph.importers.get(path, ())) + len(graph.imports.get(path, ())) + 1) / (10 if is_test else 1)


def _grouping(members: Mapping[str, int]) -> Callable[[str], str]:
    """Names a file as itself, or by its folder at the greatest depth that keeps the folders few."""
    if len(members) <= _LISTED_BY_FILE or len(folders := set(map(folder_of, members))) == 1:
        return lambda path: path if path in members else folder_of(path) + "/"

    def cut(folder: str, depth: int) -> str:
        return "/".join(folder.split("/")[:depth]) + "/"

    counts = {depth: len({cut(folder, depth) for folder in folders}) for depth in range(1, 13)}
    depth = max((depth for depth, count in counts.items() if count <= _MOST_FOLDERS), default=1)
    depth += counts[depth] < 4  # a handful of folders shows no structure
    return lambda path: cut(folder_of(path), depth)


def _layout(members: Mapping[str, int], group: Callable[[str], str]) -> Iterator[str]:
    files, sizes = Counter[str](), Counter[str]()
    for path, size in members.items():
        files[group(path)] += 1
        sizes[group(path)] += size
    for name in sorted(files):
        yield f"{one_line(name)} " + f"{files[name]} files, " * name.endswith("/") + f"{sizes[name] / 1000:.1f} kB"


def _manifests(
    paths: list[str], read_source: Callable[[str], SourceFile | None], sources: dict[str, SourceFile], room: int
) -> Iterator[str]:
    each = max(600, room // max(1, len(paths)) - 200)
    for path in sorted(paths, key=lambda path: path.count("/")):
        if source := read_source(path):
            sources[path] = source
            yield _head(source, min(each, room - 200))[0]


def _head(source: SourceFile, room: int) -> tuple[str, int]:
    """As many whole lines from the top of a file as fit, and how many of its characters they are."""
    used = len(source.path.encode()) + 60
    count = 0
    for count, line in enumerate(source.lines, 1):
        used += len(line.encode()) + len(str(count)) + 2
        if used > room:
            count -= 1
            break
    end = min(source.starts[count], len(source.text))
    note = "" if count == len(source.lines) else f" (the first {count} of {len(source.lines)} lines)"
    return f"### {one_line(source.path)}{note}\n{source.numbered((0, end))}", end


def _cycles(members: Mapping[str, int], graph: ImportGraph) -> Iterator[str]:
    """Between folders, then between files where the language does not make that the normal thing."""
    folders: dict[str, set[str]] = {}
    for path in members:
        for target in graph.imports.get(path, ()):
            if folder_of(path) != folder_of(target):
                folders.setdefault(folder_of(path) + "/", set()).add(folder_of(target) + "/")
                back = (folder_of(other) + "/" for other in graph.imports.get(target, ()) if other in members)
                folders.setdefault(folder_of(target) + "/", set()).update(set(back) - {folder_of(target) + "/"})
    by_name = (".java", ".kt", ".cs", ".php", ".rs", ".go")
    files = {path: graph.imports.get(path, set()) & members.keys() for path in members if not path.endswith(by_name)}
    for cycle in (*cycles(folders), *cycles(files)):
        yield one_line(f"{len(cycle)} import each other: {', '.join(cycle)}", _LONGEST_LINE)


def _imports(central: list[str], graph: ImportGraph, group: Callable[[str], str]) -> Iterator[str]:
    members = set(central)
    edges: dict[str, Counter[str]] = {}
    outside = Counter[str]()
    for path in central:
        targets = Counter(map(group, sorted(graph.imports.get(path, ()))))
        edges.setdefault(group(path), Counter()).update(targets)
        outside.update(folder_of(user) + "/" for user in sorted(graph.importers.get(path, set()) - members))

    def listed(counts: Counter[str]) -> str:
        return ", ".join(name + f" ({count})" * (count > 1) for name, count in counts.most_common())

    if outside:
        yield one_line(f"used from outside by {listed(outside)}", _LONGEST_LINE)
    for name, targets in edges.items():
        del targets[name]
        if targets:
            yield one_line(f"{name} -> {listed(targets)}", _LONGEST_LINE)


def _signatures(
    central: list[str], read_source: Callable[[str], SourceFile | None], sources: dict[str, SourceFile]
) -> Iterator[str]:
    for source in filter(None, map(read_source, central[:_MOST_TRIES])):
        public = [found for found in source.definitions if found.public]
        if public:
            sources[source.path] = source
            lines = [f"{found.line}|{clip(found.signature, 160)}" for found in public[:12]]
            yield "\n".join([f"### {one_line(source.path)} ({len(lines)} of {len(public)})", *lines])


def _add_source(
    writer: _Writer,
    central: list[str],
    members: Mapping[str, int],
    read_source: Callable[[str], SourceFile | None],
    sources: dict[str, SourceFile],
) -> int:
    """No file takes more than half of what is left while others wait."""
    writer.add("## Source, the most central first")
    seen, waiting = 0, sum(members.values()) * 1.2
    for path in central[:_MOST_TRIES]:
        room = writer.left(1) - 100
        waiting -= members[path] * 1.2
        if room < 300:
            break
        if source := read_source(path):
            text, characters = _head(source, max(room // 2, room - int(waiting), min(room, 1500)))
            if characters:
                sources[path] = source
                writer.add(text)
                seen += characters
    return seen
