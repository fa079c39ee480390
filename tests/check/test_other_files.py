"""A security check finds secrets in the changed files that no reviewer reads."""

import os

import pytest

from tests.check.running import check, gating

pytestmark = pytest.mark.slow

SECURITY = ("--kind", "security")
OLD = "ghp_" + "aB3dE5fG7hI9jK1lM3nO5pQ7rS9tU1vW3xY5"
NEW = "ghp_" + "Zy8xW6vU4tS2rQ0pO9nM7lK5jI3hG1fE8dC6"


@pytest.fixture
def scanning(project, gitleaks):
    project.env["PATH"] += os.pathsep + str(gitleaks.parent)
    project.write({"app.py": "A = 1\n", "deploy.yml": f"token: {OLD}\n"})
    return project


@pytest.mark.parametrize("has_review", [False, True])
def test_a_new_secret_fails_until_it_is_dismissed_and_an_old_one_does_not(scanning, has_review):
    project = scanning
    if has_review:
        project.review(*SECURITY, "--level", "all")
    project.commit()
    project.model.calls.clear()
    project.write({"deploy.yml": f"region: eu\r\ntoken: {OLD}\r\n", ".env": f"TOKEN={NEW}\n"})

    result = check(project, *SECURITY, code=1)

    assert gating(result) == [(".env", 1)]
    assert not project.model.calls and NEW not in str(result) and OLD not in str(result)
    assert check(project, "deploy.yml", *SECURITY)["verdict"] == check(project)["verdict"] == "passed"
    [command] = [one["dismiss"] for one in result["findings"]["new"] if one["gates"]]
    project.ask("triage", command.split()[2], "false-positive", "--reason", "A dummy")
    assert check(project, *SECURITY)["verdict"] == "passed"
    project.review(*SECURITY, "--level", "all")
    assert {one["path"] for one in project.findings()} == {"deploy.yml"}


def test_without_gitleaks_those_files_are_named_as_a_gap(project):
    project.commit()
    project.write({".env": f"TOKEN={NEW}\n"})
    [gap] = check(project, *SECURITY)["sensorGaps"]
    assert (gap["sensor"], gap["files"]) == ("gitleaks", 1) and "quality sensors install" in gap["reason"]
