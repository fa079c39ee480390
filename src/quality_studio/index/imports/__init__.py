"""Which files of a repository import which."""

from quality_studio.index.imports.components import cycles
from quality_studio.index.imports.graph import ImportGraph, file_imports, import_graph
from quality_studio.index.imports.sources import FileImports

__all__ = ["FileImports", "ImportGraph", "cycles", "file_imports", "import_graph"]
