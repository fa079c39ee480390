"""The synced catalogs on disk: one file, so that a sync replaces all of them or none."""

import hashlib
from pathlib import Path
from typing import Literal

import msgspec

from quality_studio.catalog.token_economy import CatalogSnapshot
from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.system.atomic import write_atomically
from quality_studio.system.user_dirs import data_dir


class _SnapshotFile(Record, frozen=True):
    schema_version: Literal[1]
    sha256: str
    snapshot: msgspec.Raw


def snapshot_path() -> Path:
    return data_dir() / "token-economy.json"


def write_snapshot(snapshot: CatalogSnapshot) -> str:
    """Saves the snapshot and returns its checksum."""
    content = msgspec.json.encode(snapshot)
    checksum = hashlib.sha256(content).hexdigest()
    stored = _SnapshotFile(schema_version=1, sha256=checksum, snapshot=msgspec.Raw(content))
    try:
        write_atomically(snapshot_path(), msgspec.json.encode(stored) + b"\n")
    except OSError as error:
        raise QualityError(
            "catalog-not-saved",
            f"Cannot write {snapshot_path()}: {error.strerror}.",
            "Make room there, or set QUALITY_DATA_DIR to a folder that you can write.",
        ) from error
    return checksum


def read_snapshot() -> CatalogSnapshot | None:
    """Returns the saved snapshot, or None if there has been no sync."""
    try:
        stored = msgspec.json.decode(snapshot_path().read_bytes(), type=_SnapshotFile)
        if hashlib.sha256(stored.snapshot).hexdigest() != stored.sha256:
            raise ValueError("its checksum does not match")
        return msgspec.json.decode(stored.snapshot, type=CatalogSnapshot)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise QualityError(
            "catalog-damaged",
            f"The synced model catalog {snapshot_path()} is damaged: {error}.",
            "Run `quality models sync` again, or delete that file to use the built-in models.",
        ) from error
