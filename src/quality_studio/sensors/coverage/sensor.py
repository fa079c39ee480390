"""Merges the reports into each file's coverage."""

import asyncio
import os
from collections import defaultdict
from pathlib import Path

from quality_studio.sensors.contract import Context, FileCoverage, Scan, Sensor
from quality_studio.sensors.coverage.measured import Measured
from quality_studio.sensors.coverage.paths import Matcher
from quality_studio.sensors.coverage.reports import REWRITE, find_reports, read_report
from quality_studio.system.tools import Unavailable


def _targets(context: Context) -> list[str]:
    if not context.settings.coverage and not find_reports(context):
        return []
    return [path for path, source in context.tree.listed.items() if source.content_hash]


def _check(context: Context, _targets: list[str]) -> None:
    for report in find_reports(context):
        if not os.path.lexists(context.repository.prefix + report):
            raise Unavailable(f"The coverage report {report} does not exist.", REWRITE)


async def _scan(context: Context, targets: list[str], _scratch: Path) -> Scan:
    return await asyncio.to_thread(_measure, context, targets)


def _measure(context: Context, targets: list[str]) -> Scan:
    entries = _entries_by_file(context)
    numbers: dict[int, int] = {}
    coverage = {path: _merge(context, path, entries[path], numbers) for path in targets if path in entries}
    unknown = frozenset(targets).difference(coverage)  # tests and scripts are seldom measured; that is no failure
    return Scan(version="1", covered=frozenset(coverage), coverage=coverage, not_applicable=unknown)


def _entries_by_file(context: Context) -> dict[str, dict[str, list[Measured]]]:
    matcher, reports = Matcher(context.tree), find_reports(context)
    entries: dict[str, dict[str, list[Measured]]] = defaultdict(lambda: defaultdict(list))
    for path in reports:
        report = read_report(context.repository, path)
        files = matcher.match(report, path)
        for measured in report.files:
            if measured.name in files:
                entries[files[measured.name]][path].append(measured)
    if not entries:
        raise Unavailable(f"No path in {', '.join(reports)} names one file of this repository.", REWRITE)
    return entries


def _merge(context: Context, path: str, entries: dict[str, list[Measured]], numbers: dict[int, int]) -> FileCoverage:
    """Outdated reports count only where there is no other. With `numbers`, all files share one object per number."""
    changed = _modified(context, path)
    last_line = (context.tree.unmasked_text(path) or "").count("\n") + 1
    lines = {report: _lines(files) for report, files in entries.items()}
    current = [
        report
        for report, (named, _) in lines.items()
        if _modified(context, report) >= changed and max(named, default=0) <= last_line
    ]
    used = current or list(lines)
    named = {line for report in used for line in lines[report][0] if 0 < line <= last_line}
    run = named & {line for report in used for line in lines[report][1]}
    return FileCoverage(
        report=max(used, key=lambda report: _modified(context, report)),
        run=[numbers.setdefault(line, line) for line in sorted(run)],
        not_run=[numbers.setdefault(line, line) for line in sorted(named - run)],
        outdated=not current,
    )


def _lines(files: list[Measured]) -> tuple[set[int], set[int]]:
    """All the lines that are named, and those that ran."""
    run = {line for file in files for line in file.run}
    return run.union(*(file.not_run for file in files)), run


def _modified(context: Context, path: str) -> int:
    return os.lstat(context.repository.prefix + path).st_mtime_ns


SENSOR = Sensor(
    id="coverage",
    kinds=("code", "performance"),
    aspect="analysis",
    targets=_targets,
    check=_check,
    scan=_scan,
    applies_to="source files, where a test run has left a coverage report",
)
