"""Time and peak memory of one command. Needs a POSIX system."""

import json
import subprocess
import sys
from typing import NamedTuple

QUALITY = (sys.executable, "-m", "quality_studio")
# A child's peak memory starts at its parent's, so a small process in between takes the measure.
_TIMER = """
import json, os, resource, subprocess, sys, time
cap, printed = int(sys.argv[1]), open(sys.argv[2], "wb")
if cap:
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
start = time.perf_counter()
child = subprocess.Popen(sys.argv[3:], stdin=subprocess.DEVNULL, stdout=printed, stderr=printed)
_, status, used = os.wait4(child.pid, 0)
megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
seconds = time.perf_counter() - start
print(json.dumps([os.waitstatus_to_exitcode(status), seconds, used.ru_utime + used.ru_stime, megabytes]))
"""


class Taken(NamedTuple):
    seconds: float
    cpu_seconds: float | None = None
    megabytes: float | None = None


def timed(place, *command, code=0, cap_megabytes=0):
    """Under a cap, the system refuses the command any memory beyond it. `printed` gives its output."""
    timer = [sys.executable, "-c", _TIMER, str(cap_megabytes * 10**6), place.folder / "printed", *map(str, command)]
    ended, *taken = json.loads(subprocess.check_output(timer, cwd=place.root, env=place.env))
    if ended != code:
        raise SystemExit(f"{' '.join(map(str, command))} ended with {ended}: {printed(place)[-2000:]}")
    return Taken(*taken)


def printed(place):
    return (place.folder / "printed").read_text(encoding="utf-8")
