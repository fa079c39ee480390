"""The time of `quality diff` on a 10-file change, as a whole command, in reviewed repositories of three sizes."""

from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from statistics import median

from msgspec.structs import replace

from benchmarks.core.workspace import workspace
from quality_studio.formats import hashes, layout
from quality_studio.formats.record import to_json
from quality_studio.formats.review import read_review, subject_hash, unit_reference
from quality_studio.units.hierarchy import own_input

CHANGED = 10
WHOLE, BY_COMMIT = "10 files", "10 files, --head COMMIT (no git status)"
ROUTE = 'from flask import Flask\napp = Flask(__name__)\n@app.get("/a")\ndef a(): ...\n'


def add_arguments(parser):
    parser.add_argument("--files", type=int, nargs="+", default=[500, 5000, 20000])
    parser.add_argument("--repeats", type=int, default=5)


def path_of(number):
    return f"src/area{number // 500}/part{number // 20}/file{number}.py"


def text_of(number):
    return "".join(f"def step_{number}_{step}(value):\n    return value + {step}\n\n\n" for step in range(25))


def reviewed_files(original, count):
    """One real review, repeated for each file, which spares thousands of calls."""
    for number in range(count):
        unit, text = layout.Unit("file", path_of(number)), text_of(number)
        unit_id, inputs = hashes.file_id(unit.path), own_input(unit, hashes.content_hash(text))
        copy = replace(
            original,
            unit=unit_reference(unit, unit_id),
            subject_inputs=inputs,
            reviewed_hash=subject_hash(unit_id, inputs),
        )
        yield unit.path, text
        yield layout.sidecar_path(unit, "code"), to_json(copy)


def prepare(project, count):
    """The arguments of each case. The checkout ends on the 10-file change."""
    project.git("config", "gc.auto", "0")
    project.review()
    project.write(dict(reviewed_files(read_review(project.sidecar_files()[0].read_text()), count)))
    project.commit()
    project.write({path_of(number): text_of(number) + "x = 1\n" for number in range(0, count, count // CHANGED)})
    head = project.commit()
    project.write({"src/routes.py": ROUTE})
    route = project.commit()
    project.git("repack", "-adq")
    project.git("reset", "-q", "--hard", head)
    project.git("status")  # settles the index, as any use of git would have
    assert len(diff(project)["newlyStale"]) == CHANGED
    assert len(diff(project, "--base", head, "--head", route)["boundaries"]["new"]) == 1
    return {WHOLE: (), BY_COMMIT: ("--head", head), "a new route": ("--base", head, "--head", route)}


def diff(project, *arguments):
    return project.ask("diff", "--no-agent", *arguments)["changes"][0]["delta"]


def run(options, report):
    spent = defaultdict(list)
    with ExitStack() as stack:
        projects = {count: stack.enter_context(workspace({path_of(0): text_of(0)})) for count in options.files}
        cases = {count: prepare(project, count) for count, project in projects.items()}
        for _ in range(options.repeats):  # in turns, so that other work on the machine slows all sizes alike
            for case in cases[options.files[0]]:
                for count, project in projects.items():
                    spent[case, count].append(project.measure(partial(diff, project, *cases[count][case])))
    seconds = {key: median(item.seconds for item in runs) for key, runs in spent.items()}
    cpu = {key: median(item.cpu_seconds for item in runs) for key, runs in spent.items()}
    rows = [{"case": key[0], "files": key[1], "seconds": seconds[key], "CPU seconds": cpu[key]} for key in spent]
    report.table("quality diff --no-agent, medians", rows)
    for count in options.files:
        if count <= 5000:
            report.check(f"seconds at {count:,} files", seconds[WHOLE, count], at_most=1.0)
    growth = seconds[BY_COMMIT, max(options.files)] / seconds[BY_COMMIT, min(options.files)]
    report.check("the delta's time, largest repository to smallest", growth, at_most=1.5)
