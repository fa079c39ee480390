import pytest

from tests.runs.bench import Bench


@pytest.fixture
def bench(tmp_path, monkeypatch):
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"QUALITY_{name}_DIR", str(tmp_path / name))
    (tmp_path / "project").mkdir()
    return Bench(tmp_path / "project")
