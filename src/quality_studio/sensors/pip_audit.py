"""pip-audit, on the pins of a requirement file. It never runs pip, which could run a package's code."""

from pathlib import Path

import msgspec

from quality_studio.sensors.contract import Context
from quality_studio.sensors.dependencies.audit import Audit, advisory_hit, listing, read_text
from quality_studio.sensors.dependencies.claims import PIP, claims_of
from quality_studio.sensors.dependencies.lock_sensor import lock_sensor
from quality_studio.sensors.dependencies.requirements import read_requirements
from quality_studio.sensors.tools import run_tool
from quality_studio.system.tools import failed, read_json

_FLAGS = "--no-deps --disable-pip --format json --output stdout --desc on --aliases on --progress-spinner off"


class _Advisory(msgspec.Struct):
    id: str
    fix_versions: list[str] = []
    aliases: list[str] = []
    description: str = ""


class _Dependency(msgspec.Struct):
    name: str
    vulns: list[_Advisory] | None = None  # absent for one that was skipped


class _Report(msgspec.Struct):
    dependencies: list[_Dependency]


async def _advisories(context: Context, program: Path, pins: Path) -> dict[str, list[_Advisory] | None]:
    command: list[str | Path] = [program, "-r", pins, *_FLAGS.split(), "--cache-dir", pins.parent / "cache"]
    outcome = await run_tool(context, command, cwd=pins.parent)
    if not outcome.stdout:
        raise failed("pip-audit", outcome)
    found = {item.name: item.vulns for item in read_json("pip-audit", outcome.stdout, _Report).dependencies}
    if outcome.code not in (0, any(found.values())):
        raise failed("pip-audit", outcome)
    return found


async def _audit(context: Context, program: Path, path: str, folder: Path) -> Audit:
    claims = claims_of(context)
    text = read_text(context, path)
    requirements, file = read_requirements(path, text), folder / "requirements.txt"
    hits, skipped = [], []
    for pins in requirements.write_pins(file):
        advisories = await _advisories(context, program, file)
        skipped += [pin.name for pin in pins if advisories.get(pin.name) is None]
        hits += [
            advisory_hit(
                path,
                pin.place(text),
                package=pin.name,
                version=pin.version,
                advisory=advisory.id,
                summary=advisory.description,
                references=sorted(advisory.aliases),
                fixed_in=advisory.fix_versions,
            )
            for pin in pins
            for advisory in advisories.get(pin.name) or ()
        ]
    return Audit(hits, requirements.gap(claims.requirements) or listing("pip-audit skipped", skipped))


SENSOR = lock_sensor(
    PIP,
    _audit,
    program="pip-audit",
    install="Run `pipx install pip-audit`, or install osv-scanner.",
    applies_to="requirement files, pylock.toml, and a Python manifest whose dependencies are not locked",
)
