"""Code and titles that only resemble those of a known finding get neither its id nor its decision."""

import pytest

from tests.identity.scripted import (
    Defect,
    commit_and_diff,
    counting,
    counting_titles,
    dismiss,
    id_of,
    ids_in,
    listed,
    padding,
    review,
)

HARMLESS = "def count_rows():\n    query = 'select 1'\n    cursor.execute(query)\n    return cursor.fetchall()\n"
REWRITTEN = "def count_rows():\n    return rows.total\n"
HARMFUL = (
    "def search(request):\n    query = request.args['q']\n    cursor.execute(query)\n    return cursor.fetchall()\n"
)
INJECTION = Defect("cursor.execute(query)", "SQL injection", "critical")


@pytest.fixture
def known(project):
    project.write({"db.py": padding(3) + HARMLESS})
    review(project, reports=[INJECTION])
    return id_of(project, INJECTION)


@pytest.mark.parametrize("is_dismissed", [True, False], ids=["dismissed", "open"])
@pytest.mark.parametrize(
    "versions",
    [[HARMFUL], ["", HARMFUL], [REWRITTEN + "\n\n" + HARMFUL]],
    ids=["replaced at once", "deleted earlier", "rewritten beside it"],
)
def test_the_same_line_in_a_new_function_is_a_new_finding(project, known, versions, is_dismissed):
    if is_dismissed:
        dismiss(project, INJECTION, "false-positive")
    for version in versions:
        project.commit()
        project.write({"db.py": padding(3) + version})
        review(project, reports=[INJECTION])
    change = commit_and_diff(project)
    [new] = ids_in(change, "new")
    assert new != known and new in counting(project)
    assert change["verdict"] == "regression"


def test_a_dismissal_does_not_pass_to_a_function_that_only_has_the_name(project):
    shell = Defect("os.system(", "Shell injection")
    project.write({"old/tool.py": "def main():\n    os.system(command)\n", "spare.py": padding(2)})
    review(project, reports=[shell])
    dismiss(project, shell)
    (project.root / "old/tool.py").unlink()
    project.write({"new/serve.py": "def main():\n    name = input()\n    os.system(command + name)\n"})
    review(project, reports=[shell])
    assert counting_titles(project) == [shell.title]


def test_a_short_title_does_not_swallow_a_longer_one(project):
    executed = Defect("eval(", "Unvalidated input is executed", "critical")
    project.write({"a.py": "def run(text):\n    return eval(text)\n"})
    review(project, reports=[executed])
    review(project, "--force", reports=[executed.but(title="Unvalidated input", severity="low")])
    assert listed(project, executed)["severity"] == "critical" and len(counting(project)) == 2


def test_a_longer_title_with_another_problem_is_not_born_dismissed(project):
    vague = Defect("delete(", "Missing check", problem="An empty id raises an error.")
    breach = vague.but(title="Missing authorization check", problem="Anyone can delete another user's account.")
    project.write({"a.py": "def remove(user):\n    delete(user)\n"})
    review(project, reports=[vague])
    dismiss(project, vague)
    review(project, "--force", reports=[breach])
    assert counting_titles(project) == [breach.title]


def test_two_findings_that_branches_gave_one_id_are_parted_before_either_is_decided(project):
    crash = INJECTION.but(title="The cursor may be closed", severity="low")
    project.write({"db.py": HARMLESS})
    project.commit()
    project.git("switch", "-qc", "side")
    review(project, "--level", "module", reports=[crash])
    project.commit()
    project.git("switch", "-q", "main")
    review(project, reports=[INJECTION])
    project.commit()
    project.git("merge", "-q", "--no-edit", "side")
    shared = id_of(project, crash)
    assert shared == id_of(project, INJECTION)
    refusal = project.quality("triage", shared, "waived", "--reason", "It is open")
    assert refusal.code == 2 and "two findings" in refusal.err

    review(project, "--force", "--level", "file", "--level", "module")
    dismiss(project, crash)
    assert counting_titles(project) == [INJECTION.title]
