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
