"""Line coverage, from the reports that a test run left behind. It never runs tests."""

from quality_studio.sensors.coverage.sensor import SENSOR

__all__ = ["SENSOR"]
