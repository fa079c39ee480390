"""Sensors, their results, and the entry points."""

from litestar import get, post

from quality_studio.formats.boundary import Boundary
from quality_studio.formats.record import Record
from quality_studio.server.shown import ShownSensorReport, shown_sensor_report
from quality_studio.server.studio import Studio
from quality_studio.state.boundaries import boundaries_of
from quality_studio.state.sensors import SensorState, boundary_gaps, last_sensor_reports, sensor_reports, sensor_states


class SensorRequest(Record, frozen=True, forbid_unknown_fields=True):
    ids: list[str] = []  # none means all that apply


class SensorResult(Record, frozen=True):
    report: ShownSensorReport
    changed: list[str]  # the files of the report that were edited or removed since


@get("/sensors", sync_to_thread=True)
def sensors(studio: Studio) -> list[SensorState]:
    return sensor_states(studio.cache.state, studio.settings.sensors)


@post("/sensors/run", status_code=200, sync_to_thread=True)
def run_sensors(studio: Studio, data: SensorRequest) -> list[ShownSensorReport]:
    """The audits ask an advisory service. Trust can be given only on the command line."""
    reports = sensor_reports(studio.cache.state, studio.settings.sensors, data.ids)
    return [shown_sensor_report(report) for report in reports]


@get("/sensors/results", sync_to_thread=True)
def results(studio: Studio) -> list[SensorResult]:
    """What each sensor found when it last ran, from here or by `quality sensors run`."""
    reports = last_sensor_reports(studio.cache.state)
    return [SensorResult(report=shown_sensor_report(report), changed=changed) for report, changed in reports]


@get("/boundaries", sync_to_thread=True)
def boundaries(studio: Studio) -> list[Boundary]:
    return boundaries_of(studio.cache.state)


@get("/boundaries/not-covered", sync_to_thread=True)
def boundaries_not_covered(studio: Studio) -> dict[str, str]:
    """The files whose entry points may be missing, with the reason."""
    return boundary_gaps(studio.cache.state)


ROUTES = (sensors, run_sensors, results, boundaries, boundaries_not_covered)
