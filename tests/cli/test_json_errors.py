"""A command that was asked for JSON gives its error as JSON too, and no other command does."""

import pytest


@pytest.fixture
def outside(project):
    """Runs a command in a folder that is in no repository, where each of them fails."""
    folder = project.folder / "elsewhere"
    folder.mkdir()

    def run(line):
        result = project.quality(*line.split(), cwd=folder)
        assert result.code == 2
        assert result.err.startswith("error: ")
        return result

    return run


@pytest.mark.parametrize(
    "line",
    [
        "findings --json",
        "findings --format json",
        "findings --format=json",
        "findings --format JSON",
        "findings . --format text --format json",
        "report --format json",
        "runs show --json",
        "triage abc waived --reason --json --json",
    ],
)
def test_the_error_is_json(outside, line):
    result = outside(line)
    error = result.json["error"]
    assert error.keys() == {"code", "cause", "nextStep"}
    assert f"[{error['code']}]" in result.err


@pytest.mark.parametrize(
    "line",
    [
        "findings",
        "findings --format prompt",
        "findings --format json --format text",
        "findings -- --json",
        "findings json",
        "report --format sarif",
        "runs show -C --json",
        "triage abc waived --reason --json",
        "triage abc waived --reason --format=json",
    ],
)
def test_stdout_stays_empty(outside, line):
    assert outside(line).out == ""
