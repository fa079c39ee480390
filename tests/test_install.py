"""The built wheel, away from the checkout. Its dependencies come from this environment, so nothing is downloaded."""

import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_package_and_runs_a_review(project, model, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    [file] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(file) as wheel:
        wheel.extractall(tmp_path / "site")
        names = wheel.namelist()
    assert "quality_studio/py.typed" in names
    assert any(name.endswith("/LICENSE") for name in names)
    assert [name for name in names if not name.startswith("quality_studio") or "/.quality/" in name] == []

    # -S leaves out the editable install, so that a file which the wheel lacks cannot come from the checkout.
    start = f"""
import sys
sys.path[:0] = [{str(tmp_path / "site")!r}]
sys.path.append({sysconfig.get_path("purelib")!r})
from importlib.metadata import distribution
distribution("quality-studio").entry_points["quality"].load()()
"""
    command = [sys.executable, "-S", "-c", start, "demo", "--agent", "api", "--yes"]
    done = subprocess.run(command, cwd=project.root, env=project.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "3 of 3 files" in done.stdout and len(model.calls) == 3
