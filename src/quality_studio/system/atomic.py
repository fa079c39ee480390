"""Writes that leave either the old file or the new one."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path


def write_atomically(path: Path, data: bytes | bytearray) -> None:
    """Writes a draft beside `path` and renames it into place. Missing folders are made."""
    folder = os.path.dirname(path) or "."  # pathlib would cost more than the write
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f"{_draft_prefix(path)}-{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise


def sweep_drafts(paths: Iterable[Path]) -> None:
    """Removes what a process left behind that was killed while it wrote one of these. Each folder is listed once."""
    prefixes_by_folder: dict[Path, set[str]] = {}
    for path in paths:
        prefixes_by_folder.setdefault(path.parent, set()).add(_draft_prefix(path))
    for folder, prefixes in prefixes_by_folder.items():
        for draft in folder.glob(".*-*.tmp"):
            if draft.name.partition("-")[0] in prefixes:
                draft.unlink(missing_ok=True)


def _draft_prefix(path: Path) -> str:
    return f".{zlib.crc32(os.fsencode(path.name)):08x}"
