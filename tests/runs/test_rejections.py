"""Refused and cut-off calls: only the unit at fault fails, and a run that gets nothing stops early."""

import itertools

import pytest

from tests.runs.sweeps import big_file, one_per_folder, paths_in
from tests.support.reviewer import review, units_in
from tests.support.stand_in import Fault

pytestmark = pytest.mark.slow

CYBER_POLICY = Fault(400, code="cyber_policy", message="This request has been flagged for possible cybersecurity risk.")
MODERATION = Fault(403, message='gpt-5 requires moderation on OpenAI. Your input was flagged for "harassment".')
UNRECOGNISED = Fault(400, message="The gateway does not like this.")
FIREWALL = Fault(403, message="Sorry, you have been blocked.")
CUT_OFF = Fault(cut_off=True)


def neighbours(folders=1):
    """Eight files in each folder, which share a call."""
    files = {}
    for folder in range(folders):
        files |= {f"d{folder:03}/m{n}.py": f"def f{n}(x):\n    return x + {folder}\n" for n in range(8)}
    return files


def fails_on(word, fault):
    return lambda call: fault if word in call.prompt else review(call)


def failed_paths(run):
    return [unit["path"] for unit in run["units"] if unit["outcome"] == "failed"]


def lines_in(call):
    return [number for _, number, _ in units_in(call)[0].lines]


@pytest.mark.parametrize("fault", [CYBER_POLICY, MODERATION, UNRECOGNISED, FIREWALL, CUT_OFF])
def test_only_the_file_at_fault_fails_in_a_shared_call(project, model, fault):
    project.write(neighbours() | {"d000/m0.py": "POISON = 1\n"})
    model.answer = fails_on("POISON", fault)
    run = project.review(code=3)
    assert (failed_paths(run), run["counts"]["reviewed"], len(model.calls)) == (["d000/m0.py"], 7, 9)
    assert run["reason"] == "1 of its units failed."
    run = project.ask("runs", "resume", "--yes", code=3)
    assert (failed_paths(run), len(model.calls)) == (["d000/m0.py"], 10)


@pytest.mark.parametrize(("fault", "jobs"), [(CYBER_POLICY, 8), (UNRECOGNISED, 1)])
def test_refused_files_that_come_first_do_not_stop_the_others(project, model, fault, jobs):
    files = one_per_folder(24)
    for path in list(files)[:14]:
        files[path] += "POISON = 1\n" * 20
    project.write(files)
    model.answer = fails_on("POISON", fault)
    counts = project.review("--jobs", jobs, code=3)["counts"]
    assert "POISON" in model.calls[0].prompt
    assert (counts["reviewed"], counts["failed"] + counts["notStarted"]) == (10, 14)


def test_a_resumed_run_starts_with_what_was_never_refused(project, model):
    project.write(one_per_folder(16))
    model.answer = lambda call: CYBER_POLICY
    refused = failed_paths(project.review("--jobs", 1, code=3))
    model.answer = lambda call: CYBER_POLICY if paths_in(call)[0] in refused else review(call)
    model.calls.clear()
    project.ask("runs", "resume", "--yes", code=3)
    assert len(refused) == 12
    assert not {paths_in(call)[0] for call in model.calls[:4]} & set(refused)


@pytest.mark.parametrize(
    ("status", "folders", "jobs", "calls"), [(404, 30, 1, 1), (400, 30, 1, 5), (400, 30, 8, 12), (400, 1, 8, 1)]
)
def test_a_wrong_model_name_stops_the_run_and_fails_no_unit(project, model, status, folders, jobs, calls):
    project.write(one_per_folder(folders))
    model.answer = lambda call: Fault(status, message="The model `gpt-5` does not exist.")
    run = project.review("--jobs", jobs, code=3)
    assert (run["state"], run["counts"]["notStarted"]) == ("failed", folders)
    assert "does not exist" in run["reason"]
    assert "Check the model" in run["reason"]
    assert len(model.calls) <= calls


@pytest.mark.parametrize(
    ("files", "answer", "most_calls"),
    [
        (neighbours(20), CUT_OFF, 13),
        (neighbours(20), CYBER_POLICY, 13),
        (one_per_folder(30), "Looks good to me.", 25),
        ({f"big{n}.py": big_file()["big.py"] for n in range(10)}, CUT_OFF, 22),
    ],
)
def test_a_run_that_pays_for_nothing_stops_early(project, model, files, answer, most_calls):
    project.write(files)
    model.answer = lambda call: answer
    run = project.review(code=3)
    assert (run["state"], run["counts"]["reviewed"]) == ("failed", 0)
    assert "in a row failed" in run["reason"]
    assert len(model.calls) <= most_calls


def test_shared_calls_that_are_all_cut_off_still_get_every_file_reviewed(project, model):
    project.write(neighbours(9))
    model.answer = lambda call: CUT_OFF if len(paths_in(call)) > 1 else review(call)
    assert project.review()["counts"]["reviewed"] == 72


def test_a_file_whose_answer_is_cut_off_is_read_in_smaller_parts(project, model):
    project.write({"a.py": "".join(f"value_{n} = {n}\n" for n in range(399)) + "BUG = 1\n"})
    model.answer = lambda call: CUT_OFF if len(lines_in(call)) > 150 else review(call)
    project.review()
    answered = [lines_in(call) for call in model.calls if len(lines_in(call)) <= 150]
    assert sorted(itertools.chain(*answered)) == list(range(1, 401))
    assert len(model.calls) - len(answered) == 2
    assert len(project.findings()) == 1


def test_a_run_does_not_give_up_before_it_has_tried_small_parts(project, model):
    text = "".join(f"value_{n} = {n}\n" for n in range(400))
    project.write({f"d{n}/a.py": text for n in range(12)})
    model.answer = lambda call: CUT_OFF if len(lines_in(call)) > 150 else review(call)
    assert project.review()["counts"]["reviewed"] == 12


def test_one_part_that_is_cut_off_costs_no_other_part_again(project, model):
    project.write(big_file())
    model.answer = lambda call: CUT_OFF if 1103 in lines_in(call) and len(lines_in(call)) > 500 else review(call)
    project.review()
    assert [line["outcome"] for line in project.ledger()].count("rejected") == 1
    assert [1 in lines_in(call) for call in model.calls].count(True) == 1
    assert project.sidecar("big.py")["x-reading"]["parts"] == 4


def test_the_other_parts_of_a_refused_file_are_not_bought(project, model):
    project.write(big_file())
    model.answer = lambda call: CYBER_POLICY
    assert (failed_paths(project.review("--jobs", 1, code=3)), len(model.calls)) == (["big.py"], 1)


def test_a_refused_verification_loses_only_the_finding_at_fault(project, model):
    functions = [f"def f{n}():\n    return 'BUG {word}'\n" for n, word in enumerate(["one", "POISON", "two"])]
    project.write({"a.py": "\n\n".join(functions)})
    project.review()
    model.answer = lambda call: CYBER_POLICY if "POISON" in call.prompt else None
    run = project.review("--verify", code=3)
    assert "its findings were not verified" in run["units"][0]["reason"]
    marks = project.sidecar("a.py")["x-findings"].values()
    assert sorted(mark.get("verdict", "none") for mark in marks) == ["none", "upheld", "upheld"]
