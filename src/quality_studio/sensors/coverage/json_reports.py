"""Reads the JSON reports of coverage.py and of Istanbul."""

import msgspec

from quality_studio.formats.record import Record
from quality_studio.sensors.coverage.measured import CoverageReport, MeasuredFile, line_numbers


class _CoveragePyFile(msgspec.Struct):
    executed_lines: list[int]
    missing_lines: list[int]


class _IstanbulPosition(Record, frozen=True):
    line: int


class _IstanbulStatement(Record, frozen=True):
    start: _IstanbulPosition


class _IstanbulFile(Record, frozen=True):
    statement_map: dict[str, _IstanbulStatement]
    counts: dict[str, float] = msgspec.field(name="s")


class _JestEntry(Record, frozen=True):
    data: _IstanbulFile | None = None  # some versions of Jest wrap each file like this


def read_json(text: str) -> CoverageReport:
    """Reads either format. It decodes one file's entry at a time, so the whole report never exists as objects."""
    entries = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    read_entry = _read_istanbul_entry
    if "meta" in entries and "files" in entries:
        entries = msgspec.json.decode(entries["files"], type=dict[str, msgspec.Raw])
        read_entry = _read_coverage_py_entry
    return CoverageReport([read_entry(name, entry) for name, entry in entries.items()])


def _read_coverage_py_entry(name: str, entry: msgspec.Raw) -> MeasuredFile:
    file = msgspec.json.decode(entry, type=_CoveragePyFile)
    return MeasuredFile(name, line_numbers(file.executed_lines), line_numbers(file.missing_lines))


def _read_istanbul_entry(name: str, entry: msgspec.Raw) -> MeasuredFile:
    file = msgspec.json.decode(entry, type=_JestEntry).data
    if file is None:
        file = msgspec.json.decode(entry, type=_IstanbulFile)
    if file.counts.keys() != file.statement_map.keys():
        raise ValueError(f"the counts and the statements of {name} differ")
    run = line_numbers()
    not_run = line_numbers()
    for key, statement in file.statement_map.items():
        if file.counts[key] > 0:
            run.append(statement.start.line)
        else:
            not_run.append(statement.start.line)
    return MeasuredFile(name, run, not_run)
