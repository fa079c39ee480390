"""Which files of a repository import which."""

from quality_studio.units.imports.components import cycles
from quality_studio.units.imports.graph import file_imports, import_graph
from quality_studio.units.imports.sources import FileImports

__all__ = ["FileImports", "cycles", "file_imports", "import_graph"]
