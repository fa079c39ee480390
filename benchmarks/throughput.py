"""How close a sweep comes to the ideal time, and how fast another process can steer it."""

import math
import os
import time

from benchmarks.core.workspace import find_nothing, workspace
from tests.runs.sweeps import one_per_folder
from tests.support.project import wait_for
from tests.support.stand_in import StandIn

OPERATIONS, JOBS, SECONDS = 400, 32, 1.0


def run(options, report):
    ideal = math.ceil(OPERATIONS / JOBS) * SECONDS
    cap = ("--max-tokens", 10_000_000)
    with workspace(one_per_folder(OPERATIONS), model=StandIn(find_nothing, SECONDS)) as place:
        rows = [_sweep(place.clone(), "no cap", ideal), _sweep(place, "cap, first call alone", ideal, *cap)]
        rows.append(_sweep(place, "cap, with history", ideal, "--force", *cap))
    report.table(f"{OPERATIONS} calls of {SECONDS:g} s at --jobs {JOBS}; the ideal is {ideal:g} s", rows)
    for row in rows:
        report.check(f"{row['run']}: times the ideal", row["times the ideal"], at_most=1.15)
    delays = _steering()
    report.table("From the start of a second process to the effect", [{"command": k, "s": v} for k, v in delays])
    for command, seconds in delays:
        report.check(f"{command}: seconds", seconds, at_most=1)


def _sweep(place, name, ideal, *flags):
    before = _cpu_of_children()
    spent = place.measure_review("--jobs", JOBS, *flags)
    if len(spent.calls) != OPERATIONS:
        raise SystemExit(f"{name}: {len(spent.calls)} calls were made.")
    cpu = (_cpu_of_children() - before) / OPERATIONS * 1000
    return {"run": name, "wall s": spent.seconds, "times the ideal": spent.seconds / ideal, "CPU ms a call": cpu}


def _cpu_of_children():
    times = os.times()
    return times.children_user + times.children_system


def _steering():
    """Pause and cancel count until the run's process has ended; resume until its first call arrives."""
    with workspace(one_per_folder(OPERATIONS), model=StandIn(find_nothing, 0.05)) as place:
        calls = place.model.calls

        def until_ended(process, command):
            start = time.perf_counter()
            place.ask("runs", command)
            process.communicate()
            return command, time.perf_counter() - start

        process = place.spawn("review", "--yes", "--jobs", 1)
        wait_for(lambda: calls)
        paused = until_ended(process, "pause")
        before, start = len(calls), time.perf_counter()
        process = place.spawn("runs", "resume", "--yes")
        wait_for(lambda: len(calls) > before)
        return [paused, ("resume", time.perf_counter() - start), until_ended(process, "cancel")]
