"""An endpoint that is down, in a run with a cap."""

import pytest

from quality_studio.calls import retries
from tests.runs.sweeps import one_per_folder

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def no_back_off(monkeypatch):
    monkeypatch.setattr(retries.random, "uniform", lambda *_: 0.001)


def hang_up(call):
    raise ConnectionAbortedError


def test_broken_connections_count_against_the_cap_and_are_named_as_the_cause(project, model):
    project.write(one_per_folder(6))
    model.answer = hang_up
    result = project.quality("review", "--yes", "--max-tokens", 7000, "--json")
    run = result.json
    assert (result.code, run["state"], run["cost"]) == (3, "failed", None)
    assert "broke" in run["reason"]
    assert "is tried again" in result.err
    assert 2 <= len(model.calls) <= 5
