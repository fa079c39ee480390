"""The sensors, in the order in which they are shown."""

from collections.abc import Collection, Iterable

from quality_studio.errors import QualityError
from quality_studio.formats.words import Kind
from quality_studio.sensors import (
    coverage,
    dotnet_audit,
    eslint,
    gitleaks,
    npm_audit,
    osv_scanner,
    pip_audit,
    roslyn,
    ruff,
    tsc,
)
from quality_studio.sensors.contract import Sensor
from quality_studio.sensors.sarif.sensors import SARIF, SECURITY_SARIF
from quality_studio.system.sensor_settings import SensorSettings

_MODULES = (gitleaks, npm_audit, pip_audit, dotnet_audit, osv_scanner, ruff, eslint, tsc, roslyn, coverage)
SENSORS: tuple[Sensor, ...] = (*(module.SENSOR for module in _MODULES), SARIF, SECURITY_SARIF)


def named(ids: Iterable[str]) -> list[Sensor]:
    by_id = {sensor.id: sensor for sensor in SENSORS}
    ids = dict.fromkeys(name.lower() for name in ids)
    if unknown := [name for name in ids if name not in by_id]:
        raise QualityError("no-such-sensor", f"There is no sensor `{unknown[0]}`.", f"Use one of: {', '.join(by_id)}.")
    return [by_id[name] for name in ids]


def enabled(settings: SensorSettings, kinds: Collection[Kind]) -> list[Sensor]:
    disabled = named(settings.disabled)
    return [sensor for sensor in SENSORS if sensor not in disabled and not set(sensor.kinds).isdisjoint(kinds)]
