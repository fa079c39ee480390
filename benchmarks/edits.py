"""What it costs to make a review current after one added line, and after a rename."""

from statistics import median

from benchmarks.core.changes import random_edits, reference_edit, rename_largest, restore
from benchmarks.core.packages import CLICK, add_package_option, chosen_packages
from benchmarks.core.sources import characters_in, lines_shown
from benchmarks.core.workspace import workspace

TARGET = 9400


def add_arguments(parser):
    add_package_option(parser, default=["click", "express", "rxjs", "react-native-svg"])
    parser.add_argument("--edits", type=int, default=20, help="seeded edits in each package")
    parser.add_argument("--seed", type=int, default=1)


def fetch(options):
    for package in chosen_packages(options):
        package.fetch()


def run(options, report):
    reference, seeded = [], []
    for package in chosen_packages(options):
        files = package.files()
        with workspace(files) as project:
            project.review()
            project.commit("Review")
            reference.append(_reference(project, package, files, report))
            seeded.append(_seeded(project, package, files, options, report))
    report.table("One added line, in characters", reference)
    report.table(f"{options.edits} seeded one-line edits, in characters", seeded)


def _reference(project, package, files, report):
    edit = reference_edit(package)
    sent = _cost(project, files, edit, report)
    in_clone = _cost(project.clone(), files, edit, report)
    rename_largest(project, files)
    rename_calls = len(project.measure_review().calls)
    left = [state for state in project.states().values() if state != "fresh"]
    restore(project)
    report.check(f"{package}: sent after {edit}", sent, at_most=TARGET)
    report.check(f"{package}: sent after {edit} in a fresh clone", in_clone, at_most=TARGET)
    report.check(f"{package}: calls after a rename", rename_calls, at_most=0)
    report.check(f"{package}: files not fresh after a rename", len(left), at_most=0)
    return {
        "package": str(package),
        "edit": "Context.invoke" if package == CLICK else str(edit),
        "file": characters_in({edit.path: files[edit.path]}),
        "sent": sent,
        "in a fresh clone": in_clone,
        "calls after a rename": rename_calls,
    }


def _seeded(project, package, files, options, report):
    edits = random_edits(package.language, files, options.edits, options.seed)
    costs = {edit: _cost(project, files, edit, report) for edit in edits}
    middle, worst = round(median(costs.values())), max(costs, key=costs.get)
    report.check(f"{package}: median sent", middle, at_most=TARGET)
    return {
        "package": str(package),
        "median file": round(median(characters_in({edit.path: files[edit.path]}) for edit in edits)),
        "median sent": middle,
        "worst sent": costs[worst],
        "worst edit": str(worst),
        f"above {TARGET:,}": sum(cost > TARGET for cost in costs.values()),
    }


def _cost(project, files, edit, report):
    """Every edit starts from the same reviewed commit."""
    project.write(edit.applied_to(files))
    spent = project.measure_review()
    restore(project)
    shown = {(path, number, text.strip()) for path, number, text in lines_shown(spent.calls)}
    report.check(f"{edit}: the added line was sent", (edit.path, edit.line, edit.statement) in shown, at_least=1)
    return spent.characters
