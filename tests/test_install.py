"""A wheel made from the sdist, away from the checkout. Nothing is downloaded: its dependencies come from here."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import pytest

pytestmark = pytest.mark.programs

ROOT = Path(__file__).parents[1]


def build(target, source, folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder], cwd=source, check=True)
    [file] = folder.iterdir()
    return file


def test_the_wheel_holds_the_package_runs_a_review_and_serves_the_page(project, model, tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/ui.py"], check=True)
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as sdist:
        assert [name for name in sdist.getnames() if re.search("/node_modules/|/server/static/", name)] == []
        sdist.extractall(tmp_path / "source", filter="data")
    [source] = (tmp_path / "source").iterdir()
    (source / "web/node_modules").symlink_to(ROOT / "web/node_modules", target_is_directory=True)
    with zipfile.ZipFile(build("wheel", source, tmp_path / "wheel")) as wheel:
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
    quality, where = [sys.executable, "-S", "-c", start], {"cwd": project.root, "env": project.env, "text": True}
    for node in Path(project.env["PATH"]).glob("node*"):
        node.unlink()
    done = subprocess.run([*quality, "demo", "--agent", "api", "--yes"], capture_output=True, **where)
    assert done.returncode == 0, done.stderr
    assert "3 of 3 files" in done.stdout and len(model.calls) == 3

    with subprocess.Popen([*quality, "serve", "--no-open", "--port", "0"], stdout=subprocess.PIPE, **where) as server:
        try:
            address, fetch = server.stdout.readline().strip(), build_opener(ProxyHandler({})).open
            page = fetch(urljoin(address, "/findings")).read().decode()
            assets = [fetch(urljoin(address, path)) for path in re.findall(r'"(/assets/[^"]+)"', page)]
        finally:
            server.terminate()
    assert "__NONCE__" not in page
    assert {"text/javascript", "text/css"} <= {asset.headers.get_content_type() for asset in assets}


def test_the_install_of_the_pre_commit_hook_builds_no_page(tmp_path):
    clone = tmp_path / "clone"
    for name in ("src", "tools"):  # without web/, a build of the page would fail
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("static", "__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    (clone / "py_env-python3").mkdir()
    with zipfile.ZipFile(build("wheel", clone, tmp_path / "wheel")) as wheel:
        assert "quality_studio/cli/main.py" in wheel.namelist()
        assert [name for name in wheel.namelist() if "/server/static/" in name] == []
