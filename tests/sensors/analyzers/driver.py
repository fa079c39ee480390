"""Runs an analyzer on a test project, and checks what must hold for every run."""

import os
from pathlib import Path

import pytest

from tests.support.programs import TOOLS
from tests.support.sensors import sense

PROGRAMS = {
    "ruff": "analyzers/ruff/bin/ruff",
    "eslint": "analyzers/node_modules/eslint/bin/eslint.js",
    "tsc": "analyzers/node_modules/typescript/bin/tsc",
    "tsc7": "analyzers/node_modules/typescript7/bin/tsc",
    "dotnet": "dotnet/lib/dotnet/dotnet",
}


def real(name):
    if not (TOOLS / PROGRAMS[name]).exists():
        pytest.skip(f"{name} is not installed in the test tools (see tools/sensors/analyzers)")
    return TOOLS / PROGRAMS[name]


def install(project, name, folder=None):
    link = Path(folder or project.env["PATH"]) / name.removesuffix("7")
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(real(name))


def script(path, body):
    if os.name == "nt":
        pytest.skip("the stand-in program is a shell script")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def _tree(project):
    paths = (path for path in project.root.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def analyze(project, sensor, **options):
    before = _tree(project)
    result = sense(project, sensor, **options)
    assert _tree(project) == before
    assert str(project.folder) not in repr(result)
    assert "broke down" not in (result.failure or "")
    return result


def found(result):
    assert result.failure is None
    return {(hit.path, hit.rule): hit.severity for hit in result.scan.hits}


def start(result, rule):
    [hit] = [hit for hit in result.scan.hits if hit.rule == rule]
    return hit.range.start.line, hit.range.start.column
