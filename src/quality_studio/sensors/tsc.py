"""The TypeScript compiler's type check. Each file is checked by the first configuration that includes it."""

import re
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from quality_studio.formats import layout
from quality_studio.sensors import analyzer
from quality_studio.sensors.contract import Context, Scan, Sensor
from quality_studio.sensors.scans import left_out, merge, not_checked
from quality_studio.sensors.tool_paths import parents_of
from quality_studio.sensors.tools import require_trust
from quality_studio.sensors.tsc_project import SUFFIXES, TSCONFIG, TscProject
from quality_studio.system.tools import Unavailable

_SETUP_FILES = re.compile(rf"tsconfig.*\.json|{analyzer.NODE_MANIFESTS}")
_DECLARATION_FILE = re.compile(r"\.d\.[cm]?ts$")


def _configured_folders(context: Context) -> set[str]:
    folders = set()
    for path in context.tree.listed:
        if path.rpartition("/")[2] == TSCONFIG and not context.tree.scope.is_vendored(path):
            folders.add(layout.folder_of(path))
    return folders


def _targets(context: Context) -> list[str]:
    paths = analyzer.sources_below(context, _configured_folders(context), *SUFFIXES)
    return [path for path in paths if not _DECLARATION_FILE.search(path)]


def _absent(context: Context) -> list[str]:
    paths = analyzer.absent_below(context, re.compile(re.escape(TSCONFIG)), *SUFFIXES)
    return [path for path in paths if not _DECLARATION_FILE.search(path)]


def _check(context: Context, targets: list[str]) -> None:
    require_trust(context, "tsc reads whatever a tsconfig or an import names, inside the repository or not")
    folders = analyzer.group_by_nearest(targets, _configured_folders(context))
    analyzer.require_any(partial(analyzer.node_program, context, "tsc"), folders)


def _setup(context: Context, targets: list[str]) -> list[Path]:
    programs = analyzer.programs_of(partial(analyzer.node_program, context, "tsc"), _configured_folders(context))
    return programs + analyzer.setup_files(context, _SETUP_FILES)


async def _scan(context: Context, targets: list[str], scratch: Path) -> Scan:
    folders = _configured_folders(context)
    checker = _TypeChecker(context, folders, scratch)
    return await analyzer.scan_groups(context, analyzer.group_by_nearest(targets, folders).items(), checker.scan)


class _TypeChecker:
    """Finds the project of each file. Projects are kept, so tsc checks none of them twice."""

    def __init__(self, context: Context, configured_folders: set[str], scratch: Path) -> None:
        self._context = context
        self._configured_folders = configured_folders
        self._scratch = scratch
        self._versions = analyzer.ProgramVersions(context)
        self._projects: dict[str, TscProject] = {}

    async def scan(self, folder: str, paths: list[str]) -> Scan:
        remaining = set(paths)
        scans = []
        try:
            async for project in self._candidates(folder):
                version = await self._versions.of(project.program, self._context.root)
                scan = await project.scan(remaining)
                scans.append(replace(scan, version=version))
                remaining.difference_update(scan.covered, scan.gaps)
                if not remaining:
                    break
        except Unavailable as error:
            if len(remaining) == len(paths):
                raise
            return merge([*scans, not_checked(remaining, error.reason)])
        return merge([*scans, left_out(remaining, "no tsconfig includes it")])

    async def _candidates(self, folder: str) -> AsyncIterator[TscProject]:
        """Yields the folder's own project, then those that it references, then the same for each folder above."""
        waiting = []
        for parent in parents_of(layout.join(folder, TSCONFIG)):
            if parent in self._configured_folders:
                waiting.append(layout.join(parent, TSCONFIG))
        seen = set()
        while waiting:
            config_file = waiting.pop(0)
            if config_file in seen:
                continue
            seen.add(config_file)
            project = self._project(config_file)
            yield project
            waiting = await project.references() + waiting

    def _project(self, config_file: str) -> TscProject:
        if config_file not in self._projects:
            scratch = self._scratch / str(len(self._projects))
            self._projects[config_file] = TscProject(self._context, config_file, scratch)
        return self._projects[config_file]


SENSOR = Sensor(
    id="tsc",
    kinds=analyzer.KINDS,
    aspect=analyzer.ASPECT,
    applies_to="TypeScript below a tsconfig.json",
    targets=_targets,
    absent=_absent,
    check=_check,
    setup=_setup,
    scan=_scan,
)
