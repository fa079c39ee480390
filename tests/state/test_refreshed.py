import os
import sys
from time import time_ns
from types import SimpleNamespace

import pytest

from quality_studio.formats.words import KINDS, LEVELS
from quality_studio.source import working_tree as sources
from quality_studio.state.status import status_of
from quality_studio.state.working import WorkingState
from quality_studio.system import stat_cache
from quality_studio.system.repository import Repository
from tests.support.random_history import History

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("QUALITY_CACHE_DIR", str(tmp_path / "cache"))


def files_of(project):
    found = (file.relative_to(project.root) for file in project.root.rglob("*") if file.is_file())
    return {(file.as_posix(), (project.root / file).read_bytes()) for file in found if file.parts[0] != ".git"}


def everything(state):
    return status_of(state, [], KINDS, LEVELS), state.reviews.summaries, state.reviews.broken


def test_a_refreshed_state_equals_a_new_one_and_leaves_the_old_one_alone(project):
    state, before = WorkingState(Repository(project.root)), set()
    for step in History(project, 1).steps():
        said = everything(state)
        step()
        project.commit()
        after = files_of(project)
        old, state, before = state, state.refreshed({path for path, _ in before ^ after}), after
        assert everything(state) == everything(WorkingState(Repository(project.root))), step.__name__
        assert everything(old) == said


def test_an_edit_and_its_review_need_no_scan(project, monkeypatch):
    project.write({"a.py": "a = 1\n", "b.py": "b = 1\n"})
    project.review()
    state, before = WorkingState(Repository(project.root)), files_of(project)
    project.write({"a.py": "a = 2  # BUG\n"})
    project.review()
    monkeypatch.delattr(sources.git, "list_files")

    refreshed = state.refreshed({path for path, _ in before ^ files_of(project)})
    assert [unit.score for unit in status_of(refreshed, [], ["code"], ["file"]).units] == [65, 95]
    assert refreshed.tree.listed["b.py"] is state.tree.listed["b.py"]


def test_a_new_file_leaves_the_sidecars_alone_but_a_replaced_folder_does_not(project):
    project.write({"lib/a.py": "a = 1\n"})
    project.review()
    state = WorkingState(Repository(project.root))
    project.write({"lib/b.py": "b = 1\n"})
    added = state.refreshed({"lib/b.py"})
    assert added.reviews is state.reviews
    assert everything(added) == everything(WorkingState(Repository(project.root)))

    (project.root / "lib/.quality").rename(project.folder / "outside")
    assert not added.refreshed({"lib"}).reviews.summaries
    assert not added.refreshed({"lib/.quality"}).reviews.summaries


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_remembered_sidecars_are_not_looked_at_behind_a_link(project, monkeypatch):
    project.write({"lib/a.py": "a = 1\n"})
    project.review()
    monkeypatch.setattr(stat_cache, "time", SimpleNamespace(time_ns=lambda: time_ns() + 10**10))
    assert WorkingState(Repository(project.root)).reviews.summaries
    (project.root / "lib/.quality").rename(project.folder / "outside")
    (project.root / "lib/.quality").symlink_to(project.folder / "outside")
    looked, lstat = [], os.lstat
    monkeypatch.setattr(os, "lstat", lambda path: looked.append(str(path)) or lstat(path))

    assert not WorkingState(Repository(project.root)).reviews.summaries
    assert not [path for path in looked if "lib/.quality/" in path]
