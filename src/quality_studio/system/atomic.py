"""Writes that leave either the old file or the new one."""

import os
import zlib
from pathlib import Path


def write_atomically(path: Path, data: bytes | bytearray) -> None:
    """Writes a draft beside `path` and renames it into place. Missing folders are made."""
    folder = os.path.dirname(path) or "."  # pathlib would cost more than the write
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, _draft_name(path, os.urandom(4).hex()))
    try:
        with open(draft, "xb") as file:
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise


def sweep_drafts(path: Path) -> None:
    """Removes what a process left behind that was killed while it wrote `path`."""
    for draft in path.parent.glob(_draft_name(path, "*")):
        draft.unlink(missing_ok=True)


def _draft_name(path: Path, suffix: str) -> str:
    return f".{zlib.crc32(os.fsencode(path.name)):08x}-{suffix}.tmp"
