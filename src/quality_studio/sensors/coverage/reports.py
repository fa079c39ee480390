"""Finds reports, and tells their formats apart by content."""

import os
import posixpath
import re

import msgspec

from quality_studio.formats import layout
from quality_studio.formats.record import Unreadable
from quality_studio.sensors.contract import Context
from quality_studio.sensors.coverage.json_reports import read_json
from quality_studio.sensors.coverage.measured import Report
from quality_studio.sensors.coverage.text_reports import read_go, read_lcov
from quality_studio.sensors.coverage.xml_reports import read_xml
from quality_studio.source.file_types import is_manifest
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode
from quality_studio.system.tools import MAX_REPORT_BYTES, Unavailable

_USUAL_PLACES = """
    lcov.info coverage.info coverage.lcov coverage.xml cobertura.xml coverage.cobertura.xml coverage.json
    coverage.out cover.out coverage/lcov.info coverage/cobertura-coverage.xml coverage/coverage-final.json
    target/site/jacoco/jacoco.xml target/site/jacoco-aggregate/jacoco.xml
    build/reports/jacoco/test/jacocoTestReport.xml build/reports/kover/report.xml
"""
_START = re.compile(r"\s*(?:(?P<xml><)|(?P<json>\{)|(?P<go>mode:)|(?P<lcov>TN:|SF:|#))")
REWRITE = "Run the tests with coverage again, or name the right reports in `coverage` under [sensors]."


def find_reports(context: Context) -> list[str]:
    if context.settings.coverage:
        return sorted({_inside(path) for path in context.settings.coverage})
    repository = context.repository
    modules = {
        layout.folder_of(path)
        for path in context.tree.listed
        if is_manifest(posixpath.basename(path)) and "/node_modules/" not in f"/{path}"
    }
    places = []
    for module in {".", *modules}:
        places += [layout.join(module, place) for place in _USUAL_PLACES.split()]
        results = layout.join(module, "TestResults")  # `dotnet test` makes a folder for each run
        places += [f"{results}/{run}/coverage.cobertura.xml" for run in repository.names_in(results)]
    return sorted({place for place in places if os.path.isfile(repository.prefix + place)})


def _inside(setting: str) -> str:
    path = posixpath.normpath(setting.replace("\\", "/"))
    if re.match(r"/|[A-Za-z]:|\.\.(/|$)", path) or "\0" in path:
        raise Unavailable(f"The coverage report {setting} is no relative path within the repository.", REWRITE)
    return path


def read_report(repository: Repository, path: str) -> Report:
    try:
        data = repository.read(path, MAX_REPORT_BYTES)
        if data is None:
            raise Unreadable("does not exist")
        return parse_report(data)
    except Unreadable as error:
        raise Unavailable(f"The coverage report {path} {error}.", REWRITE) from None


def parse_report(data: bytes) -> Report:
    """Raises `Unreadable`."""
    try:
        if data.startswith(b"<?xml"):  # with no BOM, the declaration names the encoding
            return read_xml(data)
        text = decode(data)
        if not text or text.isspace():
            raise Unreadable("is empty")
        start = _START.match(text)
        if not start:
            raise Unreadable("is not lcov, Cobertura, coverage.py JSON, Istanbul, JaCoCo or a Go cover profile")
        if start["xml"]:
            return read_xml(text.lstrip())
        return read_json(text) if start["json"] else read_go(text) if start["go"] else read_lcov(text)
    except (ValueError, OverflowError, RecursionError, msgspec.DecodeError) as error:
        raise Unreadable(f"cannot be read: {error}") from None
