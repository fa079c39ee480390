"""What the analyzers share: finding projects and programs, and scanning project by project."""

import os
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Container, Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from quality_studio.formats.record import T
from quality_studio.formats.words import Kind
from quality_studio.sensors.contract import Context, Scan
from quality_studio.sensors.tool_paths import parents_of
from quality_studio.sensors.tools import require_program, version_of
from quality_studio.source.secrets import mask
from quality_studio.system.process import Outcome
from quality_studio.system.text import decode, one_line
from quality_studio.system.tools import MAX_REPORT_BYTES, Unavailable

KINDS: tuple[Kind, ...] = ("code", "performance")
# cmd.exe, which starts npm's launchers on Windows, takes 8,191 characters.
_COMMAND_BYTES = 6_000 if os.name == "nt" else 100_000


def source_files(context: Context, *suffixes: str) -> list[str]:
    """The files in scope that can be read as text."""
    listed = context.tree.listed
    return [path for path, source in listed.items() if source.content_hash and path.lower().endswith(suffixes)]


def by_nearest(paths: Iterable[str], folders: Container[str]) -> dict[str, list[str]]:
    """The paths by the nearest of `folders` above them. Those with none are left out."""
    groups = defaultdict(list)
    for path in paths:
        if home := next((folder for folder in parents_of(path) if folder in folders), None):
            groups[home].append(path)
    return groups


def sources_below(context: Context, folders: Container[str], *suffixes: str) -> list[str]:
    return [path for paths in by_nearest(source_files(context, *suffixes), folders).values() for path in paths]


def batches(groups: dict[T, list[str]]) -> Iterator[tuple[T, list[str]]]:
    """Cuts each group into pieces that fit on a command line."""
    for group, paths in groups.items():
        first = size = 0
        for index, path in enumerate(paths):
            length = len(os.fsencode(path)) + 12
            if size + length > _COMMAND_BYTES and index > first:
                yield group, paths[first:index]
                first, size = index, 0
            size += length
        yield group, paths[first:]


def project_program(context: Context, name: str, folder: str, places: Iterable[str], install: str) -> Path:
    """With trust, the project's own copy in one of `places`, at or above `folder`. Otherwise the one on PATH."""
    if context.trusted:
        for home in parents_of(f"{folder}/{name}"):
            for place in places:
                for suffix in (".exe", ".cmd") if os.name == "nt" else ("",):
                    if shutil.which(program := context.root / home / place / (name + suffix)):
                        return program
    return require_program(context, name, install)


def node_program(context: Context, name: str, folder: str) -> Path:
    return project_program(context, name, folder, ["node_modules/.bin"], "Run `npm install`.")


def require_any(find: Callable[[str], object], folders: Iterable[str]) -> None:
    """One project that lacks its program does not stop the others."""
    errors = []
    for folder in folders:
        try:
            find(folder)
            return
        except Unavailable as error:
            errors.append(error)
    if errors:
        raise errors[0]


class Versions:
    """Asks each program once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._known: dict[Path, str] = {}

    async def of(self, program: Path, cwd: Path, env: dict[str, str] | None = None) -> str:
        if program not in self._known:
            self._known[program] = await version_of(self._context, program, cwd, env)
        return self._known[program]


def take_report(name: str, file: Path) -> bytes:
    """Reads what a tool wrote to the scratch folder, and removes it, so that it cannot pass for the next run's."""
    if not file.is_file():
        raise Unavailable(f"{name} wrote no report.")
    if file.stat().st_size > MAX_REPORT_BYTES:
        raise Unavailable(f"The report of {name} is larger than the limit of {MAX_REPORT_BYTES // 1_000_000} MB.")
    data = file.read_bytes()
    file.unlink()
    return data


def not_checked(paths: Iterable[str], why: str) -> Scan:
    return Scan(version="", covered=frozenset(), gaps=dict.fromkeys(paths, why))


def only(scan: Scan, paths: Iterable[str]) -> Scan:
    wanted = set(paths)
    return Scan(
        version=scan.version,
        covered=scan.covered & wanted,
        gaps={path: scan.gaps[path] for path in wanted if path in scan.gaps},
        hits=[hit for hit in scan.hits if hit.path in wanted],
        suppressed={path: scan.suppressed[path] for path in wanted if path in scan.suppressed},
    )


def merge(scans: list[Scan]) -> Scan:
    """A file with a gap in any of the scans is not covered."""
    gaps = {path: why for scan in reversed(scans) for path, why in scan.gaps.items()}
    suppressed: dict[str, int] = {}
    for scan in scans:
        suppressed |= {path: max(count, suppressed.get(path, 0)) for path, count in scan.suppressed.items() if count}
    return Scan(
        version=", ".join(sorted({scan.version for scan in scans} - {""})) or "unknown",
        covered=frozenset(path for scan in scans for path in scan.covered if path not in gaps),
        gaps=gaps,
        hits=list(dict.fromkeys(hit for scan in scans for hit in scan.hits)),
        suppressed=suppressed,
    )


async def scan_groups(
    context: Context, groups: Iterable[tuple[T, list[str]]], scan: Callable[[T, list[str]], Awaitable[Scan]]
) -> Scan:
    """A group that fails leaves a gap, and the others go on until the time limit. If all fail, so does this."""
    deadline = time.monotonic() + context.settings.timeout
    scans, errors = [], []
    for group, paths in groups:
        try:
            if time.monotonic() > deadline:
                raise Unavailable(f"The time limit of {context.settings.timeout:g} s was used up.")
            scans.append(only(await scan(group, paths), paths))
        except Unavailable as error:
            errors.append(error)
            scans.append(not_checked(paths, f"{error.reason} {error.fix or ''}"))
    if errors and len(errors) == len(scans):
        raise errors[0]
    return merge(scans)


def opening(outcome: Outcome) -> Outcome:
    """For `failed`, where a tool names the cause first and a stack trace or advice follows."""
    cause = re.split(r"\nRequire stack:|\n +at ", mask(decode(outcome.stderr or outcome.stdout)))[0]
    return replace(outcome, stderr=one_line(cause, 400).encode())
