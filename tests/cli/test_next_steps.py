"""What the commands tell a newcomer to do next."""


def test_findings_say_what_is_unreviewed_and_what_is_hidden(project):
    project.write({"a.py": "x = 1\ndef f():\n    y = x / 0  # BUG\n"})
    assert "Next: `quality estimate`" in project.quality("findings").out
    project.review()
    project.edit("a.py", "def f():\n    y = x / 0  # BUG", "print(x)")
    out = project.quality("findings").out
    assert "--all shows 1 more" in out and "deleted code" in out and "Next:" not in out


def test_the_trend_asks_for_a_commit_only_while_it_has_no_review(project):
    project.write({"a.py": "x = 1\n"})
    project.commit()
    project.review()
    out = project.quality("trend").out
    assert "No fresh code, security or performance" in out and "commit the .quality folders" in out
    project.commit()
    assert "commit the .quality folders" not in project.quality("trend").out


def test_a_run_shows_that_it_covered_only_changes(project):
    project.commit()
    project.write({"a.py": "x = 1\n"})
    project.review("--since", "main")
    assert "everything changed since main" in project.quality("runs", "show").out


def test_a_report_names_the_file_that_it_wrote(project):
    result = project.quality("report", "--output", "report.md")
    assert (result.out, result.err) == ("", "Wrote report.md.\n")


def test_a_cap_in_whole_cents_is_shown_as_it_was_given(project):
    project.write({"a.py": "x = 1\n"})
    assert "$0.05\n" in project.quality("estimate", "--max-cost", "0.05").out


def test_an_html_report_in_the_repository_is_not_taken_for_source(project):
    project.write({"a.py": "x = 1\n"})
    project.review()
    project.quality("report", "--format", "html", "--output", "quality.html")
    assert (project.root / "quality.html").is_file() and project.states() == {"a.py": "fresh"}
