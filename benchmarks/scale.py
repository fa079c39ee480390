"""Time and memory of the commands that only look, as a repository grows. Needs a POSIX system."""

import json
import shutil
import subprocess
import sys
import time
from itertools import pairwise
from typing import NamedTuple

from benchmarks.core.reviewed import Reviewer, import_commits, path_of, source
from benchmarks.core.workspace import workspace

COLD, WARM = "status, no cache", "status after one edit"
OTHERS = ("status --json", "status --kind all", "findings", "estimate", "report --format json", "trend")
# A child's peak memory starts at its parent's, so a small process in between takes the measure.
TIMER = """
import json, os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, used = os.wait4(child.pid, 0)
megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
print(json.dumps([time.perf_counter() - start, used.ru_utime + used.ru_stime, megabytes]))
sys.exit(bool(status))
"""


class Taken(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def add_arguments(parser):
    parser.add_argument("--files", type=int, nargs="+", default=[500, 3500, 5000, 20_000, 50_000])
    parser.add_argument("--runs", type=int, default=3, help="of each command; the quickest counts")


def run(options, report):
    for reviewed in (True, False):
        name = "reviewed" if reviewed else "not reviewed"
        taken = {files: _measure(files, reviewed, options.runs) for files in sorted(options.files)}
        for field, title in zip(Taken._fields, ("wall seconds", "CPU seconds", "peak MB"), strict=True):
            rows = [
                {"command": command} | {f"{files:,}": getattr(found[command], field) for files, found in taken.items()}
                for command in taken[options.files[0]]
            ]
            report.table(f"Files, {name}: {title}", rows)
        for files, found in taken.items():
            _check(report, f"{files:,} files, {name}", files, reviewed, found)
        for small, large in pairwise(files for files in (500, 5000, 50_000) if files in taken):
            for command in (COLD, WARM, *OTHERS) if large == 10 * small else ():
                growth = taken[large][command].seconds / taken[small][command].seconds
                report.check(f"{name}, {command}: {large:,} files over {small:,}", growth, at_most=12)


def _check(report, name, files, reviewed, found):
    report.check(f"{name}: --help, seconds", found["--help"].seconds, at_most=0.15)
    for command, taken in found.items():
        report.check(f"{name}: {command}, MB", taken.megabytes, at_most=500)
    if files <= 3500:
        report.check(f"{name}: {COLD}, seconds", found[COLD].seconds, at_most=1)
    if files <= 5000:
        report.check(f"{name}: estimate, seconds", found["estimate"].seconds, at_most=3)
    if files >= 20_000 and reviewed:
        report.check(f"{name}: {WARM}, times git", found[WARM].seconds / found["git status"].seconds, at_most=4)


def _measure(files, reviewed, runs):
    with workspace({"README.md": "A benchmark.\n"}) as place:
        reviewer = Reviewer(place.folder / "template")
        numbers = range(files)
        import_commits(place, [reviewer.files(numbers) if reviewed else {path_of(n): source(n) for n in numbers}])
        cache = place.folder / "cache"
        place.env["QUALITY_CACHE_DIR"] = str(cache)
        time.sleep(2)  # younger files are not cached
        place.git("update-index", "-q", "--refresh")  # or git would read the files that are as young as its index

        def edit():
            place.write({path_of(0): place.read(path_of(0)) + "edited = True\n"})

        def best(*command, before=lambda: None):
            return min(before() or _time(place, command) for _ in range(runs))

        quality = (sys.executable, "-m", "quality_studio")
        found = {"--help": best(*quality, "--help")}
        found[COLD] = best(*quality, "status", before=lambda: shutil.rmtree(cache, ignore_errors=True))
        found["git status"] = best("git", "status", before=edit)
        found[WARM] = best(*quality, "status", before=edit)
        found |= {command: best(*quality, *command.split()) for command in OTHERS}
        fresh = place.ask("status")["summaries"][0]["states"]["fresh"]
        if fresh != (files - 1 if reviewed else 0):
            raise SystemExit(f"{fresh} of {files} files are fresh.")
        return found


def _time(place, command):
    timed = subprocess.run([sys.executable, "-c", TIMER, *command], cwd=place.root, env=place.env, capture_output=True)
    if timed.returncode:
        raise SystemExit(f"{' '.join(command)} failed: {timed.stderr.decode()}")
    return Taken(*json.loads(timed.stdout))
