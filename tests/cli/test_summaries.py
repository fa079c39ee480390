"""The lines that sum up a status, an estimate and a run."""


def test_a_mean_comes_with_every_finding_that_counts(project):
    project.write({"a.py": "x = 1 / 0  # BUG\n", "b.py": "y = 1 / 0  # BUG(low)\n"})
    project.review()
    assert "2 findings (1 critical or high)" in project.quality("status").out
    project.write({"a.py": "import os\nx = 1 / 0  # BUG\n"})
    assert "out of 2; 1 stale; 2 findings (1 critical or high)" in project.quality("status").out


def test_a_small_share_of_an_estimate_is_not_called_zero(project):
    project.write({f"m{number}.py": f"x = {number}\n" for number in range(300)})
    out = project.quality("estimate").out
    assert "under 1% of the tokens" in out and " 0%" not in out


def test_an_estimate_with_two_routes_says_how_many_calls_each_takes(project):
    route = 'from flask import Flask\napp = Flask(__name__)\n\n@app.post("/a")\ndef a():\n    return "ok"\n'
    project.write({"web/app.py": route, "lib/b.py": "y = 1\n"})
    assert project.quality("estimate", "--kind", "security").out.count("1 call to ") == 2


def test_a_run_names_only_a_few_of_the_units_that_it_has_not_finished(project):
    project.write({f"m{number}.py": f"x = {number}\n" for number in range(25)})
    project.review("--max-tokens", "10", code=3)
    out = project.quality("runs", "show").out
    assert "25 not started" in out and out.count("notStarted") == 10


def test_the_ending_of_a_run_names_the_packaging_file_that_it_edited(project):
    project.write({"a.py": "x = 1\n", "pyproject.toml": '[build-system]\nbuild-backend = "hatchling.build"\n'})
    assert "Commit pyproject.toml too" in project.quality("review", "--yes").out
    assert "pyproject.toml" not in project.quality("review", "--yes", "--force").out


def test_a_capped_run_names_the_riskiest_file_that_smaller_ones_went_ahead_of(project):
    project.write({"big/a.py": "".join(f"value_{number} = {number}\n" for number in range(1500)), "b.py": "y = 1\n"})
    run = project.review("--max-tokens", "4000", code=3)
    assert run["counts"]["reviewed"] == 1
    assert run["reason"].endswith(" tokens: big/a.py.")


def test_a_run_that_takes_the_answer_of_a_check_counts_what_is_new_and_resolved(project):
    project.write({"a.py": "def f(x):\n    return x / 0  # BUG\n\n\ndef g(x):\n    return x\n"})
    project.review()
    project.commit()
    project.write({"a.py": "def f(x):\n    return x / 2\n\n\ndef g(x):\n    return x\n", "b.py": "y = 1 / 0  # BUG\n"})
    project.ask("check", "--yes", code=1)
    out = project.quality("review", "--yes").out
    assert "2 carried over with no call" in out and "(1 new, 1 resolved)" in out


def test_a_status_by_folder_says_how_to_see_the_files(project):
    project.write({f"m{number}.py": f"x = {number}\n" for number in range(45)})
    assert "--files lists each unit" in project.quality("status").out


def test_the_row_of_a_folder_counts_the_findings_of_its_stale_reviews(project):
    project.write({f"lib/m{number}.py": f"x = {number}\n" for number in range(45)} | {"lib/a.py": "1 / 0  # BUG\n"})
    project.review()
    project.write({"lib/a.py": "import os\n1 / 0  # BUG\n"})
    [row] = [line for line in project.quality("status").out.splitlines() if line.startswith("lib/")]
    assert row.split()[-3:] == ["1", "1", "stale"]


def test_a_run_says_that_findings_are_dismissed(project):
    project.write({"a.py": "x = 1 / 0  # BUG\n"})
    project.review()
    project.ask("triage", project.findings()[0]["fingerprint"], "waived", "--reason", "Known.")
    assert "0 findings in 1 unit, and 1 dismissed or refuted." in project.quality("review", "--yes", "--force").out


def test_a_long_complaint_of_git_is_one_readable_line(project):
    project.write({".git/config": "[core]\nrepositoryformatversion = 1\n[extensions]\nunheardof = true\n"})
    result = project.quality("status")
    assert result.code == 2 and "found: unheardof" in result.err and "\\n" not in result.err
