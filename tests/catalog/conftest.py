import pytest

from tests.catalog.samples import synced


@pytest.fixture(autouse=True)
def empty_data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("QUALITY_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture
def catalog(tmp_path, empty_data_dir):
    return synced(tmp_path / "catalog")
