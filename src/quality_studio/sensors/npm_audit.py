"""npm audit, on a new lock that holds only the package names and versions of the repository's lock."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from quality_studio.formats.record import Record
from quality_studio.sensors.contract import Context, Hit
from quality_studio.sensors.dependencies.audit import (
    FileAudit,
    advisory_hit,
    advisory_id,
    find_mention,
    gap_naming,
    read_text,
)
from quality_studio.sensors.dependencies.lock_sensor import lock_sensor
from quality_studio.sensors.dependencies.ownership import NPM_AUDIT
from quality_studio.sensors.tools import run_tool
from quality_studio.system.text import one_line
from quality_studio.system.tools import Unavailable, failed, read_json

_FLAGS = "--json --package-lock --package-lock-only --offline=false --include=prod --update-notifier=false"
_VERSION = re.compile(r"\d+\.\d+\.\d+(?:[-+][\w.+-]+)?")
_NAME = re.compile(r"(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*")


class _NpmLockEntry(Record, frozen=True):
    name: str = ""
    version: str = ""
    link: bool = False


class _NpmV1LockEntry(Record, frozen=True):
    version: str = ""
    dependencies: "dict[str, _NpmV1LockEntry]" = {}


class _NpmLock(Record, frozen=True):
    lockfile_version: int
    packages: dict[str, _NpmLockEntry] = {}
    dependencies: dict[str, _NpmV1LockEntry] = {}


class _NpmAdvisory(Record, frozen=True):
    source: int | str = ""
    url: str | None = None
    title: str | None = None
    severity: str | None = None
    range: str = ""


class _NpmVulnerability(Record, frozen=True):
    via: list[_NpmAdvisory | str]  # a name stands for a vulnerable dependency, which has its own entry
    nodes: list[str]


class _NpmReport(Record, frozen=True):
    audit_report_version: int = 0
    vulnerabilities: dict[str, _NpmVulnerability] = {}
    message: str = ""


class _NpmPackage(Record, frozen=True):
    name: str
    version: str
    key: str  # in the repository's lock


async def _audit(context: Context, npm: Path, path: str, folder: Path) -> FileAudit:
    text = read_text(context, path)
    try:
        packages = list(_third_party_packages(msgspec.json.decode(text, type=_NpmLock)))
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unavailable(f"{path} cannot be read: {error}.", "Write it again with `npm install`.") from None

    released: dict[tuple[str, str], _NpmPackage] = {}
    unreleased = []
    for package in packages:
        if _NAME.fullmatch(package.name) and _VERSION.fullmatch(package.version):
            released.setdefault((package.name, package.version), package)
        else:
            unreleased.append(package.key)
    gap = gap_naming("no released version", unreleased)
    if not released:
        return FileAudit(gap=gap)

    nodes = {f"node_modules/p{number}": package for number, package in enumerate(released.values())}
    _write_project(folder, nodes)
    report = await _run_npm(context, npm, folder)
    hits = []
    for vulnerability in report.vulnerabilities.values():
        hits += _hits(path, text, vulnerability, nodes)
    return FileAudit(hits, gap)


def _third_party_packages(lock: _NpmLock) -> Iterator[_NpmPackage]:
    if not lock.packages:
        yield from _v1_packages(lock.dependencies)
    for key, entry in lock.packages.items():
        if "node_modules/" in key and not entry.link:
            name = entry.name or key.rpartition("node_modules/")[2]
            yield _NpmPackage(name, entry.version, key)


def _v1_packages(dependencies: dict[str, _NpmV1LockEntry]) -> Iterator[_NpmPackage]:
    for key, entry in dependencies.items():
        if entry.version.startswith("npm:"):  # an alias
            name, _, version = entry.version.removeprefix("npm:").rpartition("@")
            yield _NpmPackage(name, version, key)
        elif not entry.version.startswith("file:") or entry.version.endswith(".tgz"):
            yield _NpmPackage(key, entry.version, key)
        yield from _v1_packages(entry.dependencies)


def _write_project(folder: Path, nodes: dict[str, _NpmPackage]) -> None:
    """Writes a manifest and a lock with each package as a plain dependency under an alias.

    That way no flag, link or address in the repository's lock has a say.
    """
    aliases = {}
    entries = {}
    for node, package in nodes.items():
        aliases[node.removeprefix("node_modules/")] = f"npm:{package.name}@{package.version}"
        entries[node] = {"name": package.name, "version": package.version}
    manifest = {"name": "quality-studio", "dependencies": aliases}
    lock = {"lockfileVersion": 3, "packages": {"": manifest, **entries}}
    (folder / "package.json").write_bytes(msgspec.json.encode(manifest))
    (folder / "package-lock.json").write_bytes(msgspec.json.encode(lock))


async def _run_npm(context: Context, npm: Path, folder: Path) -> _NpmReport:
    command: list[str | Path] = [npm, "audit", *_FLAGS.split(), "--prefix", folder, "--cache", folder / "cache"]
    outcome = await run_tool(context, command, cwd=folder)
    report = _NpmReport()
    if outcome.stdout:
        report = read_json("npm", outcome.stdout, _NpmReport)
    if report.message:
        raise Unavailable(f"npm could not audit: {one_line(report.message, 400)}", "Check `npm config get registry`.")
    # It exits with 1 both when it finds advisories and when it fails.
    found_advisories = outcome.code == 1 and len(report.vulnerabilities) > 0
    if report.audit_report_version != 2 or (outcome.code != 0 and not found_advisories):
        raise failed("npm", outcome, "The audit needs npm 7 or newer.")
    return report


def _hits(path: str, text: str, vulnerability: _NpmVulnerability, nodes: dict[str, _NpmPackage]) -> list[Hit]:
    advisories = [cause for cause in vulnerability.via if isinstance(cause, _NpmAdvisory)]
    if not advisories or vulnerability.nodes == [""]:  # npm may list our own project as well
        return []
    packages = [nodes[node] for node in vulnerability.nodes if node]
    outermost = min(packages, key=lambda package: (len(package.key), package.key))
    entry_offset = 0
    if entry := re.search(rf'"{re.escape(outermost.key)}"\s*:\s*\{{', text):
        entry_offset = entry.start()
    place = find_mention(text, outermost.key, entry_offset)

    hits = []
    for advisory in advisories:
        url = advisory.url or ""
        hit = advisory_hit(
            path,
            place,
            package=outermost.name,
            version=outermost.version if len(packages) == 1 else advisory.range,
            advisory=advisory_id(url) or str(advisory.source),
            severity=advisory.severity or "",
            summary=advisory.title or "",
            references=[url],
            fixed_in=re.findall(r"<\s*(\d\S*)", advisory.range),
        )
        hits.append(hit)
    return hits


SENSOR = lock_sensor(
    NPM_AUDIT,
    _audit,
    program="npm",
    install="Install Node.js, which brings npm, or install osv-scanner.",
    applies_to="package-lock.json, npm-shrinkwrap.json, and a package.json whose dependencies are not locked",
)
