"""Repositories and stand-in scripts for tests of runs."""

import itertools
import json
import threading

import psutil

from quality_studio.cli import session
from tests.support.project import Project
from tests.support.reviewer import review, units_in
from tests.support.stand_in import Fault
from tests.support.stand_in_agents import MODELS


def on(agent, tmp_path, model):
    """A project whose agent is our own copy of a real program."""
    project = Project(tmp_path, model, agent)
    project.env |= {"QUALITY_AGENT": agent, "QUALITY_MODEL": MODELS[agent]}
    return project


def one_per_folder(count):
    """Each file is an operation of its own."""
    return {f"d{n:03}/m.py": f"def f{n}(x):\n    return x + {n}\n" for n in range(count)}


def big_file():
    """It is read in three parts."""
    body = "".join(f"    total += weigh(item, {n}) * factor_of(item)\n" for n in range(20))
    return {"big.py": "".join(f"def f{n}(item):\n    total = 0\n{body}    return total\n\n\n" for n in range(90))}


def paths_in(call):
    return [unit.path for unit in units_in(call)]


def billed(model):
    return sum(call.input_tokens + call.output_tokens for call in model.calls)


def scripted(*first):
    """These answers, then ordinary ones."""
    answers = itertools.chain(first, itertools.repeat(None))
    return lambda call: next(answers) or review(call)


def hold_after(model, count):
    """Calls past the first `count` wait until the returned event is set."""
    gate, numbers = threading.Event(), itertools.count()

    def answer(call):
        if next(numbers) >= count:
            gate.wait(60)
        return review(call)

    model.answer = answer
    return gate


def ending(process):
    out, err = process.communicate(timeout=120)
    assert "Traceback" not in err, err
    return process.returncode, json.loads(out)


def snapshot(project, run):
    return json.loads(project.read(f".quality/reports/runs/{run['runId']}.json"))


def strays(project):
    return list(project.root.rglob("*.tmp"))


def alive(processes):
    return [process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]


def during_call(model, number, action):
    """Does `action` while the call with this number, counted from now, is in flight."""
    numbers = itertools.count(1)

    def answer(call):
        if next(numbers) == number:
            action()
        return review(call)

    model.answer = answer


def paused_after(project, calls, *arguments):
    """Returns a run that a spent quota has paused after this many answers."""
    project.model.answer = scripted(*[None] * calls, Fault(quota=True))
    run = project.review("--jobs", 1, *arguments, code=3)
    assert run["state"] == "paused"
    return run


def at_the_question(monkeypatch, action):
    """Does `action` once, between the next estimate and the consent to it."""

    def ask(question, *, yes):
        monkeypatch.setattr(session, "ask", original)
        action()

    original = session.ask
    monkeypatch.setattr(session, "ask", ask)
