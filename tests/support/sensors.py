"""Runs one sensor on a test project."""

import os
from unittest import mock

from quality_studio.sensors.contract import Context
from quality_studio.sensors.runner import run_sensors
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system.repository import Repository
from quality_studio.system.sensor_settings import SensorSettings


def sense(project, sensor, *, trusted=False, **settings):
    """In the project's own environment: put the programs on `project.env["PATH"]` first."""
    with mock.patch.dict(os.environ, project.env, clear=True):
        context = Context(WorkingTree(Repository(project.root.resolve())), SensorSettings(**settings), trusted)
        [result] = run_sensors(context, [sensor])
    return result
