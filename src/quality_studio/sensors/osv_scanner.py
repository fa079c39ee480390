"""osv-scanner, on a copy of each lock file that no other audit reads."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from quality_studio.formats.finding import Range
from quality_studio.sensors.contract import Context, Hit
from quality_studio.sensors.dependencies.audit import Audit, advisory_hit, listing, place_of, read_text
from quality_studio.sensors.dependencies.claims import LOCK_NAMES, OSV, claims_of, name_of
from quality_studio.sensors.dependencies.lock_sensor import lock_sensor
from quality_studio.sensors.dependencies.requirements import read_requirements
from quality_studio.sensors.severities import cvss_severity
from quality_studio.sensors.tools import run_tool
from quality_studio.system.tools import Unavailable, failed, read_json

_DATABASE = "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY"
# Resolving would ask the registries that a file names, and call analysis would build the code.
_FLAGS = "scan source --format json --all-packages --all-vulns --no-resolve --no-call-analysis=go"
_NO_PACKAGES = 128


class _Package(msgspec.Struct):
    name: str = ""
    version: str = ""


class _Span(msgspec.Struct):
    type: str = ""
    events: list[dict[str, str]] = []


class _Affected(msgspec.Struct):
    package: _Package = msgspec.field(default_factory=_Package)
    ranges: list[_Span] = []


class _Advisory(msgspec.Struct):
    id: str
    summary: str = ""
    affected: list[_Affected] = []
    database_specific: dict[str, object] = {}


class _Group(msgspec.Struct):
    """Advisories of several databases about one fault."""

    ids: list[str]
    aliases: list[str] | None = None
    max_severity: str = ""


class _Scanned(msgspec.Struct):
    package: _Package
    vulnerabilities: list[_Advisory] = []
    groups: list[_Group] = []


class _Source(msgspec.Struct):
    packages: list[_Scanned]


class _Report(msgspec.Struct):
    results: list[_Source]


async def _scan_copy(context: Context, program: Path, copy: Path) -> list[_Scanned]:
    settings = copy.with_name("osv-scanner.toml")
    settings.touch()
    offline = ["--offline"] if os.environ.get(_DATABASE) else []
    command: list[str | Path] = [program, *_FLAGS.split(), *offline, "--config", settings, "-L", copy.name]
    outcome = await run_tool(context, command, cwd=copy.parent)
    if outcome.code == _NO_PACKAGES:
        return []
    if b"could not load db" in outcome.stderr:
        raise failed("osv-scanner", outcome, f"Download the offline database, or unset {_DATABASE}.")
    if outcome.code not in (0, 1) or not outcome.stdout:
        raise failed("osv-scanner", outcome)
    sources = read_json("osv-scanner", outcome.stdout, _Report).results
    packages = [scanned for source in sources for scanned in source.packages]
    if outcome.code and not any(scanned.groups for scanned in packages):
        raise failed("osv-scanner", outcome)
    return packages


async def _audit(context: Context, program: Path, path: str, folder: Path) -> Audit:
    claims = claims_of(context)
    text = read_text(context, path)
    if path in claims.requirements:
        return await _audit_pins(context, program, path, text, folder / "requirements.txt")
    copy = folder / LOCK_NAMES[name_of(path)].replace("npm-shrinkwrap", "package-lock")
    copy.write_bytes(text.encode())
    packages = await _scan_copy(context, program, copy)
    if not packages and not claims.has_empty_manifest(path):
        raise Unavailable(f"osv-scanner found no package in {path}.", "Write the lock file again, or remove it.")
    vulnerable = (scanned for scanned in packages if scanned.groups)
    return Audit([hit for scanned in vulnerable for hit in _hits(path, _place(text, scanned.package), scanned)])


async def _audit_pins(context: Context, program: Path, path: str, text: str, copy: Path) -> Audit:
    requirements = read_requirements(path, text)
    hits: list[Hit] = []
    skipped = []
    for pins in requirements.write_pins(copy):
        found = {str(canonicalize_name(item.package.name)): item for item in await _scan_copy(context, program, copy)}
        for pin in pins:
            if pin.name not in found:
                skipped.append(pin.name)
            elif found[pin.name].groups:
                hits += _hits(path, pin.place(text), found[pin.name])
    return Audit(hits, requirements.gap(claims_of(context).requirements) or listing("osv-scanner skipped", skipped))


def _place(text: str, package: _Package) -> Range | None:
    """In a TOML lock, the package's own entry and not its first use."""
    return place_of(text, package.name, max(0, text.find(f'\nname = "{package.name}"')))


def _hits(path: str, place: Range | None, scanned: _Scanned) -> Iterator[Hit]:
    for group in scanned.groups:
        advisories = [advisory for advisory in scanned.vulnerabilities if advisory.id in group.ids]
        yield advisory_hit(
            path,
            place,
            package=scanned.package.name,
            version=scanned.package.version,
            advisory=min(group.ids),
            severity=_severity(group, advisories),
            summary=next((advisory.summary for advisory in advisories if advisory.summary), ""),
            references=group.aliases or (),
            fixed_in=_fixes(scanned.package.name, advisories),
        )


def _severity(group: _Group, advisories: list[_Advisory]) -> str:
    """By the CVSS score, else by the database's own word."""
    if group.max_severity.replace(".", "", 1).isdecimal():
        return cvss_severity(float(group.max_severity)) or "info"
    words = (advisory.database_specific.get("severity") for advisory in advisories)
    return next((word for word in words if isinstance(word, str)), "")


def _fixes(name: str, advisories: list[_Advisory]) -> Iterator[str]:
    for affected in (affected for advisory in advisories for affected in advisory.affected):
        if canonicalize_name(affected.package.name) == canonicalize_name(name):
            events = (event for span in affected.ranges if span.type != "GIT" for event in span.events)
            yield from (event["fixed"] for event in events if "fixed" in event)


SENSOR = lock_sensor(
    OSV,
    _audit,
    program="osv-scanner",
    install="Install osv-scanner 2.2 or newer.",
    applies_to="the lock files that no other audit reads, and theirs where their program is absent",
)
