"""The time of `quality diff` on a 10-file change, as a whole command, in reviewed repositories of three sizes."""

from statistics import median

from msgspec.structs import replace

from benchmarks.core.workspace import workspace
from quality_studio.formats import hashes, layout
from quality_studio.formats.record import to_json
from quality_studio.formats.statement import read_statement, subject_hash, unit_reference
from quality_studio.units.hierarchy import own_input

CHANGED = 10
ROUTE = 'from flask import Flask\napp = Flask(__name__)\n@app.get("/a")\ndef a(): ...\n'


def add_arguments(parser):
    parser.add_argument("--files", type=int, nargs="+", default=[500, 5000, 20000])
    parser.add_argument("--repeats", type=int, default=5)


def path_of(number):
    return f"src/area{number // 500}/part{number // 20}/file{number}.py"


def text_of(number):
    return "".join(f"def step_{number}_{step}(value):\n    return value + {step}\n\n\n" for step in range(25))


def reviewed_files(model_statement, count):
    """One real statement, restated for each file, which spares thousands of calls."""
    for number in range(count):
        unit, text = layout.Unit("file", path_of(number)), text_of(number)
        unit_id, inputs = hashes.file_id(unit.path), own_input(unit, hashes.content_hash(text))
        statement = replace(
            model_statement,
            unit=unit_reference(unit, unit_id),
            subject_inputs=inputs,
            reviewed_hash=subject_hash(unit_id, inputs),
        )
        yield unit.path, text
        yield layout.sidecar_path(unit, "code"), to_json(statement)


def timed(project, repeats, *arguments):
    """The median seconds, and the delta."""
    results, times = [], []
    for _ in range(repeats):
        times.append(project.measure(lambda: results.append(project.ask("diff", "--no-agent", *arguments))).seconds)
    return median(times), results[-1]["changes"][0]["delta"]


def measure(count, repeats, report):
    with workspace({path_of(0): text_of(0)}) as project:
        project.git("config", "gc.auto", "0")
        project.review()
        project.write(dict(reviewed_files(read_statement(project.sidecar_files()[0].read_text()), count)))
        project.commit()
        numbers = range(0, count, count // CHANGED)
        project.write({path_of(number): text_of(number) + "x = 1  # changed\n" for number in numbers})
        head = project.commit()
        project.git("repack", "-adq")
        project.git("status")  # settles the index, as any use of git would have
        seconds, delta = timed(project, repeats)
        assert len(delta["newlyStale"]) == CHANGED
        by_commit, _ = timed(project, repeats, "--head", head)
        start_up = median(project.measure(lambda: project.quality("--version")).seconds for _ in range(repeats))
        project.write({"src/routes.py": ROUTE})
        with_route, delta = timed(project, repeats, "--head", project.commit())
        assert len(delta["boundaries"]["new"]) == 1
    if count <= 5000:
        report.check(f"seconds at {count:,} files", seconds, at_most=1.0)
    return {
        "files": count,
        "diff, s": seconds,
        "with --head (no git status), s": by_commit,
        "a new route, s": with_route,
        "--version, s": start_up,
    }


def run(options, report):
    rows = [measure(count, options.repeats, report) for count in options.files]
    report.table("quality diff --no-agent", rows)
    growth = rows[-1]["with --head (no git status), s"] / rows[0]["with --head (no git status), s"]
    report.check("the delta's time, largest repository to smallest", growth, at_most=1.5)
