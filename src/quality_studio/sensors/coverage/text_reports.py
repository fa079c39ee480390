"""Reads lcov reports and Go's cover profiles."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator

from quality_studio.sensors.coverage.measured import CoverageReport, MeasuredFile, line_numbers
from quality_studio.source.file_info import MAX_BYTES

_LINE = re.compile(r"\S.*")  # one line at a time: a list of all of them is several times the size of the report
_OTHER_LCOV_LINE = re.compile(r"[A-Z]+:|#")
_LCOV_LINE_COUNT = re.compile(r"DA: *(\d{1,9}) *, *(-?\d+(?:\.\d+)?(?:[eE]\+?\d+)?)\s*(?:,|$)")
_GO_BLOCK = re.compile(r"(.+):(\d{1,9})\.\d+,(\d{1,9})\.\d+ (\d+) (\d+)\s*")
_LINE_LIMIT = MAX_BYTES  # no source file has more lines than bytes


def _damaged(line: re.Match[str]) -> ValueError:
    number = line.string.count("\n", 0, line.start()) + 1
    return ValueError(f"line {number} is damaged")


def read_lcov(text: str) -> CoverageReport:
    files = []
    name = ""  # of the file whose record is open
    run = line_numbers()
    not_run = line_numbers()
    for match in _LINE.finditer(text):
        line = match[0]
        line_count = _LCOV_LINE_COUNT.match(line)
        if name and line_count:
            number, count = line_count.groups()
            if float(count) > 0:
                run.append(int(number))
            else:
                not_run.append(int(number))
        elif not name and line.startswith("SF:"):
            name = line.removeprefix("SF:").strip()
            run = line_numbers()
            not_run = line_numbers()
        elif line.rstrip() == "end_of_record":
            if name:
                files.append(MeasuredFile(name, run, not_run))
            name = ""
        elif not name and line.rstrip() == "EOF":  # some tools end a report so, and joined reports repeat it
            continue
        elif line.startswith(("DA:", "SF:")) or not _OTHER_LCOV_LINE.match(line):
            raise _damaged(match)
    if name:
        raise ValueError("its last record is cut off")
    return CoverageReport(files)


class _GoBlocks:
    """The blocks of one file. To save memory, each is its first and last line packed into one number."""

    def __init__(self) -> None:
        self.run = array("Q")
        self.not_run = array("Q")


def read_go(text: str) -> CoverageReport:
    blocks_by_name: dict[str, _GoBlocks] = defaultdict(_GoBlocks)
    for match in _LINE.finditer(text):
        if match[0].startswith("mode:"):  # joined profiles repeat it
            continue
        block = _GO_BLOCK.fullmatch(match[0])
        if not block:
            raise _damaged(match)
        name, first_line, last_line, statements, count = block.groups()
        if not int(first_line) <= int(last_line) < _LINE_LIMIT:
            raise _damaged(match)
        if int(statements) == 0:
            continue
        packed = int(first_line) * _LINE_LIMIT + int(last_line)
        if int(count) > 0:
            blocks_by_name[name].run.append(packed)
        else:
            blocks_by_name[name].not_run.append(packed)

    files = []
    for name, blocks in blocks_by_name.items():
        files.append(MeasuredFile(name, _lines_of(blocks.run), _lines_of(blocks.not_run)))
    return CoverageReport(files, import_paths=True)


def _lines_of(packed_blocks: "array[int]") -> Iterator[int]:
    """Yields each line of the blocks once, however they overlap."""
    last_yielded = 0
    for packed in sorted(packed_blocks):
        first_line, last_line = divmod(packed, _LINE_LIMIT)
        yield from range(max(first_line, last_yielded + 1), last_line + 1)
        last_yielded = max(last_yielded, last_line)
