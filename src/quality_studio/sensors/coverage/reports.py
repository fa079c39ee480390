"""Finds coverage reports, and tells their formats apart by content."""

import os
import posixpath
import re

import msgspec

from quality_studio.formats import layout
from quality_studio.formats.record import Unreadable
from quality_studio.sensors.contract import Context
from quality_studio.sensors.coverage.json_reports import read_json
from quality_studio.sensors.coverage.measured import CoverageReport
from quality_studio.sensors.coverage.text_reports import read_go, read_lcov
from quality_studio.sensors.coverage.xml_reports import read_xml
from quality_studio.source.file_types import is_manifest
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode
from quality_studio.system.tools import MAX_REPORT_BYTES, Unavailable

# Relative to the root or to the folder of a module.
_USUAL_PLACES = (
    "lcov.info",
    "coverage.info",
    "coverage.lcov",
    "coverage.xml",
    "cobertura.xml",
    "coverage.cobertura.xml",
    "coverage.json",
    "coverage.out",
    "cover.out",
    "coverage/lcov.info",
    "coverage/cobertura-coverage.xml",
    "coverage/coverage-final.json",
    "target/site/jacoco/jacoco.xml",
    "target/site/jacoco-aggregate/jacoco.xml",
    "build/reports/jacoco/test/jacocoTestReport.xml",
    "build/reports/kover/report.xml",
)
_FORMAT_START = re.compile(r"\s*(?:(?P<xml><)|(?P<json>\{)|(?P<go>mode:)|(?P<lcov>TN:|SF:|#|EOF))")
_OUTSIDE_REPOSITORY = re.compile(r"/|[A-Za-z]:|\.\.(/|$)")
COVERAGE_FIX = "Run the tests with coverage again, or name the right reports in `coverage` under [sensors]."


def find_reports(context: Context) -> list[str]:
    """Returns the reports that the settings name, or else those that lie in the usual places."""
    if context.settings.coverage:
        return sorted({_path_in_repository(path) for path in context.settings.coverage})
    repository = context.repository
    candidates = set()
    for folder in _module_folders(context):
        for place in _USUAL_PLACES:
            candidates.add(layout.join(folder, place))
        results = layout.join(folder, "TestResults")  # `dotnet test` makes a folder in it for each run
        for test_run in repository.names_in(results):
            candidates.add(f"{results}/{test_run}/coverage.cobertura.xml")
    return sorted(path for path in candidates if os.path.isfile(repository.prefix + path))


def _module_folders(context: Context) -> set[str]:
    folders = {"."}
    for path in context.tree.listed:
        if is_manifest(posixpath.basename(path)) and "/node_modules/" not in f"/{path}":
            folders.add(layout.folder_of(path))
    return folders


def _path_in_repository(setting: str) -> str:
    path = posixpath.normpath(setting.replace("\\", "/"))
    if _OUTSIDE_REPOSITORY.match(path) or "\0" in path:
        raise Unavailable(f"The coverage report {setting} is no relative path within the repository.", COVERAGE_FIX)
    return path


def read_report(repository: Repository, path: str) -> CoverageReport:
    try:
        data = repository.read(path, MAX_REPORT_BYTES)
        if data is None:
            raise Unreadable("does not exist")
        return parse_report(data)
    except Unreadable as error:
        raise Unavailable(f"The coverage report {path} {error}.", COVERAGE_FIX) from None


def parse_report(data: bytes) -> CoverageReport:
    """Reads a report in any known format, or raises `Unreadable`."""
    try:
        if data.startswith(b"<?xml"):  # with no BOM, the declaration names the encoding
            return read_xml(data)
        text = decode(data)
        if not text or text.isspace():
            raise Unreadable("is empty")
        start = _FORMAT_START.match(text)
        if not start:
            raise Unreadable("is not lcov, Cobertura, coverage.py JSON, Istanbul, JaCoCo or a Go cover profile")
        if start["xml"]:
            return read_xml(text.lstrip())
        if start["json"]:
            return read_json(text)
        if start["go"]:
            return read_go(text)
        return read_lcov(text)
    except (ValueError, OverflowError, RecursionError, msgspec.DecodeError) as error:
        raise Unreadable(f"cannot be read: {error}") from None
