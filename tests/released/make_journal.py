"""Writes the fixture of test_journal.py. Run it in the release: `python -m tests.released.make_journal NAME`.

NAME.sql is the journal of a paused run. One review is paid for and could not be written, and one unit is not started.
"""

import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.support.project import Project
from tests.support.reviewer import review
from tests.support.stand_in import StandIn

FILES = {"a/m.py": "x = 1  # BUG(high)\n", "b/m.py": "y = 2\n"}
ENDPOINT = "http://stand-in.invalid/v1"  # stands for the stand-in's address, whose port differs each time


def journal_of(project):
    [file] = project.folder.rglob("journal-1.sqlite")
    return closing(sqlite3.connect(file, isolation_level=None))


def change_endpoint(journal, old, new):
    journal.execute("UPDATE runs SET options = CAST(replace(CAST(options AS TEXT), ?, ?) AS BLOB)", (old, new))


def main(name):
    def pause_and_block_the_sidecar(call):
        project.spawn("runs", "pause").communicate()
        project.write({"a/.quality": ""})
        time.sleep(1)
        return review(call)

    with tempfile.TemporaryDirectory() as folder, StandIn(pause_and_block_the_sidecar) as model:
        project = Project(Path(folder), model)
        project.write(FILES)
        assert project.review("--jobs", 1, "--max-tokens", 500_000, code=3)["state"] == "paused"
        with journal_of(project) as journal:
            change_endpoint(journal, model.url, ENDPOINT)
            Path(__file__).with_name(f"{name}.sql").write_text("\n".join(journal.iterdump()) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
