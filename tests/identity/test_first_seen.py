"""The day on which a finding was first reported stays with it."""

import json
from datetime import UTC, datetime

import pytest

FUNCTION = "def total(items):\n    result = sum(item.price for item in items)\n    return result / len(items)  # BUG\n"
OTHER = "def name(user):\n    return user.name\n"


def dates(project):
    return [(finding["firstSeen"], finding.get("mayBeOlder", False)) for finding in project.findings()]


@pytest.mark.parametrize("was_dated", [True, False])
def test_the_day_outlasts_a_new_review_and_a_move(project, was_dated):
    project.write({"a.py": FUNCTION + OTHER})
    before = str(datetime.now(UTC).date())
    project.review()
    [(day, may_be_older)] = dates(project)
    assert before <= day <= str(datetime.now(UTC).date()) and not may_be_older

    [file] = project.sidecar_files()
    sidecar = json.loads(file.read_bytes())
    [mark] = sidecar["x-findings"].values()
    sidecar["reviewedAt"] = "2020-03-04T10:00:00.000Z"
    mark["firstSeen"] = "2020-03-04"
    if not was_dated:
        del mark["firstSeen"]
    file.write_text(json.dumps(sidecar))
    project.commit()
    expected = [("2020-03-04", not was_dated)]
    assert dates(project) == expected

    project.review("--force")
    project.commit()
    project.write({"a.py": OTHER, "b.py": FUNCTION})
    project.review()
    assert dates(project) == expected
