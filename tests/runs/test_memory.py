"""A run's memory must not grow with the source that it has sent."""

import gc

from quality_studio.review.packing import Batch
from tests.support.reviewer import review


def batches_in_memory():
    gc.collect()
    return sum(type(one) is Batch for one in gc.get_objects())


def test_a_run_lets_go_of_the_source_of_each_finished_call(project):
    project.write({f"part{number}/a.py": f"x = {number}\n" for number in range(6)})
    held = []

    def answer(call):
        held.append(batches_in_memory())
        return review(call)

    project.model.answer = answer
    project.review("--jobs", "1")
    assert len(held) == 6
    assert 0 < held[-1] <= held[0]
