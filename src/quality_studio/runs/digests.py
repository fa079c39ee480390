"""Gathers from the working tree what the digest of a namespace, module or project is made of."""

from functools import cached_property

from msgspec.structs import replace

from quality_studio.formats import layout
from quality_studio.formats.boundary import Boundary
from quality_studio.formats.layout import Unit
from quality_studio.index.imports import ImportGraph
from quality_studio.review.context_choice import ReadSource
from quality_studio.review.digest import Digest, DigestInputs, build_digest
from quality_studio.source.paths import file_name
from quality_studio.state.boundaries import boundaries_of
from quality_studio.state.working import WorkingState
from quality_studio.units.imports import import_graph_of

_README_NAMES = ("readme.md", "readme.markdown", "readme.mdx", "readme.rst", "readme.adoc", "readme.txt", "readme")
_PROJECT_README_FOLDERS = (".", ".github", "docs")


class DigestBuilder:
    def __init__(self, state: WorkingState) -> None:
        self._state = state

    def readme_of(self, unit: Unit) -> str | None:
        """Returns the path of the README of a project or module, unless it has none that may be sent."""
        if unit.level == "module":
            return self._readmes.get(unit.path)
        if unit.level == "project":
            for folder in _PROJECT_README_FOLDERS:
                if folder in self._readmes:
                    return self._readmes[folder]
        return None

    def digest(self, unit: Unit, read_source: ReadSource, tokens: int) -> Digest:
        hierarchy = self._state.hierarchy
        members = {path: hierarchy.files[path].characters for path in hierarchy.files_of(unit)}
        manifests = [path for path in hierarchy.manifests_of(unit) if hierarchy.listed[path].category != "scope"]
        masker = self._state.tree.masker([])
        boundaries = []
        for boundary in self._boundaries:
            if boundary.path in members or boundary.path in manifests:
                boundaries.append(replace(boundary, name=masker.mask(boundary.name)))
        readme = None
        if path := self.readme_of(unit):
            readme = read_source(path)
        inputs = DigestInputs(
            members=members,
            manifests=manifests,
            readme=readme,
            boundaries=boundaries,
            graph=self._graph,
        )
        return build_digest(inputs, read_source, tokens)

    @cached_property
    def _readmes(self) -> dict[str, str]:
        """By folder. One that is excluded, encrypted, vendored or a link has another category than these."""
        ranked = []
        for path, info in self._state.tree.listed.items():
            name = file_name(path).lower()
            if name in _README_NAMES and info.category in ("prose", None):
                ranked.append((_README_NAMES.index(name), path))
        return {layout.folder_of(path): path for _, path in sorted(ranked, reverse=True)}

    @cached_property
    def _boundaries(self) -> list[Boundary]:
        return boundaries_of(self._state)

    @cached_property
    def _graph(self) -> ImportGraph:
        return import_graph_of(self._state.hierarchy)
