"""Writes the fixture of test_released.py. Run it in a checkout of the release: `python -m tests.released.make NAME`.

NAME.git is the repository as a `git fast-import` stream. NAME.json is what the release printed in a fresh clone of it.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.programs import TOOLS
from tests.support.project import Project
from tests.support.reviewer import finding, marked, review
from tests.support.stand_in import StandIn, instance_of

FOLDER = Path(__file__).parent
ROUTES = """\
from flask import Flask

app = Flask(__name__)


@app.post("/orders")
def order():
    return eval(app.config["ORDER"])  # BUG(critical)
"""
PRICES = """\
def total(prices):
    return sum(prices) / len(prices)  # BUG(high) guarded


def discount(price):
    return price * 1.1  # BUG(medium)
"""
TABLE = "".join(f"RATE_{number} = {number}\n" for number in range(60))
SARIF_RESULT = {
    "ruleId": "no-eval",
    "level": "error",
    "message": {"text": "eval runs its input."},
    "locations": [{"physicalLocation": {"artifactLocation": {"uri": "shop/routes.py"}, "region": {"startLine": 8}}}],
}
SARIF = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "scanner"}}, "results": [SARIF_RESULT]}]}
FILES = {
    "shop/routes.py": ROUTES,
    "shop/prices.py": PRICES,
    "rates.py": TABLE + "LAST = RATE_1 / RATE_0  # BUG(low)\n",
    "größe.py": "x = 1  # BUG(info)\n",
    "legacy/old.py": "y = 2\n",
    "scan.sarif": json.dumps(SARIF),
    ".quality/config.toml": '[sensors]\nsecurity_sarif = ["scan.sarif"]\n',
    ".quality/scope.json": '{"rules": [{"action": "exclude", "pattern": "legacy/", "reason": "Being replaced."}]}\n',
    ".quality/inputs/money.md": "---\npaths: [shop/]\nkinds: [code]\n---\nMoney is never a float.\n",
}


def find(unit):
    if unit.path == "größe.py":
        return [*marked(unit), finding("y = nowhere()", title="A misquoted defect", severity="medium")]
    return marked(unit)


def answer(call):
    if "<finding-" in call.prompt:
        verdict = "refuted" if "guarded" in call.prompt else "upheld"
        return {key: {"verdict": verdict, "reason": "The callers decide it."} for key in call.schema["properties"]}
    if "<diff-" in call.prompt:
        return instance_of(call.schema)
    return review(call, find)


def decide(project, path, severity, *decision):
    for found in project.findings("--kind", "code"):
        if (found["path"], found["severity"]) == (path, severity):
            project.ask("triage", found["fingerprint"], *decision, "--reason", "It is known.")
            return
    raise SystemExit(f"{path} has no {severity} finding.")


def write_history(project):
    project.write(FILES)
    project.commit("Start")
    project.ask("sensors", "install", "--from", TOOLS / "gitleaks" / "gitleaks")
    project.review("--level", "all")
    project.ask("runs", "pin")
    project.review("shop/prices.py", "--verify")
    project.review("--kind", "security")
    project.review("rates.py", "--kind", "performance")
    decide(project, "shop/prices.py", "medium", "waived", "--until", "2999-12-31")
    decide(project, "shop/routes.py", "critical", "accepted")
    decide(project, "größe.py", "info", "false-positive")
    project.commit("Review")
    project.git("mv", "größe.py", "size.py")
    project.edit("rates.py", "RATE_3 = 3\n", "RATE_3 = 3\nHALF = RATE_3 / 0  # BUG(high)\n")
    project.review()
    project.commit("Rename and edit")
    project.ask("diff", "--yes")
    project.edit("shop/routes.py", "app = ", "# The shop.\napp = ")
    project.commit("Edit without a review")


def record_output(project):
    commands = [
        ["status", "--kind", "all", "--level", "all"],
        ["findings", "--all"],
        ["usage", "--by", "run"],
        ["runs", "list"],
        ["runs", "compare"],
        ["trend"],
    ]
    for snapshot in sorted(project.root.glob(".quality/reports/runs/*.json")):
        commands.append(["runs", "show", snapshot.stem])
    return {" ".join(command): project.ask(*command) for command in commands}


def main(name):
    with tempfile.TemporaryDirectory() as folder, StandIn(answer) as model:
        project = Project(Path(folder), model)
        write_history(project)
        stream = subprocess.check_output(["git", "fast-export", "main"], cwd=project.root)
        (FOLDER / f"{name}.git").write_bytes(stream)
        output = json.dumps(record_output(project.clone()), indent=1, ensure_ascii=False)
        (FOLDER / f"{name}.json").write_text(output + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
