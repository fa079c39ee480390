"""A dictionary in the cache folder. One that is damaged, or was made in another context, reads as empty."""

import zlib
from contextlib import suppress
from typing import Any, Generic

import msgspec

from quality_studio import __version__
from quality_studio.formats.record import T
from quality_studio.system.atomic import write_atomically
from quality_studio.system.repository import Repository


class CacheFile(Generic[T]):
    """`context` names everything but the keys that the values depend on."""

    def __init__(self, repository: Repository, name: str, value_type: Any, context: str = "") -> None:
        self._repository = repository
        self._name = name
        self._decoder = msgspec.msgpack.Decoder(dict[str, value_type])
        self._context = f"{__version__} {value_type} {context}".encode()

    def _checksum(self, body: bytes | memoryview) -> bytes:
        return zlib.crc32(body, zlib.crc32(self._context)).to_bytes(4)

    def load(self) -> dict[str, T]:
        with suppress(OSError, msgspec.DecodeError):
            data = memoryview((self._repository.cache / self._name).read_bytes())
            if data[:4] == self._checksum(data[4:]):
                return self._decoder.decode(data[4:])
        return {}

    def save(self, entries: dict[str, T]) -> None:
        with suppress(OSError, UnicodeError):  # a cache that cannot be written costs time, nothing else
            data = bytearray(4)
            msgspec.msgpack.Encoder().encode_into(entries, data, 4)
            data[:4] = self._checksum(memoryview(data)[4:])
            write_atomically(self._repository.cache / self._name, data)
