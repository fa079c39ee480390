"""The base of every typed record, and how records are written."""

from datetime import UTC, datetime

import msgspec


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
