"""The sensors that read SARIF reports named in the settings.

SARIF does not say which files a tool passed as clean. So a report covers the files that it names, and has nothing
to say about the others, except that it is missing, failed or older than they are.
"""

import os
import posixpath
from collections.abc import Callable
from pathlib import Path
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from quality_studio.formats.record import Unreadable
from quality_studio.formats.words import Kind
from quality_studio.sensors import analyzer
from quality_studio.sensors.contract import Context, Hit, Scan, Sensor
from quality_studio.sensors.sarif.reader import Report, read_sarif
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system.sensor_settings import SensorSettings
from quality_studio.system.tools import MAX_REPORT_BYTES, Unavailable

_FIX = "Run the tool that writes it, or correct the path under [sensors]."

# Finding the targets, the check and the scan all need the report. It is read once for each look at the working tree.
_READ: WeakKeyDictionary[WorkingTree, dict[tuple[str, float], Report]] = WeakKeyDictionary()


def _read(context: Context, path: str) -> Report:
    tree = context.tree
    try:
        if path.startswith("/") or path.split("/")[0] == ".." or ":" in path or "\0" in path:
            raise Unreadable("is not a path inside the repository")
        known, key = _READ.setdefault(tree, {}), (path, _changed_at(context, path))
        if key not in known:
            data = context.repository.read(path, MAX_REPORT_BYTES)
            if data is None:
                raise Unreadable("does not exist")
            known[key] = read_sarif(data, tree.listed, tree.unmasked_text, root=context.root.as_posix(), path=path)
        return known[key]
    except Unreadable as error:
        raise Unavailable(f"The SARIF report {path} {error}.", _FIX) from None


def _changed_at(context: Context, path: str) -> float:
    try:
        return os.lstat(context.repository.prefix + path).st_mtime_ns
    except (OSError, ValueError):
        return float("inf")


def _unplaced(hit: Hit) -> Hit:
    """The file has changed since, so the line may be another one today."""
    if hit.range is None:
        return hit
    detail = f"At line {hit.range.start.line} when the report was written. {hit.detail}".strip()
    return replace(hit, range=None, detail=detail, key=hit.title)


def _scan_report(context: Context, path: str) -> Scan:
    """The report's own path stands for the report as a whole, so that one with no results still shows as read."""
    files = {path, *analyzer.source_files(context, "")}
    try:
        report = _read(context, path)
    except Unavailable as error:
        return analyzer.not_checked(files, f"{error.reason} {error.fix}")
    files |= report.named
    written = _changed_at(context, path)
    newer = {file for file in files if _changed_at(context, file) > written}
    gaps = dict.fromkeys(newer, f"it is newer than the report {path}") | report.gaps
    if report.failure:
        gaps = dict.fromkeys(files, f"{path} is incomplete: {report.failure}") | report.gaps
    return Scan(
        version=", ".join(report.producers),
        covered=(report.named | {path}).difference(gaps),
        gaps=gaps,
        hits=[_unplaced(hit) if hit.path in newer else hit for hit in report.hits],
        suppressed=report.suppressed,
    )


def _sensor(
    name: str, kinds: tuple[Kind, ...], aspect: str, setting: str, of: Callable[[SensorSettings], tuple[str, ...]]
) -> Sensor:
    def paths(context: Context) -> list[str]:
        return list(dict.fromkeys(posixpath.normpath(path.replace("\\", "/")) for path in of(context.settings)))

    def scan_all(context: Context) -> Scan:
        return analyzer.merge([_scan_report(context, path) for path in paths(context)])

    def targets(context: Context) -> list[str]:
        whole = scan_all(context)
        return sorted(whole.covered.union(whole.gaps))

    def check(context: Context, targets: list[str]) -> None:
        analyzer.require_any(lambda path: _read(context, path), paths(context))

    async def scan(context: Context, targets: list[str], scratch: Path) -> Scan:
        return analyzer.only(scan_all(context), [*targets, "."])

    return Sensor(
        id=name,
        kinds=kinds,
        aspect=aspect,
        targets=targets,
        check=check,
        scan=scan,
        applies_to=f"the SARIF reports named by `{setting}` under [sensors]",
    )


SARIF = _sensor("sarif", analyzer.KINDS, "analysis", "sarif", lambda settings: settings.sarif)
SECURITY_SARIF = _sensor(
    "security-sarif", ("security",), "input-validation", "security_sarif", lambda settings: settings.security_sarif
)
