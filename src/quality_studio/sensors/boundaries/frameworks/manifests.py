"""The commands that a package installs."""

import tomllib

import msgspec

from quality_studio.formats.record import Record
from quality_studio.sensors.boundaries.facts import Entry, Facts


class _Scripts(msgspec.Struct, rename="kebab"):
    scripts: dict[str, object] = {}
    gui_scripts: dict[str, object] = {}


class _Tools(Record, frozen=True):
    poetry: _Scripts | None = None


class _Pyproject(Record, frozen=True):
    project: _Scripts | None = None
    tool: _Tools = _Tools()


class _Package(Record, frozen=True):
    name: str = ""
    bin: str | dict[str, str] = {}


def scripts(name: str, text: str) -> Facts | None:
    try:
        commands = _npm(text) if name == "package.json" else _python(text)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None  # a broken manifest installs nothing
    framework, lines = "npm" if name == "package.json" else "python", text.split("\n")
    entries = []
    for command, target in commands.items():
        line = next((at for at, code in enumerate(lines, 1) if command in code and str(target) in code), 1)
        entries.append(Entry("command", framework, command, line, str(target)))
    return Facts(entries) if entries else None


def _npm(text: str) -> dict[str, object]:
    package = msgspec.json.decode(text, type=_Package)
    return {package.name.rpartition("/")[2]: package.bin} if isinstance(package.bin, str) else {**package.bin}


def _python(text: str) -> dict[str, object]:
    document = msgspec.convert(tomllib.loads(text), _Pyproject)
    tables = filter(None, (document.project, document.tool.poetry))
    return {name: target for table in tables for name, target in (table.scripts | table.gui_scripts).items()}
