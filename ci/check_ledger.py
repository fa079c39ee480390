"""Writes the ledger lines that wait in the cache to a folder, as files that can be copied to `.quality/usage`.

It reads the journal, so it has the calls of a check that was killed too. Each check gets a file of its own: copying it
twice changes nothing, and it conflicts with no other file.
"""

import sys
from pathlib import Path

import msgspec

from quality_studio.calls.usage import journaled_lines
from quality_studio.system.repository import locate

repository, _ = locate(())
files: dict[str, bytes] = {}
for line in sorted(journaled_lines(repository).values(), key=lambda line: line.timestamp):
    name = f"{line.timestamp[:7]}-{line.review_run_id}.jsonl"
    files[name] = files.get(name, b"") + msgspec.json.encode(line) + b"\n"

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
for name, data in files.items():
    (folder / name).write_bytes(data)
