"""An ordinary review brings the sensor evidence of fresh units up to date, with no call."""

import json
import os
from pathlib import Path

import pytest

from quality_studio.formats.review import read_review
from tests.sensors.analyzers.driver import install, real, script
from tests.sensors.analyzers.test_sarif_reader import log, result
from tests.sensors.coverage.test_coverage import lcov
from tests.support.shared import assert_valid_sidecars

pytestmark = pytest.mark.slow

SOURCES = {"a.py": "def run():\n    print(nope)\n", "b.py": "x = 1\n"}
UNPARSED = [{"toolExecutionNotifications": [{"level": "warning", "message": {"text": "Syntax error at line a.py:1:"}}]}]


def evidence(project, sensor, path="a.py", kind="code", level="file"):
    """Whether the sensor checked the unit, and the rules that it found broken; None if it says nothing."""
    for stored in read_review(json.dumps(project.sidecar(path, kind, level))).deterministic_evidence or ():
        if stored.provenance.sensor_id == sensor:
            return stored.available, [finding.rule_id.partition(":")[2] for finding in stored.findings]
    return None


def renew(project, *arguments):
    assert project.review(*arguments)["operations"] == 0


def assert_nothing_is_written(project, *arguments):
    before = {file: file.stat().st_mtime_ns for file in project.sidecar_files()}
    renew(project, *arguments)
    assert {file: file.stat().st_mtime_ns for file in project.sidecar_files()} == before


def switch_off(project, *sensors):
    project.env["QUALITY_CONFIG_DIR"] = str(project.folder)
    (project.folder / "config.toml").write_text(f"[sensors]\ndisabled = {list(sensors)}\n")


@pytest.mark.programs
def test_a_tool_that_comes_is_used_and_one_that_goes_erases_nothing(project):
    project.write(SOURCES)
    project.review("--level", "all")
    assert evidence(project, "ruff") == (False, [])
    assert_nothing_is_written(project, "--level", "all")

    install(project, "ruff")
    renew(project, "--level", "all")
    for path, level in (("a.py", "file"), ("a.py", "function"), (".", "project")):
        assert evidence(project, "ruff", path, level=level) == (True, ["F821"])
    assert project.ask("findings")["sensorGaps"] == []
    assert_valid_sidecars(project.sidecars())
    assert_nothing_is_written(project, "--level", "all")

    project.commit()
    assert_nothing_is_written(project.clone(), "--level", "all")
    switch_off(project, "ruff")
    assert_nothing_is_written(project, "--level", "all")


@pytest.mark.programs
def test_a_fresh_file_is_scanned_again_only_when_the_setup_changes(project):
    calls = project.folder / "calls"
    script(Path(project.env["PATH"]) / "ruff", f'echo "$@" >> {calls}; exec {real("ruff")} "$@"')
    project.write(SOURCES | {"broken.py": "def (:\n"})
    project.review()
    calls.unlink()
    assert_nothing_is_written(project)
    assert not calls.exists()

    project.write({"ruff.toml": 'lint.select = ["T201"]'})
    renew(project, "b.py")
    renew(project)
    assert evidence(project, "ruff") == (True, ["T201"])
    project.write({"ruff.toml": 'exclude = ["a.py"]'})
    renew(project)
    assert evidence(project, "ruff") == (False, ["T201"])


@pytest.mark.programs
def test_trust_and_a_mended_project_reach_fresh_files(project):
    install(project, "eslint")
    project.write({"eslint.config.js": 'module.exports = require("./rules");\n', "a.js": "nope();\n"})
    project.review()
    assert "not trusted" in project.ask("findings")["sensorGaps"][0]["reason"]
    project.ask("trust")
    renew(project)
    assert "./rules" in project.ask("findings")["sensorGaps"][0]["reason"]
    project.write({"rules.json": '[{"rules": {"no-undef": "error"}}]'})
    renew(project)
    assert evidence(project, "eslint", "a.js") == (True, ["no-undef"])


def test_a_newer_report_replaces_the_evidence_and_an_absent_or_older_one_does_not(project):
    project.write(SOURCES | {".gitignore": "*.sarif\n", ".quality/config.toml": '[sensors]\nsarif = ["r.sarif"]\n'})
    project.review()
    project.write({"r.sarif": log([result(ruleId="OLD")]), "lcov.info": lcov("a.py")})
    renew(project)
    assert (evidence(project, "sarif"), evidence(project, "sarif", "b.py")) == ((True, ["OLD"]), None)
    assert evidence(project, "coverage") == (True, [])
    project.write({"r.sarif": log([result(ruleId="NEW")])})
    renew(project)
    assert evidence(project, "sarif") == (True, ["NEW"])

    os.utime(project.root / "r.sarif", (1000, 1000))
    assert_nothing_is_written(project)
    (project.root / "r.sarif").unlink()
    (project.root / "lcov.info").unlink()
    assert_nothing_is_written(project)
    project.write({"r.sarif": log([])})
    renew(project)
    assert evidence(project, "sarif") is None


def test_a_verdict_follows_the_report_and_outlasts_its_sensor(project):
    security = ("--kind", "security")
    switch_off(project, "gitleaks")
    project.write(SOURCES | {".quality/config.toml": '[sensors]\nsecurity_sarif = ["r.sarif"]\n'})
    project.write({"r.sarif": log([result(ruleId="R")])})
    project.review(*security)
    os.utime(project.root / "r.sarif", (1000, 1000))
    renew(project, *security)
    assert evidence(project, "security-sarif", kind="security") == (True, ["R"])

    project.write({"r.sarif": log([], invocations=UNPARSED)})
    renew(project, *security)
    assert evidence(project, "security-sarif", kind="security") == (False, ["R"])
    assert project.sidecar("a.py", "security")["security"]["verdict"] == "unavailable"
    switch_off(project, "gitleaks", "security-sarif")
    assert_nothing_is_written(project, *security)


def test_switching_off_a_missing_tool_lifts_its_complaint(project):
    project.write(SOURCES)
    project.review()
    switch_off(project, "ruff")
    renew(project)
    assert evidence(project, "ruff") is None
