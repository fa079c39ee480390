"""Writes that leave either the old file or the new one."""

import os
import zlib
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(_draft_name(path, os.urandom(4).hex()))
    try:
        with draft.open("xb") as file:
            file.write(data)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def sweep_drafts(path: Path) -> None:
    """Removes what a process left behind that was killed while it wrote `path`."""
    for draft in path.parent.glob(_draft_name(path, "*")):
        draft.unlink(missing_ok=True)


def _draft_name(path: Path, suffix: str) -> str:
    return f".{zlib.crc32(os.fsencode(path.name)):08x}-{suffix}.tmp"
