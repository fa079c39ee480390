"""Python requirement files. Tools get only the pins from them: an option line could choose an endpoint or a file."""

import posixpath
import re
import tomllib
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from quality_studio.formats.finding import Range
from quality_studio.sensors.dependencies.audit import listing, place_of
from quality_studio.system.tools import Unavailable

PYLOCK = re.compile(r"(^|/)pylock(\.[^./]+)?\.toml$", re.IGNORECASE)
_LOGICAL_LINE = re.compile(r"^[ \t]*+([^\s#](?:\\\n|.)*+)", re.MULTILINE)
_COMMENT = re.compile(r"\s#.*")
_INCLUDE = re.compile(r"(?:-r|--requirem[a-z]*)[\s=]*(.*)")
_EDITABLE = re.compile(r"^(?:-e|--ed[a-z]*)[\s=]*")
_OWN_CODE = re.compile(r"(?:file:)?\.(?:$|[./\\\[ ])")
_ARCHIVE = re.compile(r"\.(?:whl|zip|tgz|tar\.\w+)\b")


@dataclass(frozen=True)
class Pin:
    name: str  # in its canonical form
    version: str
    spelling: str
    offset: int

    def place(self, text: str) -> Range | None:
        return place_of(text, self.spelling, self.offset)


@dataclass
class Requirements:
    pins: dict[tuple[str, Version], Pin] = field(default_factory=dict)
    includes: list[str] = field(default_factory=list)
    loose: list[str] = field(default_factory=list)  # names or line numbers: an address may hold a password

    def add(self, spelling: str, version: str, offset: int) -> None:
        """Advisories know no local versions such as `2.1+cpu`."""
        try:
            name, public = canonicalize_name(spelling, validate=True), Version(version).public
        except (InvalidVersion, ValueError):
            self.loose.append(spelling)
        else:
            self.pins.setdefault((name, Version(public)), Pin(name, public, spelling, offset))

    def gap(self, listed: Container[str]) -> str | None:
        outside = (path if ":" not in path else "an address" for path in self.includes if path not in listed)
        return listing("it includes what is no file of the repository", outside) or listing(
            "not pinned with == to a released version", self.loose
        )

    def write_pins(self, file: Path) -> Iterator[list[Pin]]:
        """Writes the pins to `file` in as few rounds as possible, with one version of a package in each."""
        rounds: list[dict[str, Pin]] = []
        for pin in self.pins.values():
            free = next((pins for pins in rounds if pin.name not in pins), None)
            if free is None:
                rounds.append(free := {})
            free[pin.name] = pin
        for pins in rounds:
            file.write_text("".join(f"{pin.name}=={pin.version}\n" for pin in pins.values()), encoding="utf-8")
            yield list(pins.values())


def read_requirements(path: str, text: str) -> Requirements:
    """Markers are dropped, so that the packages of other systems are audited too."""
    if PYLOCK.search(path):
        return _read_pylock(path, text)
    found, number, counted = Requirements(), 1, 0
    for match in _LOGICAL_LINE.finditer(text):
        number, counted = number + text.count("\n", counted, match.start()), match.start()
        line = _EDITABLE.sub("", _COMMENT.sub("", match[1].replace("\\\n", "")).strip())
        if include := _INCLUDE.match(line):
            name = include[1].strip("\"'").replace("\\", "/")
            found.includes.append(posixpath.normpath(posixpath.join(posixpath.dirname(path), name)))
        elif line and not line.startswith("-") and not (_OWN_CODE.match(line) and not _ARCHIVE.search(line)):
            _add_line(found, re.split(r"\s--", line, maxsplit=1)[0], number, match.start())
    return found


def _add_line(found: Requirements, line: str, number: int, offset: int) -> None:
    try:
        requirement = Requirement(line.strip())
    except (InvalidRequirement, RecursionError):
        found.loose.append(f"line {number}")
    else:
        exact = [item.version for item in requirement.specifier if item.operator in ("==", "===")]
        found.add(requirement.name, exact[0] if len(exact) == 1 else "", offset)


class _Locked(msgspec.Struct):
    name: str
    version: str = ""
    directory: object = None


class _Pylock(msgspec.Struct):
    packages: list[_Locked]


def _read_pylock(path: str, text: str) -> Requirements:
    try:
        packages = msgspec.convert(tomllib.loads(text), _Pylock).packages
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise Unavailable(f"{path} cannot be read: {error}.") from None
    found = Requirements()
    for package in packages:
        if package.directory is None:
            found.add(package.name, package.version, max(0, text.find(f'\nname = "{package.name}"')))
    return found
