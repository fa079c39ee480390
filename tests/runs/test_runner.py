"""The runner with jobs of a made-up kind, and an agent that is a function."""

import pytest

from quality_studio.calls.ledger import read_ledger

pytestmark = pytest.mark.git


def test_a_follow_up_goes_first_and_every_call_is_in_the_ledger(bench):
    first = bench.job("a", follow_ups=[bench.job("after a")])
    assert not bench.run([first, bench.job("b")]).left_undone
    assert (bench.asked, first.events) == (["a", "after a", "b"], ["A", "released"])
    assert len(read_ledger(bench.repository).lines) == 3


def test_a_job_that_another_run_holds_makes_no_call(bench):
    held = bench.job("a", free=False)
    assert bench.run([held, bench.job("b")]).contested == [held]
    assert (bench.asked, held.events) == (["b"], [])


def test_an_unreadable_answer_is_asked_for_twice_and_fails_only_its_job(bench):
    bad, good = bench.job("unreadable"), bench.job("b")
    bench.run([bad, good])
    assert bench.asked == ["unreadable", "unreadable", "b"]
    assert (bad.events[0].is_unreadable, bad.events[1:], good.events[0]) == (True, ["released"], "B")


@pytest.mark.parametrize("failure", ["timeout", "rejected"])
def test_failures_from_all_over_the_queue_stop_the_run(bench, failure):
    runner = bench.run([bench.job(f"{failure} {number}") for number in range(40)])
    assert (len(bench.asked), runner.left_undone) == (12, True)
    assert {int(text.split()[1]) // 10 for text in bench.asked} == {0, 1, 2, 3}


def test_the_cap_leaves_the_last_jobs_undone(bench):
    runner = bench.run([bench.job(letter) for letter in "abcdef"], max_tokens=3500)
    assert (bench.asked, runner.left_undone, bench.pace.stop) == (["a", "b", "c"], True, None)
