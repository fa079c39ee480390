"""The TypeScript compiler's type check."""

import re
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from quality_studio.formats import layout
from quality_studio.formats.record import Record
from quality_studio.formats.words import Severity
from quality_studio.sensors import analyzer
from quality_studio.sensors.contract import Context, Hit, Scan, Sensor
from quality_studio.sensors.positions import SCRIPT_BREAKS, Positions
from quality_studio.sensors.tool_paths import parents_of, repository_path, title_and_detail
from quality_studio.sensors.tools import require_trust, run_tool
from quality_studio.source.scope import is_vendored
from quality_studio.system.process import Outcome
from quality_studio.system.text import decode
from quality_studio.system.tools import Unavailable, failed, read_json

_CONFIG = "tsconfig.json"
_DIAGNOSTIC = re.compile(r"^(?:(\S.*?)\((\d+),(\d+)\): )?error (TS\d+): (.*(?:\n .*)*)", re.MULTILINE)
_DECLARATION = re.compile(r"\.d\.[cm]?ts$")
_NO_CHECK = re.compile(r"^\s*///?\s*@ts-nocheck\b", re.MULTILINE | re.IGNORECASE)
_NOT_BUILT = "TS6305"
_LOW = re.compile(r"TS(613[38]|619[2689]|6205|2578|70(0[568]|16|19|2[78]|3[14]))")  # unused, or implicitly `any`


class Diagnostic(Record, frozen=True):
    file: str  # as printed; empty if it is about the whole project
    line: int
    column: int
    code: str
    message: str


class _Reference(Record, frozen=True):
    path: str


class _Options(Record, frozen=True):
    no_check: bool = False
    emit_declaration_only: bool = False  # TypeScript 4 refuses it beside --noEmit
    generate_trace: str | None = None


class _Config(Record, frozen=True):
    compiler_options: _Options = _Options()
    references: list[_Reference] = []


def read_diagnostics(output: str) -> list[Diagnostic]:
    found = _DIAGNOSTIC.findall(output)
    return [Diagnostic(file, int(line or 0), int(column or 0), code, text) for file, line, column, code, text in found]


def _folders(context: Context) -> set[str]:
    configs = (path for path in context.tree.listed if path.rpartition("/")[2] == _CONFIG)
    return {layout.folder_of(path) for path in configs if not is_vendored(path)}


def _targets(context: Context) -> list[str]:
    paths = analyzer.sources_below(context, _folders(context), ".ts", ".tsx", ".mts", ".cts")
    return [path for path in paths if not _DECLARATION.search(path)]


def _check(context: Context, targets: list[str]) -> None:
    require_trust(context, "tsc reads whatever a tsconfig or an import names, inside the repository or not")
    analyzer.require_any(
        partial(analyzer.node_program, context, "tsc"), analyzer.by_nearest(targets, _folders(context))
    )


class _Project:
    """One configuration. Each step is run once, and only if a target needs it."""

    def __init__(self, context: Context, file: str, scratch: Path) -> None:
        self._context = context
        self._file = file
        self._scratch = scratch
        self.program = analyzer.node_program(context, "tsc", layout.folder_of(file))
        self._outcomes: dict[str, Outcome] = {}

    async def references(self) -> list[str]:
        folder, root = layout.folder_of(self._file), self._context.root
        named = [reference.path for reference in (await self._config()).references]
        files = (path if path.endswith(".json") else f"{path}/{_CONFIG}" for path in named)
        return [path for file in files if (path := repository_path(root, file, folder))]

    async def scan(self, paths: set[str]) -> Scan:
        """Says nothing about the paths that are not part of it."""
        # Listing reports just those errors, of syntax and of options, after which tsc checks no types.
        listing = await self._run("--listFilesOnly")
        lines = decode(listing.stdout).splitlines()
        own = paths & {repository_path(self._context.root, line) or "" for line in lines}
        blocking = self._diagnostics(listing)
        if not own:
            return analyzer.not_checked((), "")
        found = blocking or self._diagnostics(await self._run("--noEmit"))
        blocking = blocking or [item for item in found if not item.file or item.file.endswith(".json")]
        gaps = {path: "it is marked @ts-nocheck" for path in own if _NO_CHECK.search(self._text(path))}
        by_path: dict[str, list[Diagnostic]] = {path: [] for path in own}
        for item in found:
            if (path := repository_path(self._context.root, item.file) or "") in own:
                if item.code == _NOT_BUILT:
                    gaps[path] = "it imports a referenced project that is not built: run `tsc --build`"
                else:
                    by_path[path].append(item)
        if blocking:
            first = blocking[0]
            why = f"tsc checks no types after {first.code} in {first.file or self._file}: {first.message}"
            gaps = dict.fromkeys(own, why)
        hits = [hit for path in sorted(own) for hit in self._hits(path, by_path[path], bool(blocking))]
        return Scan(version="", covered=frozenset(own - gaps.keys()), gaps=gaps, hits=hits)

    def _text(self, path: str) -> str:
        return self._context.tree.unmasked_text(path) or ""

    def _hits(self, path: str, found: list[Diagnostic], blocking: bool) -> list[Hit]:
        positions, hits = Positions(self._text(path) if found else "", breaks=SCRIPT_BREAKS), []
        for item in found:
            title, detail = title_and_detail(item.message, self._context.root)
            severity: Severity = "high" if blocking else "low" if _LOW.fullmatch(item.code) else "medium"
            place = positions.range(item.line, item.column)
            hits.append(Hit(path=path, range=place, rule=item.code, severity=severity, title=title, detail=detail))
        return hits

    def _diagnostics(self, outcome: Outcome) -> list[Diagnostic]:
        found = read_diagnostics(decode(outcome.stdout))
        if outcome.code not in (0, 1, 2) or bool(outcome.code) != bool(found) or b"panic:" in outcome.stderr:
            raise failed("tsc", analyzer.opening(outcome))
        return found

    async def _config(self) -> _Config:
        outcome = await self._run("--showConfig")
        if outcome.code:
            raise failed("tsc", analyzer.opening(outcome), f"Mend {self._file}.")
        return read_json("tsc", outcome.stdout, _Config)

    async def _run(self, step: str) -> Outcome:
        if step not in self._outcomes:
            command = [str(self.program), "--project", f"./{self._file}", "--pretty", "false", step]
            if step != "--showConfig":
                options = (await self._config()).compiler_options
                # Both are written in spite of --noEmit.
                command += ["--incremental", "--tsBuildInfoFile", f"{self._scratch}.tsbuildinfo"]
                command += ["--generateTrace", str(self._scratch)] if options.generate_trace else []
                command += ["--noCheck", "false"] if options.no_check else []
                command += ["--emitDeclarationOnly", "false"] if options.emit_declaration_only else []
                command += ["--noEmit"] if step == "--listFilesOnly" else []
            self._outcomes[step] = await run_tool(self._context, command, cwd=self._context.root)
        return self._outcomes[step]


async def _scan(context: Context, targets: list[str], scratch: Path) -> Scan:
    folders, versions = _folders(context), analyzer.Versions(context)
    projects: dict[str, _Project] = {}

    async def candidates(folder: str) -> AsyncIterator[_Project]:
        """The nearest configuration, then those that it references, then the same for those above it."""
        homes = (home for home in parents_of(layout.join(folder, _CONFIG)) if home in folders)
        waiting, seen = [layout.join(home, _CONFIG) for home in homes], set()
        while waiting:
            if (file := waiting.pop(0)) not in seen:
                seen.add(file)
                if file not in projects:
                    projects[file] = _Project(context, file, scratch / str(len(projects)))
                yield projects[file]
                waiting[:0] = await projects[file].references()

    async def check_types(folder: str, paths: list[str]) -> Scan:
        left, scans, why = set(paths), [], "no tsconfig includes it"
        try:
            async for project in candidates(folder):
                version = await versions.of(project.program, context.root)
                scans.append(replace(scan := await project.scan(left), version=version))
                left -= scan.covered | scan.gaps.keys()
                if not left:
                    break
        except Unavailable as error:
            if len(left) == len(paths):
                raise
            why = error.reason
        return analyzer.merge([*scans, analyzer.not_checked(left, why)])

    return await analyzer.scan_groups(context, analyzer.by_nearest(targets, folders).items(), check_types)


SENSOR = Sensor(
    id="tsc",
    kinds=analyzer.KINDS,
    aspect="analysis",
    targets=_targets,
    check=_check,
    scan=_scan,
    applies_to="TypeScript below a tsconfig.json",
)
