import random
import threading

import pytest

from tests.runs.sweeps import big_file, billed, one_per_folder, paths_in, scripted
from tests.support.reviewer import review
from tests.support.stand_in import Fault


def noisy(call):
    return random.Random(paths_in(call)[0]).randint(400, 9400)


@pytest.mark.parametrize(("output", "cap"), [(30, 20_000), (20_000, 350_000), (noisy, 130_000)])
def test_a_cap_holds_without_going_serial(project, model, output, cap):
    project.write(one_per_folder(40))
    six = threading.Barrier(6)

    def answer(call):
        if 1 <= [other is call for other in model.calls].index(True) <= 6:
            six.wait(20)
        return review(call)

    model.answer, model.output_tokens = answer, output
    run = project.review("--max-tokens", cap, "--jobs", 8, code=3)
    assert (run["state"], six.broken) == ("capped", False)
    assert 0.7 * cap <= billed(model) <= 1.05 * cap
    assert run["counts"]["reviewed"] + run["counts"]["notStarted"] == 40


def test_a_cost_cap_holds(project, model):
    project.write(one_per_folder(30))
    model.output_tokens = 5000
    assert 0.7 <= project.review("--max-cost", 1, code=3)["cost"] <= 1.05


def test_a_cap_too_small_for_one_call_sends_nothing(project, model):
    project.write(one_per_folder(2))
    result = project.quality("review", "--yes", "--max-tokens", 100)
    assert (result.code, model.calls) == (3, [])
    assert "capped: 0 reviewed, 2 not started" in result.out
    assert "finding" not in result.out


def test_calls_without_usage_are_charged_their_reservation(project, model):
    project.write(one_per_folder(20))
    model.answer = lambda call: Fault(no_usage=True, answer=review(call))
    run = project.review("--max-tokens", 10_000, code=3)
    assert 3 <= len(model.calls) == run["operationsWithoutUsage"] <= 8
    assert run["usage"]["inputTokens"] is run["cost"] is None
    assert all(line["tokens"]["inputTokens"] is line["cost"] is None for line in project.ledger())


def test_a_failed_first_call_teaches_nothing(project, model):
    project.write(one_per_folder(10))
    model.answer, model.output_tokens = scripted(Fault(500, retry_after=0.01)), 20_000
    project.review("--max-tokens", 50_000, "--jobs", 8, code=3)
    assert 35_000 < billed(model) <= 50_000


def test_other_levels_and_verifications_do_not_slip_in_on_the_default_guess(project, model):
    project.write({name: text + "BUG = 1\n" for name, text in one_per_folder(6).items()})
    model.output_tokens = 20_000
    project.review("--level", "all", "--verify", "--max-tokens", 95_000, code=3)
    assert 0.7 * 95_000 <= billed(model) <= 95_000


def test_a_file_in_parts_is_not_begun_unless_it_fits(project, model):
    project.write(big_file() | one_per_folder(1))
    project.review("--max-tokens", 15_000, code=3)
    assert [paths_in(call) for call in model.calls] == [["d000/m.py"]]


def test_the_riskiest_unit_goes_first_and_a_higher_cap_covers_the_whole_run(project, model):
    project.write(one_per_folder(8))
    for number in range(4):
        project.write({"d005/m.py": f"x = {number}\n"})
        project.commit()
    model.output_tokens = 1000
    first = project.review("--max-tokens", 3000, code=3)
    assert [paths_in(call) for call in model.calls] == [["d005/m.py"]]
    project.ask("runs", "resume", "--yes", "--max-tokens", 8000, code=3)
    assert 5600 <= billed(model) <= 8000
    run = project.ask("runs", "resume", "--yes", "--max-tokens", 80_000)
    assert (run["runId"], run["counts"]["reviewed"], len(model.calls)) == (first["runId"], 8, 8)
    assert run["usage"]["inputTokens"] + run["usage"]["outputTokens"] == billed(model)
