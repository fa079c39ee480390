"""The boundaries of a working tree, and their stored inventory."""

import os
from collections.abc import Iterator

from quality_studio.formats import layout
from quality_studio.formats.boundary import VERSION as INVENTORY_VERSION
from quality_studio.formats.boundary import Boundary, Inventory
from quality_studio.formats.record import Unreadable, read_versioned, to_json
from quality_studio.sensors.boundaries import Facts, file_facts, inventory
from quality_studio.source.file_types import is_manifest
from quality_studio.source.secrets import mask
from quality_studio.state.working import WorkingState
from quality_studio.system.repository import Repository
from quality_studio.system.stat_cache import StatCache
from quality_studio.system.text import decode
from quality_studio.system.tools import MAX_REPORT_BYTES


def boundaries_of(state: WorkingState) -> list[Boundary]:
    sources = state.tree

    def read(path: str) -> str | None:
        text = sources.unmasked_text(path)
        return text and mask(text)

    def learn(files: list[tuple[str, os.stat_result]]) -> Iterator[Facts | None]:
        return (file_facts(path, read(path) or "") for path, _ in files)

    paths = [path for path, source in state.hierarchy.files.items() if source.content_hash]
    manifests = [
        path
        for path, source in sources.listed.items()
        if source.category == "data" and is_manifest(path.rpartition("/")[2])
    ]
    facts = StatCache[Facts | None](state.repository, "boundaries", Facts | None).look_up(paths + manifests, learn)
    return inventory({path: found for path, found in facts.items() if found}, paths, read)


def write_inventory(repository: Repository, boundaries: list[Boundary]) -> None:
    """Leaves alone one that is the same, or that a newer version wrote."""
    data = to_json(Inventory(INVENTORY_VERSION, boundaries))
    try:
        present = repository.read(layout.INVENTORY, MAX_REPORT_BYTES)
        read_versioned(decode(present or b""), Inventory, INVENTORY_VERSION)
    except Unreadable as error:
        if not error.replaceable:
            return
        present = None
    if present != data:
        repository.write(layout.INVENTORY, data)
