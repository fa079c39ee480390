"""lcov and Go's cover profile."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator

from quality_studio.sensors.coverage.measured import Measured, Report, line_numbers
from quality_studio.source.file_info import MAX_BYTES

_LINE = re.compile(r"\S.*")  # one line at a time: a list of all of them is several times the size of the report
_OTHER_LCOV_LINE = re.compile(r"[A-Z]+:|#")
_LCOV_HITS = re.compile(r"DA: *(\d{1,9}) *, *(-?\d+(?:\.\d+)?(?:[eE]\+?\d+)?)\s*(?:,|$)")
_GO_BLOCK = re.compile(r"(.+):(\d{1,9})\.\d+,(\d{1,9})\.\d+ (\d+) (\d+)\s*")


def _not_understood(line: re.Match[str]) -> ValueError:
    number = line.string.count("\n", 0, line.start()) + 1
    return ValueError(f"line {number} is damaged")


def read_lcov(text: str) -> Report:
    files: list[Measured] = []
    name, run, not_run = "", line_numbers(), line_numbers()
    for match in _LINE.finditer(text):
        line = match[0]
        if name and (hits := _LCOV_HITS.match(line)):
            (run if float(hits[2]) > 0 else not_run).append(int(hits[1]))
        elif not name and line.startswith("SF:"):
            name, run, not_run = line[3:].strip(), line_numbers(), line_numbers()
        elif line.rstrip() == "end_of_record":
            files += [Measured(name, run, not_run)] if name else []
            name = ""
        elif line.startswith(("DA:", "SF:")) or not _OTHER_LCOV_LINE.match(line):
            raise _not_understood(match)
    if name:
        raise ValueError("its last record is cut off")
    return Report(files)


def read_go(text: str) -> Report:
    blocks: dict[str, tuple[array[int], array[int]]] = defaultdict(lambda: (array("Q"), array("Q")))
    for match in _LINE.finditer(text):
        if match[0].startswith("mode:"):  # joined profiles repeat it
            continue
        block = _GO_BLOCK.fullmatch(match[0])
        if not block or not int(block[2]) <= int(block[3]) < MAX_BYTES:
            raise _not_understood(match)
        if int(block[4]):
            blocks[block[1]][int(block[5]) == 0].append(int(block[2]) * MAX_BYTES + int(block[3]))
    files = [Measured(name, _lines_of(run), _lines_of(not_run)) for name, (run, not_run) in blocks.items()]
    return Report(files, import_paths=True)


def _lines_of(blocks: Iterable[int]) -> Iterator[int]:
    """Each line once, however the blocks overlap. A block is its first and last line, packed into one number."""
    done = 0
    for block in sorted(blocks):
        first, last = divmod(block, MAX_BYTES)
        yield from range(max(first, done + 1), last + 1)
        done = max(done, last)
