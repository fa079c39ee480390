"""Runs one sensor on a test project."""

import os
from unittest import mock

from quality_studio.repo.repository import Repository
from quality_studio.repo.sensor_settings import SensorSettings
from quality_studio.sensors.contract import Context
from quality_studio.sensors.runner import run_sensors
from quality_studio.units.sources import Sources


def sense(project, sensor, *, trusted=False, **settings):
    """In the project's own environment: put the programs on `project.env["PATH"]` first."""
    with mock.patch.dict(os.environ, project.env, clear=True):
        context = Context(Sources(Repository(project.root.resolve())), SensorSettings(**settings), trusted)
        [result] = run_sensors(context, [sensor])
    return result
