"""The index on a real working tree: what it keeps in the cache, and that no state of the cache changes a result."""

import subprocess

import pytest

from quality_studio.index.definitions import definitions
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system.repository import Repository
from quality_studio.units import family_sources, shortlist
from quality_studio.units.cross_references import CrossReferences
from quality_studio.units.hierarchy import Hierarchy

pytestmark = pytest.mark.git

SECRET = "Zk81hQp2Lw9x"
LIBRARY = "def find_order(key):\n    return None\n"
CALLER = "from lib import find_order\nfind_order(1)\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("QUALITY_CACHE_DIR", str(tmp_path / "cache"))
    folder = tmp_path / "work"
    (folder / "node_modules").mkdir(parents=True)
    files = {
        "lib.py": LIBRARY,
        "app.py": CALLER + f'password = "{SECRET}"\n' + "# a file that is worth caching\n" * 1000,
        "unrelated.py": "x = 1\n",
        "ignored.py": CALLER,
        "node_modules/theirs.py": CALLER,
        ".gitignore": "ignored.py\n",
    }
    for path, text in files.items():
        (folder / path).write_text(text)
    (folder / "wide.py").write_text(CALLER, encoding="utf-16", newline="\r\n")
    for arguments in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    (folder / "untracked.py").write_text(CALLER)
    return folder


def index_of(root):
    return CrossReferences(Hierarchy(WorkingTree(Repository(root))))


def callers(index):
    return [(use.path, use.line) for use in index.uses("lib.py", definitions("lib.py", LIBRARY))]


CALLERS = [("app.py", 2), ("untracked.py", 2), ("wide.py", 2)]


@pytest.mark.parametrize("uses_grep", [False, True])
def test_only_reviewable_files_are_named(root, monkeypatch, uses_grep):
    if uses_grep:
        monkeypatch.setattr(shortlist, "_QUICKER_TO_READ", 0)
    assert callers(index_of(root)) == CALLERS
    assert index_of(root).lines_with("find_order(1)", 9) == CALLERS
    assert index_of(root).targets("ignored.py") == []


def test_an_edit_is_all_that_is_read_again(root, monkeypatch):
    callers(index_of(root))
    (root / "unrelated.py").write_text("import lib\n\nlib.find_order(2)\n")
    (root / "wide.py").unlink()
    parsed = []
    file_symbols = family_sources.file_symbols
    monkeypatch.setattr(family_sources, "file_symbols", lambda *file: parsed.append(file[0]) or file_symbols(*file))
    assert callers(index_of(root)) == [("app.py", 2), ("unrelated.py", 3), ("untracked.py", 2)]
    assert parsed == ["unrelated.py"]


def test_the_cache_holds_no_secret_and_may_be_damaged(root):
    callers(index_of(root))
    [store] = Repository(root).cache.glob("symbols-*")
    assert SECRET.encode() not in store.read_bytes()
    store.write_bytes(store.read_bytes()[:5000])
    assert callers(index_of(root)) == CALLERS
    assert callers(index_of(root)) == CALLERS


def test_a_file_that_vanishes_is_skipped(root):
    index = index_of(root)
    (root / "app.py").unlink()
    assert callers(index) == CALLERS[1:]
    assert index.targets("app.py") == []
