"""Random histories, in which a finding ends only for a reason, keeps its id, and gets no decision but its own.

`IDENTITY_SEEDS=200` tries the first 200 seeds, and `IDENTITY_SEEDS=57-60` those four.
"""

import os

import pytest

from tests.identity.history import RandomHistory

STEPS = 40
HARD_SEEDS = (19, 85, 97, 113, 464, 516)  # with conflicts, ids that two branches share, and moves after renames


def seeds():
    if "IDENTITY_SEEDS" not in os.environ:
        return [*range(6), *HARD_SEEDS]
    first, dash, last = os.environ["IDENTITY_SEEDS"].partition("-")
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
