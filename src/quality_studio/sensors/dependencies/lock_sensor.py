"""Builds the audits that work on a copy of a lock, and so need no trust."""

from functools import partial
from pathlib import Path

from quality_studio.sensors.contract import Context, Scan, Sensor
from quality_studio.sensors.dependencies.audit import Auditor, FileAudit, audit_each
from quality_studio.sensors.dependencies.files import dependency_files
from quality_studio.sensors.dependencies.ownership import absent_files_of, files_audited_by
from quality_studio.sensors.scans import name_first
from quality_studio.sensors.tools import require_program
from quality_studio.system.tools import Unavailable


def lock_sensor(sensor_id: str, audit_lock: Auditor, *, program: str, install: str, applies_to: str) -> Sensor:
    """Returns a sensor that calls `audit_lock` for each of its locks. `install` says how to get the program."""

    def check(context: Context, targets: list[str]) -> None:
        _require_a_lock(context, targets)  # first, since without one it would not help to install the program
        require_program(context, program, install)

    async def audit(context: Context, executable: Path, path: str, folder: Path) -> FileAudit:
        if reason := dependency_files(context).unlocked.get(path):
            return FileAudit(gap=reason)
        return await audit_lock(context, executable, path, folder)

    async def scan(context: Context, targets: list[str], scratch: Path) -> Scan:
        return await audit_each(context, require_program(context, program, install), targets, scratch, audit)

    return Sensor(
        id=sensor_id,
        kinds=("security",),
        aspect="dependencies",
        applies_to=applies_to,
        uses_network=True,
        targets=partial(files_audited_by, sensor_id),
        absent=partial(absent_files_of, sensor_id),
        check=check,
        scan=scan,
    )


def _require_a_lock(context: Context, targets: list[str]) -> None:
    """Raises `Unavailable` if every target is a manifest that no lock covers."""
    unlocked = dependency_files(context).unlocked
    if all(path in unlocked for path in targets):
        reason = f"{name_first(targets)} cannot be audited: {unlocked[targets[0]]}."
        raise Unavailable(reason, "Write or renew the lock file, and do not let git ignore it.")
