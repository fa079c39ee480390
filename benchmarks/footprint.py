"""What the tool adds to a repository: after a first sweep of Django, and for each one-line change."""

import json
import random
import statistics
from collections import Counter
from pathlib import Path

from jsonschema import Draft202012Validator

from benchmarks.core.changes import random_edits
from benchmarks.core.packages import Package
from benchmarks.core.workspace import workspace
from tests.support.reviewer import finding, review, units_in
from tests.support.stand_in import StandIn

DJANGO = Package("pypi", "django", "5.1.4", "Python", ("django/**/*.py",))
PARTS = ("sidecars", "snapshots", "ledger", "other")
_SEVERITIES = ["high"] + ["medium"] * 4 + ["low"] * 5
_WORDS = (  # noqa: SIM905
    "the value is not checked before it is used so a caller that passes an empty list gets an exception instead of "
    "a result and the connection stays open when the request fails which leaves the cache in an inconsistent state"
).split()


def add_arguments(parser):
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="compare with the tool in this folder")
    parser.add_argument("--schema", type=Path, metavar="FILE", help="validate each sidecar against this JSON Schema")
    parser.add_argument("--edits", type=int, default=10, help="one-line changes, each reviewed and committed")
    parser.add_argument(
        "--lines-per-finding", type=int, default=200, metavar="N", help="how often the stand-in finds something"
    )


def fetch(options):
    DJANGO.fetch()


def run(options, report):
    ours = _measure("this checkout", None, options, report)
    report.check("lines that a one-line change and its review add, at worst", max(ours["added"]), at_most=100)
    report.check("files that a run with nothing to do changes", ours["idle"], at_most=0)
    if options.against:
        theirs = _measure(options.against.name, options.against, options, report)
        same = ours["findings"] == theirs["findings"]
        report.check("both checkouts stored the same findings", same, at_least=True)
        report.check("bytes, of the other checkout's", ours["bytes"] / theirs["bytes"], at_most=0.7)
        report.check("lines, of the other checkout's", ours["lines"] / theirs["lines"], at_most=1 / 3)


def _measure(name, checkout, options, report):
    files = DJANGO.files()
    with workspace(files, model=StandIn(lambda call: _answer(call, options.lines_per_finding))) as project:
        if checkout:
            project.env["PYTHONPATH"] = str(checkout.absolute() / "src")
        project.review()
        project.commit()
        sidecars = project.sidecars()
        findings = []
        for sidecar in sidecars:
            findings += [found["fingerprint"] for found in sidecar["findings"]]
        sizes = _sizes(project)
        source = sum(len(files[sidecar["unit"]["path"]]) for sidecar in sidecars)
        title = f"{name}: {len(sidecars):,} files of {DJANGO} with {source:,} bytes and {len(findings):,} findings"
        report.table(title, sizes)
        if options.schema:
            validator = Draft202012Validator(json.loads(options.schema.read_bytes()))
            report.check(f"{name}: valid sidecars", sum(map(validator.is_valid, sidecars)), at_least=len(sidecars))

        project.review()
        idle = len(project.git("status", "--porcelain", "--untracked-files=all").splitlines())
        project.commit()
        reviewed = {sidecar["unit"]["path"]: files[sidecar["unit"]["path"]] for sidecar in sidecars}
        bytes_before = _sizes(project)[-1]["bytes"]
        added = [_lines_added(project, edit) for edit in random_edits("Python", reviewed, options.edits, seed=0)]
        row = {
            "changes": len(added),
            "median lines added": statistics.median_low(added),
            "most lines added": max(added),
            "bytes a change": (_sizes(project)[-1]["bytes"] - bytes_before) // len(added),
            "files changed by a run with nothing to do": idle,
        }
        report.table(f"{name}: a one-line change and its review", [row])
    return sizes[-1] | {"findings": sorted(findings), "added": added, "idle": idle}


def _sizes(project):
    """A row for each part of the `.quality` folders, and one for the whole."""
    rows = {part: Counter() for part in (*PARTS, "all")}
    for path in project.git("ls-files", "-z", "--", ":(glob)**/.quality/**").strip("\0").split("\0"):
        data = (project.root / path).read_bytes()
        for part in (_part_of(path), "all"):
            rows[part].update(files=1, bytes=len(data), lines=data.count(b"\n"))
    return [{"part": part, **row} for part, row in rows.items()]


def _part_of(path):
    if ".review-meta." in path:
        return "sidecars"
    if path.startswith(".quality/reports/"):
        return "snapshots"
    if path.startswith(".quality/usage/"):
        return "ledger"
    return "other"


def _lines_added(project, edit):
    project.write(edit.applied_to({edit.path: (project.root / edit.path).read_bytes()}))
    project.review()
    project.commit()
    return sum(int(line.split()[0]) for line in project.git("diff", "--numstat", "HEAD~").splitlines())


def _answer(call, lines_per_finding):
    """The answer depends on the code alone, so that two checkouts get the same one however they pack their calls."""
    answer = review(call, find=lambda unit: _findings(unit, lines_per_finding))
    for unit in units_in(call):
        answer[unit.key]["summary"] = _prose(random.Random(unit.path), 200)
    return answer


def _findings(unit, lines_per_finding):
    findings = []
    for path, number, text in unit.lines:
        chance = random.Random(f"{path}:{text}")
        if len(text.strip()) >= 20 and chance.random() < 2 / lines_per_finding:  # about half of all lines are as long
            prose = {"title": _prose(chance, 60), "problem": _prose(chance, 300), "fix": _prose(chance, 150)}
            findings.append(finding(text.strip(), number, path=path, severity=chance.choice(_SEVERITIES), **prose))
    return findings


def _prose(chance, length):
    text = ""
    while len(text) < length:
        text += chance.choice(_WORDS) + " "
    return text.strip().capitalize() + "."
