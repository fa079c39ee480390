"""Which source files of a tree import which."""

from quality_studio.index.imports import FileImports, ImportGraph, file_imports, import_graph
from quality_studio.index.languages import language_of
from quality_studio.source.secrets import mask
from quality_studio.units.hierarchy import Hierarchy


def import_graph_of(hierarchy: Hierarchy) -> ImportGraph:
    tree = hierarchy.tree

    def read_imports(path: str) -> FileImports | None:
        return file_imports(path, mask(tree.unmasked_text(path) or ""))  # masked, since the result is cached

    paths = [path for path, info in hierarchy.files.items() if info.content_hash]
    parsable = [path for path in paths if language_of(path)]
    imports = tree.derive("imports", FileImports | None, parsable, read_imports)
    return ImportGraph.of(import_graph(paths, tree.unmasked_text, imports.get))
