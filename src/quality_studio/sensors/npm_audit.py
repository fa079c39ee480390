"""npm audit, on a lock that holds only the names and versions of the repository's."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from quality_studio.formats.record import Record
from quality_studio.sensors.contract import Context, Hit
from quality_studio.sensors.dependencies.audit import (
    Audit,
    advisory_hit,
    id_in,
    listing,
    place_of,
    read_text,
)
from quality_studio.sensors.dependencies.claims import NPM
from quality_studio.sensors.dependencies.lock_sensor import lock_sensor
from quality_studio.sensors.tools import run_tool
from quality_studio.system.text import one_line
from quality_studio.system.tools import Unavailable, failed, read_json

_FLAGS = "--json --package-lock --package-lock-only --offline=false --include=prod --update-notifier=false"
_VERSION = re.compile(r"\d+\.\d+\.\d+(?:[-+][\w.+-]+)?")
_NAME = re.compile(r"(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*")


class _Locked(Record, frozen=True):
    name: str = ""
    version: str = ""
    link: bool = False


class _OldLocked(Record, frozen=True):
    version: str = ""
    dependencies: "dict[str, _OldLocked]" = {}


class _Lock(Record, frozen=True):
    lockfile_version: int
    packages: dict[str, _Locked] = {}
    dependencies: dict[str, _OldLocked] = {}


class _Advisory(Record, frozen=True):
    source: int | str = ""
    url: str | None = None
    title: str | None = None
    severity: str | None = None
    range: str = ""


class _Vulnerable(Record, frozen=True):
    via: list[_Advisory | str]  # a name stands for a vulnerable dependency, which has its own entry
    nodes: list[str]


class _Report(Record, frozen=True):
    audit_report_version: int = 0
    vulnerabilities: dict[str, _Vulnerable] = {}
    message: str = ""


class _Package(Record, frozen=True):
    name: str
    version: str
    key: str  # in the lock


def _packages(lock: _Lock) -> Iterator[_Package]:
    """All but the repository's own."""
    if not lock.packages:
        yield from _old_packages(lock.dependencies)
    for key, locked in lock.packages.items():
        if "node_modules/" in key and not locked.link:
            yield _Package(locked.name or key.rpartition("node_modules/")[2], locked.version, key)


def _old_packages(dependencies: dict[str, _OldLocked]) -> Iterator[_Package]:
    for key, locked in dependencies.items():
        if locked.version.startswith("npm:"):
            name, _, version = locked.version.removeprefix("npm:").rpartition("@")
            yield _Package(name, version, key)
        elif not locked.version.startswith("file:") or locked.version.endswith(".tgz"):
            yield _Package(key, locked.version, key)
        yield from _old_packages(locked.dependencies)


def _write_project(folder: Path, nodes: dict[str, _Package]) -> None:
    """Every package is a plain dependency under an alias, so no flag, link or address of the original has a say."""
    aliases = {node.removeprefix("node_modules/"): f"npm:{item.name}@{item.version}" for node, item in nodes.items()}
    root = {"name": "quality-studio", "dependencies": aliases}
    packages = {node: {"name": package.name, "version": package.version} for node, package in nodes.items()}
    lock = {"lockfileVersion": 3, "packages": {"": root, **packages}}
    (folder / "package.json").write_bytes(msgspec.json.encode(root))
    (folder / "package-lock.json").write_bytes(msgspec.json.encode(lock))


async def _audit(context: Context, npm: Path, path: str, folder: Path) -> Audit:
    text = read_text(context, path)
    try:
        packages = list(_packages(msgspec.json.decode(text, type=_Lock)))
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unavailable(f"{path} cannot be read: {error}.", "Write it again with `npm install`.") from None
    released = {
        (package.name, package.version): package
        for package in reversed(packages)
        if _NAME.fullmatch(package.name) and _VERSION.fullmatch(package.version)
    }
    gap = listing("no released version", (item.key for item in packages if (item.name, item.version) not in released))
    if not released:
        return Audit(gap=gap)
    nodes = {f"node_modules/p{index}": package for index, package in enumerate(released.values())}
    _write_project(folder, nodes)
    command: list[str | Path] = [npm, "audit", *_FLAGS.split(), "--prefix", folder, "--cache", folder / "cache"]
    outcome = await run_tool(context, command, cwd=folder)
    report = read_json("npm", outcome.stdout, _Report) if outcome.stdout else _Report()
    if report.message:
        raise Unavailable(f"npm could not audit: {one_line(report.message, 400)}", "Check `npm config get registry`.")
    if report.audit_report_version != 2 or outcome.code not in (0, bool(report.vulnerabilities)):
        raise failed("npm", outcome, "The audit needs npm 7 or newer.")
    return Audit([hit for entry in report.vulnerabilities.values() for hit in _hits(path, text, entry, nodes)], gap)


def _hits(path: str, text: str, entry: _Vulnerable, nodes: dict[str, _Package]) -> Iterator[Hit]:
    advisories = [advisory for advisory in entry.via if isinstance(advisory, _Advisory)]
    if not advisories or entry.nodes == [""]:  # npm may list our own project as well
        return
    packages = sorted(
        (nodes[node] for node in entry.nodes if node), key=lambda package: (len(package.key), package.key)
    )
    first = packages[0]
    start = re.search(rf'"{re.escape(first.key)}"\s*:\s*\{{', text)
    for advisory in advisories:
        yield advisory_hit(
            path,
            place_of(text, first.key, start.start() if start else 0),
            package=first.name,
            version=first.version if len(packages) == 1 else advisory.range,
            advisory=id_in(advisory.url or "") or str(advisory.source),
            severity=advisory.severity or "",
            summary=advisory.title or "",
            references=[advisory.url or ""],
            fixed_in=re.findall(r"<\s*(\d\S*)", advisory.range),
        )


SENSOR = lock_sensor(
    NPM,
    _audit,
    program="npm",
    install="Install Node.js, which brings npm, or install osv-scanner.",
    applies_to="package-lock.json, npm-shrinkwrap.json, and a package.json whose dependencies are not locked",
)
