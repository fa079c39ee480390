"""Reads ruff's JSON report and its verbose log."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import msgspec

from quality_studio.sensors.contract import Hit
from quality_studio.sensors.positions import PositionConverter
from quality_studio.sensors.severities import ruff_severity
from quality_studio.sensors.tool_paths import repository_path, title_and_detail, title_of
from quality_studio.source.notebooks import is_notebook

_SYNTAX_ERROR = "invalid-syntax"
_READ_ERROR = "E902"
# Only the log tells which files were linted: `--show-files` also lists those under `lint.exclude`.
_LINTED = re.compile(r"\] Checking: (.+)")
_ALL_RULES_IGNORED = re.compile(r'\] Adding per-file ignores for "(.+?)" due to .*\{(?:\w+, ){500}')
_FAILED = re.compile(r"Failed to lint (.+?): (.*)")  # all that ruff says where E902 is not selected


class _RuffPosition(msgspec.Struct):
    row: int
    column: int


class _RuffFix(msgspec.Struct):
    message: str | None = None


class RuffResult(msgspec.Struct):
    filename: str
    code: str | None  # older versions give a syntax error none
    message: str
    location: _RuffPosition
    end_location: _RuffPosition
    fix: _RuffFix | None = None
    cell: int | None = None  # of a notebook; the rows are then the cell's


class RuffOutput:
    """What one run of ruff in `folder` said, by the repository's paths."""

    def __init__(self, root: Path, folder: str, results: list[RuffResult], log: str) -> None:
        self._results = defaultdict(list)
        for result in results:
            self._results[repository_path(root, result.filename, folder)].append(result)
        self.linted = {repository_path(root, path) for path in _LINTED.findall(log)}
        for path in _ALL_RULES_IGNORED.findall(log):
            self.linted.discard(repository_path(root, path))
        self._read_errors = {}
        for path, reason in _FAILED.findall(log):
            self._read_errors[repository_path(root, path, folder)] = reason

    def results_in(self, path: str) -> list[RuffResult]:
        return self._results.get(path, [])

    def gap_in(self, path: str) -> str | None:
        """Returns why the file does not count as checked, or None if it does."""
        if path in self._read_errors:
            return f"ruff cannot read it: {self._read_errors[path]}"
        if path not in self.linted:
            return "ruff's settings exclude it, or switch every rule off for it"
        for result in self.results_in(path):
            if result.code == _READ_ERROR:
                return f"ruff cannot read it: {result.message}"
            if result.code in (None, _SYNTAX_ERROR):
                return "it has a syntax error, which stops most rules"
        return None


def count_suppressed(results: list[RuffResult], results_without_noqa: list[RuffResult]) -> int:
    """Returns how many results of a file show only when its comments are ignored."""
    return (_by_rule_and_line(results_without_noqa) - _by_rule_and_line(results)).total()


def _by_rule_and_line(results: list[RuffResult]) -> Counter[tuple[str | None, int]]:
    return Counter((result.code, result.location.row) for result in results)


def hits_of(root: Path, path: str, text: str, results: list[RuffResult], cell_starts: dict[int, int]) -> list[Hit]:
    """`cell_starts` gives the line before each code cell, if the file is a notebook."""
    if not results:
        return []
    positions = PositionConverter(text, utf16=False)
    hits = []
    for result in results:
        if result.code == _READ_ERROR:
            continue
        rule = result.code or _SYNTAX_ERROR
        title, detail = title_and_detail(result.message, root)
        fix = ""
        if result.fix and result.fix.message:
            fix = title_of(result.fix.message, root)
        start = result.location
        end = result.end_location
        place = None
        if not is_notebook(path) or result.cell in cell_starts:
            before = cell_starts.get(result.cell or 0, 0)
            place = positions.range(before + start.row, start.column, before + end.row, end.column)
        hits.append(
            Hit(
                path=path,
                range=place,
                rule=rule,
                severity=ruff_severity(rule),
                title=title,
                detail=detail,
                fix=fix,
            )
        )
    return hits
