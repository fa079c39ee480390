"""The shape of the audits that work on a copy of a lock, and so need no trust."""

from pathlib import Path

from quality_studio.sensors.contract import Context, Scan, Sensor
from quality_studio.sensors.dependencies.audit import Audit, Auditor, audit_each
from quality_studio.sensors.dependencies.claims import claims_of
from quality_studio.sensors.tools import require_program


def lock_sensor(sensor_id: str, audit_lock: Auditor, *, program: str, install: str, applies_to: str) -> Sensor:
    def check(context: Context, targets: list[str]) -> None:
        claims_of(context).refuse_if_unlocked(targets)
        require_program(context, program, install)

    async def audit(context: Context, found: Path, path: str, folder: Path) -> Audit:
        why = claims_of(context).unlocked.get(path)
        return Audit(gap=why) if why else await audit_lock(context, found, path, folder)

    async def scan(context: Context, targets: list[str], scratch: Path) -> Scan:
        return await audit_each(context, require_program(context, program, install), targets, scratch, audit)

    return Sensor(
        id=sensor_id,
        kinds=("security",),
        aspect="dependencies",
        targets=lambda context: claims_of(context).targets(sensor_id),
        check=check,
        scan=scan,
        applies_to=applies_to,
        uses_network=True,
    )
