"""A project on a topic branch, with and without a standing review."""

import pytest

from tests.check.running import FILLER, MEAN


@pytest.fixture
def unreviewed(project):
    project.write({"app/steps.py": FILLER, "app/other.py": "LIMIT = 1\n", "README.md": "Hello\n"})
    project.commit()
    project.git("switch", "-qc", "topic")
    return project


@pytest.fixture
def reviewed(project):
    project.write({"app/steps.py": FILLER + MEAN, "app/other.py": "LIMIT = 1\n"})
    project.review()
    project.commit()
    project.git("switch", "-qc", "topic")
    project.model.calls.clear()
    return project
