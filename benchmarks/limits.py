"""Input past each stated limit, under a cap on memory: it must be refused quickly, and by name. Needs Linux."""

import os
from typing import NamedTuple

from benchmarks.core.timing import QUALITY, printed, timed
from benchmarks.core.workspace import workspace
from quality_studio.formats.layout import CONFIG, SCOPE, Unit, sidecar_path
from tests.support.stand_in import Fault

CAP_MEGABYTES, SECONDS = 300, 2
FAR = 400_000_000  # more than the cap, so that reading it fails
_GUIDELINE = ".quality/inputs/long.md"


class Limit(NamedTuple):
    what: str
    file: str
    size: int
    command: str
    code: int
    words: tuple[str, ...]  # that the output must hold


FILES = (
    Limit("source file", "big.py", 2_000_000, "status", 0, ("big.py", "unsupported", "2 MB")),
    Limit("source file", "big.py", 2_000_000, "review --yes", 0, ("big.py", "unsupported", "2 MB")),
    Limit("sidecar", sidecar_path(Unit("file", "a.py"), "code"), 32_000_000, "status", 0, ("a.py", "invalid", "32 MB")),
    Limit("guideline", _GUIDELINE, 64_000, "status", 2, (_GUIDELINE, "64 kB")),
    Limit("settings", CONFIG, 1_000_000, "estimate", 2, (CONFIG, "1 MB")),
    Limit("scope rules", SCOPE, 2_000_000, "status", 2, (SCOPE, "2 MB")),
    Limit("coverage report", "lcov.info", 256_000_000, "sensors run coverage", 0, ("lcov.info", "256 MB")),
    Limit("SARIF report", "a.sarif", 256_000_000, "sensors run sarif", 0, ("a.sarif", "256 MB")),
    Limit("committed source", "big.py", 2_000_000, "diff --last 1 --no-agent --json", 0, ("big.py", "unsupported")),
    Limit("committed source", "big.py", 2_000_000, "trend --last 1 --json", 0, ('"unsupported": 1',)),
)


def run(options, report):
    rows = [_file(limit, size) for limit in FILES for size in (limit.size + 1, FAR)]
    rows += [_answer(size) for size in (2**24 + 1, FAR)] + list(_time_limit())
    report.table(f"Under a cap of {CAP_MEGABYTES} MB", rows)
    for row in rows:
        name = f"{row['input']}, {row['size']}, {row['command']}"
        report.check(f"{name}: named", row["named"], at_least=True)
        report.check(f"{name}: CPU seconds", row["CPU seconds"], at_most=SECONDS)


def _project():
    return workspace({"a.py": "a = 1\n", CONFIG: '[sensors]\nsarif = ["a.sarif"]\n'})


def _row(place, what, size, command, code, words):
    taken = timed(place, *QUALITY, *command.split(), code=code, cap_megabytes=CAP_MEGABYTES)
    named = all(word in printed(place) for word in words) and "Traceback" not in printed(place)
    return {"input": what, "size": size, "command": command, "named": named} | dict(
        zip(("seconds", "CPU seconds", "MB"), taken, strict=True)
    )


def _file(limit, size):
    with _project() as place:
        place.write({limit.file: "a = 1\n" * 10_000})
        os.truncate(place.root / limit.file, size)
        if limit.what.startswith("committed"):
            place.commit()
        return _row(place, limit.what, f"{size:,}", limit.command, limit.code, limit.words)


def _answer(size):
    with _project() as place:
        place.model.answer = lambda _: "a" * size
        return _row(place, "agent's output", f"{size:,}", "review --yes", 3, ("a.py", "16 MB"))


def _time_limit():
    """A limit of one second stands in for the 15 minutes, which are the most that can be set."""
    with _project() as place:
        place.model.answer = lambda _: Fault(hang=True)
        yield _row(place, "time limit", "901 s", "review --yes --timeout 901", 2, ("--timeout", "900"))
        yield _row(place, "silent agent", "endless", "review --yes --timeout 1", 3, ("a.py", "1 s"))
