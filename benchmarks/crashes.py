"""A run that is killed at seeded random moments, or whose disk runs full, and that is then resumed."""

import contextlib
import itertools
import random
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.core.workspace import Workspace, find_nothing, workspace
from tests.runs.sweeps import big_file, one_per_folder, strays
from tests.support.project import wait_for
from tests.support.stand_in import StandIn

JOBS = 4
DISK_MB = 16


def add_arguments(parser):
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--full-disk", action="store_true", help="instead, fill a small tmpfs (needs Linux and root)")


def run(options, report):
    if not options.full_disk:
        return _kills(options, report)
    rows = [_full_disk(holds) for holds in ("repository", "cache", "both")]
    report.table("The disk runs full in the eighth of 40 calls; then it is freed and the run resumed", rows)
    for row in rows:
        report.check(f"{row['disk of']}: calls before the stop", row["calls before the stop"], at_most=39)
        for name in ("calls", "ledger lines", "fresh units"):
            report.check(f"{row['disk of']}: {name}", row[name], at_least=40, at_most=40)
    return None


@contextlib.contextmanager
def _small_disk():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", folder], check=True)


def _full_disk(holds):
    numbers = itertools.count(1)

    def answer(call):
        if next(numbers) == 8:
            with contextlib.suppress(OSError):
                (disk / "filler").write_bytes(bytes(DISK_MB * 2**20))
        return find_nothing(call)

    with _small_disk() as disk, tempfile.TemporaryDirectory() as roomy, StandIn(answer, 0.1) as model:
        place = Workspace(roomy if holds == "cache" else disk, model)
        place.env["QUALITY_CACHE_DIR"] = str(Path(roomy if holds == "repository" else disk) / "cache")
        place.write(one_per_folder(40))
        place.review("--jobs", JOBS, code=3)
        stopped_at = len(model.calls)
        (disk / "filler").unlink()
        place.ask("runs", "resume", "--yes")
        return {
            "disk of": holds,
            "calls before the stop": stopped_at,
            "calls": len(model.calls),
            "ledger lines": len(place.ledger()),
            "fresh units": list(place.states().values()).count("fresh"),
        }


def _kills(options, report):
    chance = random.Random(options.seed)
    files = one_per_folder(options.kills * 12) | big_file()
    with workspace(files, model=StandIn(find_nothing, 0.03)) as place:
        needed, calls = place.ask("estimate")["operations"], place.model.calls
        command, start_up, kills = ("review", "--yes", "--jobs", JOBS), None, 0
        for _ in range(options.kills):
            before, start, process = len(calls), time.perf_counter(), place.spawn(*command)
            if start_up and chance.random() < 0.2:  # while it recovers and plans
                time.sleep(chance.uniform(0.3, 1) * start_up)
            else:
                wait_for(lambda before=before, process=process: len(calls) > before or process.poll() is not None)
                start_up = time.perf_counter() - start
                time.sleep(chance.uniform(0, 0.12))
            kills += process.poll() is None
            process.kill()
            process.communicate()
            command = ("runs", "resume", "--yes")
        ended = place.ask(*command)
        lines = place.ledger()
        answered = sum(line["outcome"] == "answered" for line in lines)
        row = {
            "kills": kills,
            "units reviewed": ended["counts"]["reviewed"],
            "units not fresh": sum(state != "fresh" for state in place.states().values()),
            "stray files": len(strays(place)),
            "calls needed": needed,
            "calls made": len(calls),
            "answered lines": answered,
            "interrupted lines": len(lines) - answered,
        }
    report.table(f"SIGKILL at --jobs {JOBS}", [row])
    report.check("kills", kills, at_least=options.kills)
    report.check("units reviewed", row["units reviewed"], at_least=len(files))
    report.check("units not fresh, and stray files", row["units not fresh"] + row["stray files"], at_most=0)
    report.check("calls paid twice", len(calls) - needed, at_most=kills * JOBS)
    report.check("journaled answers that were bought again", answered - needed, at_most=0)
    report.check("calls without a ledger line", len(calls) - len(lines), at_most=0)
