"""The base of every typed record, and how records are written."""

import re
from datetime import UTC, datetime
from typing import TypeVar

import msgspec

T = TypeVar("T")
_CONFLICT = re.compile(r"^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL)


class Record(msgspec.Struct, frozen=True, rename="camel"):
    """Immutable, with camelCase names in JSON."""


class SparseRecord(Record, frozen=True, omit_defaults=True):
    """A record whose JSON leaves out the fields that hold their default."""


def to_json(document: object) -> bytes:
    """The stored form: UTF-8, LF, declared key order, one value per line."""
    return msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n"


def timestamp(moment: datetime | None = None) -> str:
    """A UTC time, by default now, in a form that sorts as text."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Unreadable(Exception):
    """A stored document that cannot be used. The message completes "it ..."."""

    def __init__(self, reason: str, *, replaceable: bool = True) -> None:
        super().__init__(reason)
        self.replaceable = replaceable


class _Versioned(Record, frozen=True):
    schema_version: int


def read_versioned(text: str, record: type[T], version: int) -> T:
    """Reads a document of at most `version`. A newer one is never replaceable."""
    try:
        found = msgspec.json.decode(text, type=_Versioned).schema_version
        if found > version:
            raise Unreadable(f"has schemaVersion {found}, newer than {version}: upgrade this tool", replaceable=False)
        return msgspec.json.decode(text, type=record, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable("has merge markers" if conflict_sides(text) else f"is not valid: {error}") from None


def conflict_sides(text: str) -> list[str]:
    """Our and their version of a text with git's merge markers; nothing for any other text."""
    if "\n=======\n" not in text or "\n>>>>>>>" not in text:
        return []
    return [_CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text)]
