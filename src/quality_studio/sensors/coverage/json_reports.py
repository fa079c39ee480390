"""The JSON of coverage.py and of Istanbul."""

import msgspec

from quality_studio.formats.record import Record
from quality_studio.sensors.coverage.measured import Measured, Report, line_numbers


class _PythonFile(msgspec.Struct):
    executed_lines: list[int]
    missing_lines: list[int]


class _Place(Record, frozen=True):
    line: int


class _Statement(Record, frozen=True):
    start: _Place


class _IstanbulFile(Record, frozen=True):
    statement_map: dict[str, _Statement]
    s: dict[str, float]


class _Wrapped(Record, frozen=True):
    data: _IstanbulFile | None = None  # as some versions of Jest write it


def read_json(text: str) -> Report:
    """Decodes one file's entry at a time, so that the whole report never exists as objects."""
    entries = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    if "meta" in entries and "files" in entries:
        files = msgspec.json.decode(entries["files"], type=dict[str, msgspec.Raw])
        return Report([_python_file(name, entry) for name, entry in files.items()])
    return Report([_istanbul_file(name, entry) for name, entry in entries.items()])


def _python_file(name: str, entry: msgspec.Raw) -> Measured:
    file = msgspec.json.decode(entry, type=_PythonFile)
    return Measured(name, line_numbers(file.executed_lines), line_numbers(file.missing_lines))


def _istanbul_file(name: str, entry: msgspec.Raw) -> Measured:
    file = msgspec.json.decode(entry, type=_Wrapped).data or msgspec.json.decode(entry, type=_IstanbulFile)
    if file.s.keys() != file.statement_map.keys():
        raise ValueError(f"the counts and the statements of {name} differ")
    run, not_run = line_numbers(), line_numbers()
    for key, statement in file.statement_map.items():
        (run if file.s[key] > 0 else not_run).append(statement.start.line)
    return Measured(name, run, not_run)
