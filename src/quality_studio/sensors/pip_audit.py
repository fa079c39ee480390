"""pip-audit, on the pins of a requirement file. It never runs pip, which could run a package's code."""

from pathlib import Path

import msgspec

from quality_studio.sensors.contract import Context
from quality_studio.sensors.dependencies.audit import FileAudit, advisory_hit, gap_naming, read_text
from quality_studio.sensors.dependencies.files import dependency_files
from quality_studio.sensors.dependencies.lock_sensor import lock_sensor
from quality_studio.sensors.dependencies.ownership import PIP_AUDIT
from quality_studio.sensors.dependencies.requirements import Pin, read_requirements, write_pins
from quality_studio.sensors.tools import run_tool
from quality_studio.system.tools import failed, read_json

_FLAGS = "--no-deps --disable-pip --format json --output stdout --desc on --aliases on --progress-spinner off"


class _PipAdvisory(msgspec.Struct):
    id: str
    fix_versions: list[str] = []
    aliases: list[str] = []
    description: str = ""


class _PipDependency(msgspec.Struct):
    name: str
    vulns: list[_PipAdvisory] | None = None  # absent for one that was skipped


class _PipReport(msgspec.Struct):
    dependencies: list[_PipDependency]


async def _audit(context: Context, program: Path, path: str, folder: Path) -> FileAudit:
    text = read_text(context, path)
    requirements = read_requirements(path, text)
    hits = []
    skipped = []
    for pins in requirements.pin_batches():
        advisories = await _advisories_by_package(context, program, pins, folder)
        for pin in pins:
            if pin.name not in advisories:
                skipped.append(pin.name)
                continue
            for advisory in advisories[pin.name]:
                hit = advisory_hit(
                    path,
                    pin.place(text),
                    package=pin.name,
                    version=pin.version,
                    advisory=advisory.id,
                    summary=advisory.description,
                    references=sorted(advisory.aliases),
                    fixed_in=advisory.fix_versions,
                )
                hits.append(hit)
    gap = requirements.gap(dependency_files(context).requirement_files) or gap_naming("pip-audit skipped", skipped)
    return FileAudit(hits, gap)


async def _advisories_by_package(
    context: Context, program: Path, pins: list[Pin], folder: Path
) -> dict[str, list[_PipAdvisory]]:
    """Runs pip-audit on the pins. A package that it skipped is not in the result."""
    file = folder / "requirements.txt"
    write_pins(file, pins)
    command: list[str | Path] = [program, "-r", file, *_FLAGS.split(), "--cache-dir", folder / "cache"]
    outcome = await run_tool(context, command, cwd=folder)
    if not outcome.stdout:
        raise failed("pip-audit", outcome)
    advisories = {}
    for dependency in read_json("pip-audit", outcome.stdout, _PipReport).dependencies:
        if dependency.vulns is not None:
            advisories[dependency.name] = dependency.vulns
    # It exits with 1 both when it finds advisories and when it fails.
    found_advisories = outcome.code == 1 and any(advisories.values())
    if outcome.code != 0 and not found_advisories:
        raise failed("pip-audit", outcome)
    return advisories


SENSOR = lock_sensor(
    PIP_AUDIT,
    _audit,
    program="pip-audit",
    install="Run `pipx install pip-audit`, or install osv-scanner.",
    applies_to="requirement files, pylock.toml, and a Python manifest whose dependencies are not locked",
)
