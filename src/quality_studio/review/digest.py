"""The bounded view of a namespace, module or project: what it is for, how it is entered, and how it is built."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from quality_studio.formats.boundary import Boundary
from quality_studio.index.definitions import Definition
from quality_studio.index.imports import ImportGraph
from quality_studio.review import structure
from quality_studio.review.context_choice import ReadSource
from quality_studio.review.digest_writer import MOST_FILES_READ, DigestWriter, numbered_size
from quality_studio.review.readme import readme_excerpt
from quality_studio.review.sizes import BYTES_PER_TOKEN
from quality_studio.review.wiring import central_first, entrances, wiring_files
from quality_studio.source.roles import Role, role_of
from quality_studio.system.text import clip, one_line
from quality_studio.units.source_file import SourceFile

# The most that each section takes of the room. Source gets all that they leave.
_README_SHARE = 0.08
_ENTRY_POINTS_SHARE = 0.08
_WIRING_SHARE = 0.24
_LAYOUT_SHARE = 0.08
_MANIFESTS_SHARE = 0.10
_CYCLES_SHARE = 0.03
_IMPORTS_SHARE = 0.10
_SIGNATURES_SHARE = 0.16

_MOST_SIGNATURES = 10  # of one file
_MOST_OF_ONE_FILE = 0.07  # of the room, while other files wait
_BYTES_AROUND_NAMES = 30  # of the entry points of one file


@dataclass(frozen=True, kw_only=True)
class DigestInputs:
    members: Mapping[str, int]  # each file's length in characters
    manifests: list[str]
    readme: SourceFile | None
    boundaries: list[Boundary]  # of the members and manifests
    graph: ImportGraph


@dataclass(frozen=True)
class Digest:
    text: str
    sources: dict[str, SourceFile]  # every file in which a finding may stand. The README is none.
    share_seen: float


def build_digest(inputs: DigestInputs, read_source: ReadSource, tokens: int) -> Digest:
    """Returns a digest of at most `tokens`."""
    members = inputs.members
    writer = DigestWriter(int(tokens * BYTES_PER_TOKEN), read_source)
    boundaries = [boundary for boundary in inputs.boundaries if role_of(boundary.path) == Role.PRODUCT]
    ordered = central_first(members, boundaries, inputs.graph)
    wiring = wiring_files(members, boundaries, inputs.graph, read_source)
    writer.entrances = entrances(wiring, boundaries, read_source)
    whole_size = sum(numbered_size(path, size) for path, size in members.items())

    _add_readme(writer, inputs.readme)
    entry_points = _entry_points(boundaries, writer.share(_ENTRY_POINTS_SHARE))
    writer.add_section(f"Entry points: {len(boundaries)} found", entry_points, _ENTRY_POINTS_SHARE)
    if whole_size > writer.room_left / 2:  # a smaller unit is shown whole, in one section
        room = writer.share(_WIRING_SHARE)
        writer.add_files("Start-up and wiring", {path: members[path] for path in wiring}, room, room * 2 // 5)
    else:
        ordered.sort(key=lambda path: path not in wiring)
    _add_structure(writer, inputs, ordered)
    if whole_size >= writer.room_left:
        writer.add_section("Public definitions", _signatures(writer, ordered), _SIGNATURES_SHARE)
    _add_source(writer, ordered, members)

    characters_shown = sum(min(size, writer.characters_shown(path)) for path, size in members.items())
    share_seen = characters_shown / sum(members.values())
    writer.add(f"The source above is {share_seen:.0%} of this unit's.")
    rounded_down = int(share_seen * 10_000) / 10_000
    return Digest(text="\n".join(writer.lines), sources=writer.sources, share_seen=rounded_down)


def _add_readme(writer: DigestWriter, readme: SourceFile | None) -> None:
    if readme is None or "\0" in readme.text:
        return
    title = f"## {one_line(readme.path)}, shortened. It says what is intended, and is not under review"
    if excerpt := readme_excerpt(readme.text, writer.share(_README_SHARE) - len(title.encode())):
        writer.add(f"{title}\n{excerpt}")


def _entry_points(boundaries: list[Boundary], room: int) -> Iterator[str]:
    """Yields a line for each file, those with the most first. They share the room by their number of entry points."""
    by_path: dict[str, list[Boundary]] = {}
    for boundary in boundaries:
        by_path.setdefault(boundary.path, []).append(boundary)
    room_for_names = room - sum(len(path) + _BYTES_AROUND_NAMES for path in by_path)
    for path, of_file in sorted(by_path.items(), key=lambda entry: (-len(entry[1]), entry[0])):
        room_left = max(100, room_for_names * len(of_file) // len(boundaries))
        names: list[str] = []
        for boundary in sorted(of_file, key=lambda boundary: boundary.line):
            name = one_line(boundary.name, 80)
            if boundary.kind != "http":
                name = f"{boundary.kind} {name}"
            room_left -= len(name.encode()) + 2
            if room_left < 0:
                names.append(f"and {len(of_file) - len(names)} more")
                break
            names.append(name)
        yield f"{one_line(path)}: {', '.join(names)}"


def _add_structure(writer: DigestWriter, inputs: DigestInputs, ordered: list[str]) -> None:
    members = inputs.members
    group_of = structure.grouping(members)
    writer.add_section(f"Layout: {len(members)} files", structure.layout(members, group_of), _LAYOUT_SHARE)
    manifests = {}
    for path in sorted(inputs.manifests, key=lambda path: (role_of(path), path.count("/")))[:MOST_FILES_READ]:
        if source := writer.read_source(path):
            manifests[path] = len(source.text)
    room = writer.share(_MANIFESTS_SHARE)
    writer.add_files("Manifests", manifests, room, most_of_one=max(800, room // max(1, len(manifests))))
    writer.add_section("Import cycles", structure.import_cycles(members, inputs.graph), _CYCLES_SHARE)
    imports = structure.imports(ordered, inputs.graph, group_of)
    writer.add_section("Imports within the repository", imports, _IMPORTS_SHARE)


def _signatures(writer: DigestWriter, ordered: list[str]) -> Iterator[str]:
    """Yields the definitions that are not shown yet: of product code alone, if the unit has any."""
    for path in ordered[:MOST_FILES_READ]:
        if role_of(path) != role_of(ordered[0]):
            return
        source = writer.read_source(path)
        if source is None:
            continue
        public = []
        for definition in source.definitions:
            if definition.public and definition.line not in writer.shown.get(path, ()):
                public.append(definition)
        if public:
            writer.sources[path] = source
            yield _signatures_of(source, public)


def _signatures_of(source: SourceFile, public: list[Definition]) -> str:
    """Where not all fit, the members of types are left out first."""
    shown = sorted(public, key=lambda definition: len(source.enclosing(definition.line)))[:_MOST_SIGNATURES]
    lines = [f"### {one_line(source.path)} ({len(shown)} of {len(public)})"]
    for definition in sorted(shown, key=lambda definition: definition.line):
        lines.append(f"{definition.line}|{clip(definition.signature, 160)}")
    return "\n".join(lines)


def _add_source(writer: DigestWriter, ordered: list[str], members: Mapping[str, int]) -> None:
    """Fills the rest of the room. What is left of the wiring comes after the other files of its role."""
    sizes = {}
    for path in sorted(ordered, key=lambda path: (role_of(path), path in writer.shown)):
        sizes[path] = members[path] - writer.characters_shown(path)
    most_of_one = max(1500, writer.share(_MOST_OF_ONE_FILE))
    writer.add_files("Source, the most central first", sizes, writer.room_left - 100, most_of_one)
