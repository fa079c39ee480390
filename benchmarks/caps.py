"""How much of a token cap is spent, and how many calls run at once, for many shapes of work and answer."""

import random

from benchmarks.core.packages import CLICK
from benchmarks.core.workspace import find_nothing, workspace
from tests.runs.sweeps import billed, one_per_folder
from tests.support.stand_in import StandIn

OUTPUTS = {
    "40 a call": lambda call: 40,
    "20,000 a call": lambda call: 20_000,
    "half the input": lambda call: call.characters // 8,
    "400 to 9,400": lambda call: random.Random(call.characters).randint(400, 9400),
}


def add_arguments(parser):
    parser.add_argument("--share", type=float, default=0.7, help="the cap, as a share of what the whole sweep takes")


def fetch(options):
    CLICK.fetch()


def run(options, report):
    chance = random.Random(0)
    small = {name: text * chance.randint(1, 150) for name, text in one_per_folder(60).items()}
    shapes = [("60 small files", small, ()), ("click", CLICK.files(), ()), ("click", CLICK.files(), ("--level", "all"))]
    rows = [row for shape in shapes for output in OUTPUTS for row in _measure(*shape, output, options.share)]
    report.table(f"--jobs 8, under a cap of {options.share:.0%} of the whole sweep", rows)
    for row in rows:
        case = f"{row['work']}, {row['output']}, {'with' if row['history'] else 'no'} history"
        report.check(f"{case}: share of the cap", row["share spent"], at_least=0.7, at_most=1.05)
        report.check(f"{case}: calls at once", row["at once"], at_least=6)


def _measure(name, files, flags, output, share):
    with workspace(files, model=StandIn(find_nothing, output_tokens=OUTPUTS[output])) as place:
        model, unused = place.model, place.clone()
        place.review("--jobs", 8, *flags)
        cap, model.delay = round(billed(model) * share), 0.3
        for project in (unused, place):
            model.calls, model.peak = [], 0
            project.review("--force", "--jobs", 8, "--max-tokens", cap, *flags, code=3)
            yield {
                "work": " ".join((name, *flags)),
                "output": output,
                "history": project is place,
                "cap": cap,
                "calls": len(model.calls),
                "at once": model.peak,
                "share spent": billed(model) / cap,
            }
