"""How long `quality trend` takes over a long history of a large reviewed repository."""

import random

from benchmarks.core.reviewed import Reviewer, import_commits, path_of, source
from benchmarks.core.workspace import workspace

EDITS, SAMPLES, RUNS = 3, 4, 3


def add_arguments(parser):
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--commits", type=int, default=1000)


def run(options, report):
    with workspace({".gitattributes": "generated/** linguist-generated\n"}) as place:
        import_commits(place, _history(Reviewer(place.folder / "template"), options))
        rows = []
        for name in ("as imported", "after git gc"):
            best = min((place.measure(lambda: place.ask("trend")) for _ in range(RUNS)), key=lambda run: run.seconds)
            rows.append({"objects": name, "wall s": best.seconds, "CPU s": best.cpu_seconds})
            report.check(f"{name}: seconds", best.seconds, at_most=5)
            place.git("gc", "-q", "--aggressive")
        report.table(f"{options.commits:,} commits of {options.files:,} reviewed files, best of {RUNS}", rows)
        samples = random.Random(1).sample(place.ask("trend")["points"], SAMPLES)
        report.check("samples that equal status", sum(_equals_status(place, p) for p in samples), at_least=SAMPLES)


def _history(reviewer, options):
    """Each commit edits three files and adds one, and reviews all but one edit. Each 100th changes a guideline."""
    chance = random.Random(0)
    yield reviewer.files(range(options.files))
    for version in range(1, options.commits - 1):
        unreviewed, *edited = chance.sample(range(options.files), EDITS)
        files = reviewer.files([*edited, options.files + version], version) | {path_of(unreviewed): source(0, version)}
        rule = {".quality/inputs/rule.md": f"---\npaths: [src/area0/]\n---\nRule {version}.\n"}
        yield files if version % 100 else files | rule


def _equals_status(place, point):
    place.git("switch", "-q", "--detach", point["commit"])
    summaries = place.ask("status", "--kind", "all")["summaries"]
    return all(item == point["coverage"][item["kind"]] | {"kind": item["kind"], "level": "file"} for item in summaries)
