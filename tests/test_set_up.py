import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("demo", True),
        ("review . --agent local", True),
        ("review --agent=local", True),
        ("demo --agent codex", False),
        ("demo --help", False),
        ("review demo local", False),
    ],
)
def test_local_extra_is_installed_only_when_needed(monkeypatch, command, needed):
    monkeypatch.delenv("QUALITY_AGENT", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert runpy.run_path(str(ROOT / "quality"))["needs_local_model"](command.split()) == needed


@pytest.mark.programs
@pytest.mark.parametrize(("setting", "summary"), [("", "4 skipped"), ("1", "1 failed, 1 skipped, 2 errors")])
def test_no_skips_allows_only_absent_reference_files(tmp_path, setting, summary):
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('not_there')")
    (tmp_path / "test_cases.py").write_text(
        "import pytest\nfrom tests.support.shared import ABSENT\n"
        "def test_allowed(): pytest.skip(ABSENT)\n"
        "def test_called(): pytest.skip('no npm')\n"
        "@pytest.mark.skip\ndef test_marked(): pass\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.no_skips", "--continue-on-collection-errors"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "QUALITY_TEST_NO_SKIPS": setting}
    assert summary in subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("command", "needed"),
    [("serve", True), ("serve . --no-open", True), ("serve --help", False), ("status serve", False), ("", False)],
)
def test_only_serve_waits_for_the_ui(monkeypatch, command, needed):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert runpy.run_path(str(ROOT / "quality"))["needs_ui"](command.split()) == needed


MARKED_TESTS = """
import socket, subprocess, sys, pytest
def run(*command): subprocess.run(command, capture_output=True)
@pytest.fixture
def project(): run("git", "--version")
@pytest.fixture
def unknown(): run("git", "--version")
def test_pure(): pass
def test_marked_by_its_fixture(project): pass
def test_unmarked_fixture(unknown): pass
def test_unmarked_socket(): socket.create_server(("127.0.0.1", 0)).close()
def test_unmarked_program(project): run(sys.executable, "-V")
@pytest.mark.programs
def test_program(): run(sys.executable, "-V")
@pytest.mark.slow
def test_slow(): pass
"""


@pytest.mark.programs
@pytest.mark.skipif(os.name == "nt", reason="marks are not checked there")
def test_a_test_that_lacks_a_mark_fails_and_is_told_which(tmp_path):
    (tmp_path / "test_cases.py").write_text(MARKED_TESTS)
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.marks", "--quick", "--disable-warnings"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    printed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    assert "2 failed, 2 passed, 2 deselected" in printed
    for mark in ("git", "http", "programs"):
        assert f"so it needs @pytest.mark.{mark}." in printed
