"""Runs sensors side by side. Whatever goes wrong with one makes it unavailable, and the others go on."""

import asyncio
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec.structs import replace

from quality_studio.formats.record import Record, timestamp
from quality_studio.sensors.contract import Context, Scan, Sensor
from quality_studio.source.secrets import mask
from quality_studio.system.text import one_line, printable
from quality_studio.system.tools import Unavailable

_NOTHING = Scan(version="unknown", covered=frozenset())


class Result(Record, frozen=True):
    id: str
    targets: frozenset[str]
    scan: Scan = _NOTHING
    failure: str | None = None  # why nothing was checked
    fix: str | None = None
    scanned_at: str = ""

    def why_not(self, path: str) -> str:
        return self.scan.gaps.get(path, "the tool passed over it")

    def why_unchecked(self, paths: Iterable[str]) -> str | None:
        """None only if every target among the paths was really checked."""
        missed = sorted(path for path in paths if path in self.targets and path not in self.scan.covered)
        if not missed:
            return None
        more = f" and {len(missed) - 1} more" * (len(missed) > 1)
        return self.failure or one_line(f"{printable(missed[0])}{more} not checked: {self.why_not(missed[0])}", 1000)

    @property
    def unavailable(self) -> str | None:
        return self.why_unchecked(self.targets)


def check_sensor(context: Context, sensor: Sensor, wanted: Callable[[str], bool] = bool) -> Result:
    """What can be told without a scan: the targets, and a failure that is certain."""
    targets, failure, fix = None, None, None
    try:
        targets = frozenset(filter(wanted, sensor.targets(context)))
        if targets:
            sensor.check(context, sorted(targets))
    except Exception as error:
        failure, fix = _failure(context, sensor, error)
    if targets is None:  # it could have applied to any file
        targets = frozenset(filter(wanted, context.tree.listed))
    return Result(sensor.id, targets, failure=failure, fix=fix, scanned_at=timestamp())


def run_sensors(context: Context, sensors: Iterable[Sensor], wanted: Callable[[str], bool] = bool) -> list[Result]:
    """`wanted` narrows the targets. Call it outside an event loop."""
    checked = [(sensor, check_sensor(context, sensor, wanted)) for sensor in sensors]
    if all(result.failure or not result.targets for _, result in checked):
        return [result for _, result in checked]

    async def run_all() -> list[Result]:
        return await asyncio.gather(*(_run(context, sensor, result) for sensor, result in checked))

    return asyncio.run(run_all())


async def _run(context: Context, sensor: Sensor, result: Result) -> Result:
    if result.failure or not result.targets:
        return result
    with tempfile.TemporaryDirectory(prefix="quality-", ignore_cleanup_errors=True) as folder:
        try:
            scan = await sensor.scan(context, sorted(result.targets), Path(folder))
        except Exception as error:
            failure, fix = _failure(context, sensor, error, folder)
            return replace(result, failure=failure, fix=fix)
    gaps = {path: _storable(context, why, folder) for path, why in scan.gaps.items()}
    return replace(result, targets=result.targets - scan.not_applicable, scan=replace(scan, gaps=gaps))


def _failure(context: Context, sensor: Sensor, error: Exception, scratch: str | None = None) -> tuple[str, str | None]:
    known = error if isinstance(error, Unavailable) else Unavailable(f"{sensor.id} broke down: {error!r}")
    return _storable(context, known.reason, scratch), known.fix


def _storable(context: Context, text: str, scratch: str | None = None) -> str:
    """Stored documents hold no secret and no absolute path."""
    places = {scratch: "<scratch>", context.repository.prefix: "", str(context.root): ".", str(Path.home()): "~"}
    for place, name in places.items():
        text = text.replace(place, name) if place and len(place) > 1 else text
    return one_line(printable(mask(text)), 1000)
