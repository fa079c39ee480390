import os

from quality_studio.system.atomic import sweep_drafts, write_atomically


def test_a_sweep_removes_the_drafts_of_the_named_files_and_no_others(tmp_path, monkeypatch):
    files = [tmp_path / "one/a.json", tmp_path / "one/b.json", tmp_path / "two/a.json"]
    with monkeypatch.context() as killed:
        killed.setattr(os, "replace", lambda *_: None)
        for file in files:
            write_atomically(file, b"swept")
        write_atomically(tmp_path / "two/b.json", b"still being written")
    (tmp_path / "one/.my-notes.tmp").write_bytes(b"the user's")
    sweep_drafts([*files, tmp_path / "absent/a.json"])
    assert sorted(file.read_bytes() for file in tmp_path.glob("*/*")) == [b"still being written", b"the user's"]
