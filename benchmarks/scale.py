"""Time and memory of every command, API route and MCP tool as a repository grows. Needs Linux."""

import re
import time
from itertools import pairwise
from pathlib import Path

import typer.main

from benchmarks.core.reviewed import import_commits, path_of, source
from benchmarks.core.timing import Taken
from benchmarks.core.workspace import workspace
from benchmarks.interfaces import EDITED, commands, edit, routes, tools
from benchmarks.interfaces.commands import CHECK, COLD, SWEEP, WARM
from quality_studio.cli.main import make_app
from quality_studio.server.app import create_app
from quality_studio.server.studio import Studio
from tests.support.reviewer import review
from tests.support.stand_in import StandIn

STATES = ("not reviewed", "reviewed")
_NOISE_SECONDS = 0.1  # below this, a ratio of two times tells nothing


def add_arguments(parser):
    parser.add_argument("--files", type=int, nargs="+", default=[500, 5000, 50_000], help="the sizes for everything")
    parser.add_argument("--status-files", type=int, nargs="*", default=[3500, 20_000], help="more sizes, for `status`")
    parser.add_argument("--runs", type=int, default=3, help="of `status` and `git status`; the quickest counts")


def run(options, report):
    sizes = sorted({*options.files, *options.status_files})
    measured = {files: _measure(files, files in options.files, options.runs, report) for files in sizes}
    for state in STATES:
        taken = {files: found[state] for files, found in measured.items()}
        names = list(taken[options.files[0]])
        for field, title in zip(Taken._fields, ("wall seconds", "CPU seconds", "peak MB"), strict=True):
            rows = [{"": name} | {f"{n:,}": getattr(taken[n].get(name), field, None) for n in sizes} for name in names]
            report.table(f"Files, {state}: {title}", [row for row in rows if any(list(row.values())[1:])])
        for files, found in taken.items():
            _check(report, f"{files:,} files, {state}", files, state, found)
        for small, large in pairwise(sorted(options.files)):
            for name in names if large == 10 * small else ():
                growth = taken[large][name].seconds / max(taken[small][name].seconds, _NOISE_SECONDS)
                if name != "git status":
                    report.check(f"{state}, {name}: {large:,} files over {small:,}", growth, at_most=12)
    left_out = _interfaces() - {_interface(name) for found in measured.values() for name in found["reviewed"]}
    report.check(f"commands and routes that were not timed: {sorted(left_out)}", len(left_out), at_most=0)


def _check(report, name, files, state, found):
    report.check(f"{name}: --help, seconds", found["--help"].seconds, at_most=0.15)
    for command, taken in found.items():
        if taken.megabytes and files <= 50_000:
            report.check(f"{name}: {command}, MB", taken.megabytes, at_most=500)
    if files <= 3500:
        report.check(f"{name}: {COLD}, seconds", found[COLD].seconds, at_most=1)
    if files <= 5000 and "estimate" in found:
        report.check(f"{name}: estimate, seconds", found["estimate"].seconds, at_most=3)
    if files <= 50_000 and CHECK in found:
        report.check(f"{name}: {CHECK}, seconds", found[CHECK].seconds, at_most=2)
    if files >= 20_000 and state == "reviewed":
        report.check(f"{name}: {WARM}, times git", found[WARM].seconds / found["git status"].seconds, at_most=3.5)


def _measure(files, everything, runs, report):
    """The reviewed repository is what a real sweep leaves: sidecars, ledger, snapshot and journal."""
    with workspace({"README.md": "A benchmark.\n"}, model=StandIn(review)) as place:
        place.env["QUALITY_CACHE_DIR"] = str(place.folder / "cache")
        place.git("config", "gc.auto", "0")  # it would run in the background
        flaw = "total = 1 / 0  # BUG\n"
        import_commits(place, [{path_of(n): source(n) + flaw * (n % 3 == 0) for n in range(files)}])
        before = dict(_timings(place, everything, runs, reviewed=False)) | dict(commands.sweeping(place))
        cpu = before[SWEEP].cpu_seconds / len(place.model.calls) * 1000
        report.table(f"The first sweep of {files:,} files", [{"calls": len(place.model.calls), "CPU ms a call": cpu}])
        if files >= 5000:  # in fewer, start-up weighs more than the calls
            report.check(f"{files:,} files: CPU ms a call", cpu, at_most=10)
        place.model.calls.clear()
        if (fresh := place.ask("status")["summaries"][0]["states"]["fresh"]) != files:
            raise SystemExit(f"{fresh} of {files} files are fresh.")
        return dict(zip(STATES, (before, dict(_timings(place, everything, runs, reviewed=True))), strict=True))


def _timings(place, everything, runs, reviewed):
    place.commit()
    place.write({"README.md": place.read("README.md") + "More.\n"})
    place.commit()  # the last commit is a small one, as it mostly is
    place.git("repack", "-dq", "--window=0")
    time.sleep(2)  # younger files are not cached
    place.git("update-index", "-q", "--refresh")  # or git would read the files that are as young as its index
    yield from commands.status(place, runs)
    if everything:
        if reviewed:  # a check before the sweep would leave it answers and ledger lines
            place.git("checkout", "--", EDITED)
            yield from commands.checking(place, runs)
            edit(place)
        yield from commands.looking(place)
        yield from tools.looking(place)
        yield from commands.acting(place) if reviewed else ()
        yield from routes.requests(place, reviewed)
    place.git("checkout", "--", EDITED)


def _interface(name):
    return re.split(", | --", name)[0]


def _interfaces():
    found = set()
    for name, command in typer.main.get_command(make_app()).commands.items():
        found |= {f"{name} {below}" for below in getattr(command, "commands", ())} or {name}
    for path, methods in create_app(Studio(Path(), {})).openapi_schema.to_schema()["paths"].items():
        found |= {f"{method.upper()} {path.removeprefix('/api')}" for method in methods}
    return found - set(commands.UNTIMED)
