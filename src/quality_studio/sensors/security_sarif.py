"""Reads the SARIF reports of security tools. Unlike those of the `sarif` sensor, their results cap the grade."""

from quality_studio.sensors.sarif.sensor import sarif_sensor

SENSOR = sarif_sensor("security-sarif", kinds=("security",), aspect="input-validation", setting="security_sarif")
