"""The boundaries of a tree, and their stored inventory."""

from collections.abc import Iterable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from quality_studio.formats import layout
from quality_studio.formats.boundary import VERSION, Boundary, Inventory
from quality_studio.formats.record import Unreadable, read_versioned, to_json
from quality_studio.sensors.boundaries import Facts, file_facts, inventory, may_have_facts
from quality_studio.source.file_info import FileInfo
from quality_studio.source.file_types import is_manifest
from quality_studio.source.paths import file_name, is_own
from quality_studio.source.quotations import without_strings
from quality_studio.source.secrets import mask
from quality_studio.source.tree import Tree
from quality_studio.state.tree_state import TreeState
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode
from quality_studio.system.tools import MAX_REPORT_BYTES

AnyBoundary = TypeVar("AnyBoundary", bound=Boundary)


def boundaries_of(state: TreeState) -> list[Boundary]:
    source_paths = [path for path, info in state.hierarchy.files.items() if info.content_hash]
    return inventory_of(state.tree, facts_in(state.tree, state.tree.listed), source_paths)


def facts_in(tree: Tree, paths: Iterable[str]) -> dict[str, Facts]:
    """Returns the routes, guards and commands of those of the paths that have any."""

    def read_facts(path: str) -> Facts | None:
        return facts_of_text(path, tree.unmasked_text(path) or "")

    readable = [path for path in paths if _may_declare_boundaries(path, tree.listed.get(path))]
    by_path = tree.derive("boundaries", Facts | None, readable, read_facts)
    return {path: facts for path, facts in by_path.items() if facts}


def _may_declare_boundaries(path: str, info: FileInfo | None) -> bool:
    """A manifest is no source, but it may declare commands."""
    if info is None:
        return False
    return info.content_hash is not None or (info.category == "data" and is_manifest(file_name(path)))


def facts_of_text(path: str, unmasked_text: str) -> Facts | None:
    """The inventory must be the same on every machine, so only the built-in patterns mask its input."""
    if not may_have_facts(path, unmasked_text):  # masking costs more than looking for markers
        return None
    return file_facts(path, mask(unmasked_text))


def inventory_of(tree: Tree, facts: dict[str, Facts], source_paths: list[str]) -> list[Boundary]:
    return inventory(facts, source_paths, partial(_read_manifest, tree))


def _read_manifest(tree: Tree, path: str) -> str | None:
    text = tree.unmasked_text(path)
    if text is None:
        return None
    return mask(text)


def storable_boundary(boundary: AnyBoundary) -> AnyBoundary:
    """Empties the strings in the evidence, since the arguments of a guard may be the credentials that it checks."""
    if not boundary.authentication_evidence:
        return boundary
    return replace(boundary, authentication_evidence=without_strings(boundary.authentication_evidence))


def write_inventory(repository: Repository, boundaries: list[Boundary]) -> None:
    """Stores the inventory, unless the stored one is the same or a newer version wrote it.

    A sparse checkout stores none, since it would drop the boundaries in the files that it lacks.
    """
    if not all(is_own(path) for path in repository.skipped.entries):
        return
    data = to_json(Inventory(VERSION, [storable_boundary(boundary) for boundary in boundaries]))
    try:
        present = repository.read(layout.INVENTORY, MAX_REPORT_BYTES)
        read_versioned(decode(present or b""), Inventory, VERSION)
    except Unreadable as error:
        if not error.replaceable:
            return
        present = None
    if present != data:
        repository.write(layout.INVENTORY, data)
