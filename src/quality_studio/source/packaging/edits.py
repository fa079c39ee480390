"""Adds one line to a project's manifest and leaves the rest of the file as it is."""

import tomllib
from pathlib import Path
from typing import Any

from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.system.atomic import write_atomically

BOM = "\ufeff"
_LARGEST_MANIFEST = 1 << 20


class PackagingEdit(Record, frozen=True):
    """An addition to the manifest at `path`. `line` is what the user is shown.

    In a TOML file, `entry` joins the list at `keys`. Any other file gets `line` as its last line.
    """

    path: str
    line: str
    why: str
    keys: tuple[str, ...] = ()
    entry: str = ""

    def apply(self, root: Path) -> None:
        """Edits the file as it is now, so that edits of one file add up and a repeat changes nothing."""
        target = root / self.path
        try:
            text = read_manifest(root, self.path)
            edited = self.edited(text)
            if edited != text:
                mode = target.stat().st_mode
                write_atomically(target, edited.encode(errors="surrogateescape"))
                target.chmod(mode)
        except (OSError, ValueError) as error:
            cause = f"{self.path} cannot be edited: {error}."
            raise QualityError("cannot-edit-manifest", cause, f"Add this yourself: {self.line}") from error

    def edited(self, text: str) -> str:
        """Returns the text with this edit made. Its BOM and its line ends stay as they are."""
        body = text.removeprefix(BOM)
        is_crlf = "\n" in body and body.count("\n") == body.count("\r\n")
        if is_crlf:
            body = body.replace("\r\n", "\n")
        body = _with_entry(body, self.keys, self.entry) if self.keys else _with_last_line(body, self.line)
        if is_crlf:
            body = body.replace("\n", "\r\n")
        if text.startswith(BOM):
            return BOM + body
        return body


def read_manifest(root: Path, path: str) -> str:
    """Returns the file's exact content. Unlike the result of `decode`, it can be written back byte for byte."""
    target = root / path
    if target.resolve() != root.resolve() / path:
        raise ValueError("it is reached through a link")
    if target.stat().st_size > _LARGEST_MANIFEST or not target.is_file():
        raise ValueError("it is not a file of at most 1 MB")
    data = target.read_bytes()
    if b"\0" in data:
        raise ValueError("it is not UTF-8")
    return data.decode(errors="surrogateescape")


def value_at(table: Any, *keys: str) -> Any:
    """Returns the value at `keys` in nested tables, or None if there is none."""
    for key in keys:
        if not isinstance(table, dict):
            return None
        table = table.get(key)
    return table


def _with_last_line(text: str, line: str) -> str:
    if text.rstrip().endswith(f"\n{line}"):
        return text
    return f"{_with_line_end(text)}{line}\n"


def _with_entry(text: str, keys: tuple[str, ...], entry: str) -> str:
    expected = tomllib.loads(text)
    if entry in _list_at(expected, keys):
        return text

    _list_at(expected, keys).append(entry)
    header = f"[{'.'.join(keys[:-1])}]\n"
    line = f'{keys[-1]} = ["{entry}"]\n'
    # A new list is one plain line. tomlkit would add table headers, or regroup scattered tables.
    in_existing_table = text.replace(header, header + line, 1)
    in_new_table = f"{_with_line_end(text)}\n{header}{line}"
    for edited in (in_existing_table, in_new_table):
        if _parses_to(edited, expected):
            return edited
    import tomlkit

    document = tomlkit.parse(text)
    _list_at(document, keys).append(entry)
    edited = tomlkit.dumps(document)
    if not _parses_to(edited, expected):
        raise ValueError("its tables are laid out in an unusual way")
    return edited


def _list_at(table: Any, keys: tuple[str, ...]) -> list[Any]:
    """Returns the list at `keys`. Where it is missing, it is made along with its tables."""
    for depth, key in enumerate(keys, 1):
        expected_type = list if depth == len(keys) else dict
        if key not in table:
            table[key] = expected_type()
        table = table[key]
        if not isinstance(table, expected_type):
            raise ValueError(f"{'.'.join(keys[:depth])} has the wrong type")
    entries: list[Any] = table
    return entries


def _parses_to(text: str, expected: dict[str, Any]) -> bool:
    try:
        return tomllib.loads(text) == expected
    except tomllib.TOMLDecodeError:
        return False


def _with_line_end(text: str) -> str:
    if text.endswith("\n"):
        return text
    return text + "\n"
