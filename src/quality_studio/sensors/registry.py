"""The list of sensors. To add one, write a module that defines `SENSOR`, and name it in `_MODULES`."""

from collections.abc import Collection, Iterable
from importlib import import_module

from quality_studio.errors import QualityError
from quality_studio.formats.words import Kind
from quality_studio.sensors.contract import Sensor
from quality_studio.system.sensor_settings import SensorSettings

# In the order in which the sensors are shown.
_MODULES = (
    "gitleaks",
    "npm_audit",
    "pip_audit",
    "dotnet_audit",
    "osv_scanner",
    "ruff",
    "eslint",
    "tsc",
    "roslyn",
    "coverage.sensor",
    "sarif.sensor",
    "security_sarif",
)
SENSORS: tuple[Sensor, ...] = tuple(import_module(f"quality_studio.sensors.{name}").SENSOR for name in _MODULES)


def named(ids: Iterable[str]) -> list[Sensor]:
    """Returns the sensors with these ids, each once. Letter case does not matter."""
    by_id = {sensor.id: sensor for sensor in SENSORS}
    sensors = []
    for given_id in ids:
        name = given_id.lower()
        if name not in by_id:
            raise QualityError("no-such-sensor", f"There is no sensor `{name}`.", f"Use one of: {', '.join(by_id)}.")
        if by_id[name] not in sensors:
            sensors.append(by_id[name])
    return sensors


def enabled(settings: SensorSettings, kinds: Collection[Kind]) -> list[Sensor]:
    """Returns the sensors that serve any of these kinds and that the user has not switched off."""
    disabled = named(settings.disabled)
    return [sensor for sensor in SENSORS if sensor not in disabled and not set(sensor.kinds).isdisjoint(kinds)]
