import random
import signal
import sys
import time

import psutil
import pytest

from tests.runs.sweeps import alive, big_file, ending, hold_after, on, one_per_folder, scripted, snapshot, strays
from tests.support.project import wait_for
from tests.support.stand_in import Fault


def start(project, *arguments, calls):
    before = len(project.model.calls)
    process = project.spawn("review", "--yes", "--json", "--jobs", 2, *arguments)
    wait_for(lambda: len(project.model.calls) >= before + calls)
    return process


@pytest.mark.programs
def test_pause_lets_calls_finish_and_a_forced_run_resumes_where_it_was(project, model):
    project.write(one_per_folder(6))
    project.review()
    gate = hold_after(model, 0)
    process = start(project, "--force", calls=2)
    project.ask("runs", "pause")
    time.sleep(1)
    gate.set()
    code, run = ending(process)
    assert (code, run["state"], run["counts"]["reviewed"]) == (3, "paused", 2)
    assert (project.ask("runs", "resume", "--yes")["counts"]["reviewed"], len(model.calls)) == (6, 12)


@pytest.mark.programs
@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
@pytest.mark.parametrize(("how", "code"), [("cancel", 3), (signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_stopping_ends_every_child_and_keeps_what_is_finished(tmp_path, model, how, code):
    project = on("codex", tmp_path, model)
    project.write(one_per_folder(3))
    model.answer = scripted(None, Fault(hang=True))
    process = start(project, "--jobs", 1, calls=2)
    children = psutil.Process(process.pid).children(recursive=True)
    if how == "cancel":
        assert project.ask("runs", "cancel")["state"] == "cancelled"
    else:
        process.send_signal(how)
    ended, run = ending(process)
    assert (ended, snapshot(project, run)["state"], run["counts"]["reviewed"]) == (code, "cancelled", 1)
    assert children
    assert not alive(children)
    assert [line["outcome"] for line in project.ledger()] == ["answered", "interrupted"]


@pytest.mark.programs
def test_a_killed_run_is_interrupted_and_resumes(project, model):
    project.write(one_per_folder(30))
    gate = hold_after(model, 2)
    process = start(project, calls=4)
    process.kill()
    process.communicate()
    gate.set()
    [run] = project.ask("runs", "list")["runs"]
    assert (run["state"], run["counts"]["running"]) == ("interrupted", 0)
    chance, model.delay = random.Random(1), 0.05
    for _ in range(2):
        process, before = project.spawn("runs", "resume", "--yes"), len(model.calls)
        wait_for(lambda before=before: len(model.calls) > before)
        time.sleep(chance.uniform(0.03, 0.1))
        process.kill()
        process.communicate()
    assert project.ask("runs", "resume", "--yes")["counts"]["reviewed"] == 30
    assert len(model.calls) <= len(project.ledger()) <= 30 + 3 * 2
    assert (set(project.states().values()), strays(project)) == ({"fresh"}, [])


def test_resume_repeats_no_part_of_a_big_file(project, model):
    project.write(big_file())
    operations = project.ask("estimate")["operations"]
    model.answer = scripted(None, None, Fault(quota=True))
    project.review("--jobs", 1, code=3)
    assert project.ask("runs", "resume", "--yes")["counts"]["reviewed"] == 1
    assert len(model.calls) == operations + 1 > 3


@pytest.mark.programs
@pytest.mark.parametrize("flags", [(), ("--force",)])
def test_two_runs_never_pay_for_the_same_unit(project, model, flags):
    project.write(one_per_folder(10))
    gate = hold_after(model, 3)
    first = start(project, *flags, calls=5)
    second = start(project, *flags, calls=2)
    gate.set()
    (code, run), (other_code, other) = ending(first), ending(second)
    assert (code, other_code, len(model.calls)) == (0, 0, 10)
    assert run["counts"]["reviewed"] + other["counts"]["reviewed"] == 10


@pytest.mark.programs
def test_a_closed_pipe_does_not_end_the_run(project, model):
    project.write(one_per_folder(4))
    gate = hold_after(model, 0)
    process = start(project, calls=2)
    process.stderr.close()
    gate.set()
    with process:
        process.stdout.read()
    assert set(project.states().values()) == {"fresh"}
