"""Which settings file ruff is given. Left to search, it would follow links and `extend` out of the repository."""

import posixpath
import re
import tomllib
from hashlib import sha256
from typing import Any

from quality_studio.formats import layout
from quality_studio.formats.record import Record, Unreadable
from quality_studio.source.file_info import MAX_BYTES
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode
from quality_studio.system.tools import Unavailable

_PYPROJECT = "pyproject.toml"
_NAMES = (".ruff.toml", "ruff.toml", _PYPROJECT)  # in ruff's order
_NOT_RELATIVE = re.compile(r"^[/~]|[$:\\]")  # ruff expands `~` and variables


class RuffSettings(Record, frozen=True):
    file: str | None = None  # with none, ruff's defaults
    digest: str = ""  # of everything that ruff reads for it
    configures_ruff: bool = False  # a pyproject.toml may give only the Python version
    refusal: str | None = None


class SettingsFinder:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._known: dict[str, RuffSettings] = {}

    def of(self, folder: str) -> RuffSettings:
        if folder not in self._known:
            above = RuffSettings() if folder == "." else self.of(layout.folder_of(folder))
            try:
                own = self._own(folder)
            except Unavailable as error:
                own = RuffSettings(configures_ruff=True, refusal=error.reason)
            self._known[folder] = own if own and (own.configures_ruff or not above.configures_ruff) else above
        return self._known[folder]

    def _own(self, folder: str) -> RuffSettings | None:
        paths = [layout.join(folder, name) for name in _NAMES]
        texts = {path: text for path in paths if (text := self._read(path)) is not None}
        if not texts:
            return None
        file = next(iter(texts))
        table = _table(file, texts[file])
        chain, extending = [file], table
        while extending and isinstance(extend := extending.get("extend"), str):
            base = posixpath.normpath(posixpath.join(layout.folder_of(chain[-1]), extend))
            if _NOT_RELATIVE.search(extend) or base.split("/")[0] == "..":
                raise Unavailable(f"{chain[-1]} extends a file outside the repository.")
            if base in chain or (text := self._read(base)) is None:
                raise Unavailable(f"{chain[-1]} extends {base}, which is missing or extends it in turn.")
            chain.append(base)
            texts[base], extending = text, _table(base, text)
        return RuffSettings(file, sha256(repr(texts).encode()).hexdigest(), table is not None)

    def _read(self, path: str) -> str | None:
        try:
            data = self._repository.read(path, MAX_BYTES)
        except Unreadable as error:
            raise Unavailable(f"{path} {error}.") from None
        return None if data is None else decode(data)


def _table(path: str, text: str) -> dict[str, Any] | None:
    try:
        table: Any = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Unavailable(f"{path} is not valid TOML: {error}.") from None
    for key in ("tool", "ruff") if path.endswith(_PYPROJECT) else ():
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else None
