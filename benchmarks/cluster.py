"""A sweep on one worker and on three, on a real broker, also with a worker killed on the way."""

import statistics
import tempfile
import time

from benchmarks.core.workspace import workspace
from tests.support.broker import BrokerServer, lasting_sidecars
from tests.support.project import wait_for
from tests.support.reviewer import review
from tests.support.stand_in import StandIn

JOBS = 2  # of each worker
# With a worker gone for the last share s of the calls, three can be at most 3 / (1 + s / 2) times as fast as one.
# So 2.5 can be asked only of a late kill, and each sweep is held to its own ceiling as well.
LATE, HALFWAY = 5 / 6, 1 / 2


def add_arguments(parser):
    parser.add_argument("--calls", type=int, default=72)
    parser.add_argument("--latency", type=float, default=3.0, help="seconds that the stand-in takes for a call")


def run(options, report):
    files = {f"part{n}/code.py": f"def f{n}(x):\n    return x[{n}]  # BUG\n" for n in range(options.calls)}
    with workspace(files, model=StandIn(review, delay=options.latency)) as local:
        local.review("--jobs", 12)
        sweeps = [(1, None), (3, None), (3, LATE), (3, HALFWAY)]
        rows = [_sweep(local, workers, kill_at, options.calls) for workers, kill_at in sweeps]
    for row, (workers, kill_at) in zip(rows, sweeps, strict=True):
        row["times as fast"] = rows[0]["seconds"] / row["seconds"]
        row["ceiling"] = 3 / (1 + (1 - kill_at) / 2) if kill_at else float(workers)
        name = row["sweep"]
        report.check(f"{name}: sidecars unlike the local run's", row["other sidecars"], at_most=0)
        report.check(f"{name}: calls paid twice", row["calls paid twice"], at_most=JOBS if kill_at else 0)
        if workers > 1:
            least = 0.85 * row["ceiling"] if kill_at == HALFWAY else 2.5
            report.check(f"{name}: times as fast as one worker", row["times as fast"], at_least=least)
    report.table(f"{options.calls} calls of {options.latency:g} s, {JOBS} at once on each worker", rows)


def _sweep(local, workers, kill_at, calls):
    model, remote = local.model, local.clone()
    with tempfile.TemporaryDirectory(prefix="quality-bench-") as folder, BrokerServer(folder) as broker:
        doomed, *_ = broker.start_workers(*[model] * workers, jobs=JOBS)
        before, start = len(model.calls), time.perf_counter()
        process = broker.use_in(remote).spawn("review", "--yes")
        if kill_at:
            wait_for(lambda: len(model.calls) - before >= kill_at * calls + workers * JOBS, seconds=3600)
            doomed.kill()
        _, said = process.communicate()
        seconds = time.perf_counter() - start
    if process.returncode:
        raise RuntimeError(said)
    expected, found = lasting_sidecars(local), lasting_sidecars(remote)
    return {
        "sweep": f"{workers} worker{'s' * (workers > 1)}" + (f", one killed at {kill_at:.0%}" if kill_at else ""),
        "seconds": seconds,
        "other sidecars": sum(expected.get(path) != found.get(path) for path in expected | found),
        "calls paid twice": len(model.calls) - before - calls,
        "ms added to a call": round(_median_call(remote) - model.delay * 1000),
    }


def _median_call(project):
    return statistics.median(line["tokens"]["durationMs"] for line in project.ledger() if line["outcome"] == "answered")
