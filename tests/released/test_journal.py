"""A run that a release paused can be resumed. The fixture is never written again."""

from pathlib import Path

from tests.released.make_journal import ENDPOINT, FILES, change_endpoint, journal_of
from tests.support.reviewer import units_in


def test_a_paused_run_of_the_release_resumes_and_pays_only_for_what_is_left(project, model):
    project.write(FILES)
    project.ask("runs", "list")  # makes an empty journal, in the place where the release kept its own
    with journal_of(project) as journal:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for (table,) in journal.execute(tables).fetchall():
            journal.execute(f"DROP TABLE {table}")
        journal.executescript(Path(__file__).with_name("24937fb.sql").read_text())
        change_endpoint(journal, ENDPOINT, model.url)

    paused = project.ask("runs", "show")
    assert (paused["state"], paused["operations"], paused["counts"]["notStarted"]) == ("paused", 1, 1)

    run = project.ask("runs", "resume", "--yes")
    assert (run["runId"], run["state"], run["operations"]) == (paused["runId"], "done", 2)
    assert (run["counts"]["reviewed"], run["cap"]["maxTokens"]) == (2, 500_000)
    assert [unit.path for call in model.calls for unit in units_in(call)] == ["b/m.py"]
    assert project.states() == {"a/m.py": "fresh", "b/m.py": "fresh"}
    assert [finding["path"] for finding in project.findings()] == ["a/m.py"]
