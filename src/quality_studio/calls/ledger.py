"""The ledger: one line for each call, appended to a file for each UTC month."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from quality_studio.formats import layout
from quality_studio.formats.ledger import VERSION, LedgerLine
from quality_studio.formats.record import Unreadable, timestamp
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode

_MAX_BYTES = 2_000_000_000
_DECODER = msgspec.json.Decoder(LedgerLine)


@dataclass
class Ledger:
    lines: list[LedgerLine] = field(default_factory=list)
    skipped: int = 0  # torn lines, and those of a newer version


def append(repository: Repository, line: LedgerLine) -> None:
    path = repository.writable(f"{layout.LEDGER}/{line.timestamp[:7]}.jsonl")
    path.parent.mkdir(exist_ok=True)
    with FileLock(repository.cache / "ledger.lock"), path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 1))
        after_torn_line = file.read(1) not in (b"", b"\n")
        data = b"\n" * after_torn_line + msgspec.json.encode(line) + b"\n"
        try:
            while data:
                data = data[file.write(data) :]
        except OSError:
            file.truncate(size)  # a full disk takes half a line
            raise


def read_ledger(repository: Repository, latest: int | None = None) -> Ledger:
    """Oldest first, with times in UTC. With `latest`, only about that many of the last lines."""
    ledger = Ledger()
    seen: set[tuple[str, str, str]] = set()
    for name in sorted(repository.names_in(layout.LEDGER), reverse=True):
        if not name.lower().endswith(".jsonl") or (latest and len(ledger.lines) >= latest):
            continue
        try:
            texts = decode(repository.read(f"{layout.LEDGER}/{name}", _MAX_BYTES) or b"").split("\n")
        except Unreadable:
            ledger.skipped += 1
            continue
        for text in filter(str.strip, texts[-latest:] if latest else texts):
            line = _read_line(text)
            if line is None:
                ledger.skipped += 1
            elif (key := (line.run_id, line.timestamp, line.path)) not in seen:  # a union merge can repeat a line
                seen.add(key)
                ledger.lines.append(line)
    ledger.lines.sort(key=lambda line: line.timestamp)
    return ledger


def _read_line(text: str) -> LedgerLine | None:
    try:
        line = _DECODER.decode(text)
        moment = datetime.fromisoformat(line.timestamp)
    except (ValueError, RecursionError):
        return None
    if line.schema_version > VERSION:
        return None
    return line if line.schema else replace(line, timestamp=timestamp(moment.replace(tzinfo=moment.tzinfo or UTC)))
