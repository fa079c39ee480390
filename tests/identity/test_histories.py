"""Random histories, in which a finding ends only for a reason, keeps its id, and gets no decision but its own.

`IDENTITY_SEEDS=200` tries the first 200 seeds, and `IDENTITY_SEEDS=57-60` those four.
"""

import os

import pytest

from tests.identity.history import RandomHistory

STEPS = 40


def seeds():
    first, dash, last = os.environ.get("IDENTITY_SEEDS", "8").partition("-")
    if dash:
        return range(int(first), int(last) + 1)
    return range(int(first))


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds())
def test_a_finding_ends_only_for_a_reason_and_keeps_its_id_and_its_triage(project, seed):
    history = RandomHistory(project, seed)
    try:
        history.run(STEPS)
    except Exception as error:
        error.add_note("\n".join([f"To repeat it, set IDENTITY_SEEDS={seed}-{seed}. The steps were:", *history.log]))
        raise
    assert any(defect.ids for defect in history.truth.defects_by_title.values())
