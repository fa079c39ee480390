"""A bare remote, and a runner that takes the Action through its steps as GitHub does.

Every `run` step but the install is really run. The cache and the artifacts are folders.
"""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import yaml

from tests.support.project import Project

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
QUALITY = Path(sys.executable).with_name("quality")
BASH = shutil.which("bash")
needs_bash = pytest.mark.skipif(not BASH, reason="bash is not installed")
_PROGRAMS = ("bash", "cat", "cp", "dirname", "find", "mkdir", "mktemp", "od", "rm", "sed", "tee", "tr")


def examples(page, language="yaml"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def run_script(machine, script, variables=None, meanwhile=None):
    """`meanwhile` is given the running shell."""
    for program in (QUALITY, *map(shutil.which, _PROGRAMS)):
        link = Path(machine.env["PATH"]) / Path(program).name
        if not link.exists():
            link.symlink_to(program)
    command = [BASH, "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    log = machine.folder / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(
            command, cwd=machine.root, env=machine.env | (variables or {}), stdout=file, stderr=file
        ) as shell,
    ):
        if meanwhile:
            meanwhile(shell)
    output = log.read_text(encoding="utf-8")
    print(output)
    assert "Traceback" not in output
    return shell.returncode, output


def _evaluate(expression, context):
    """Knows as much of GitHub's expressions as the Action uses."""
    words = {"&&": " and ", "||": " or ", "!": " not ", "always()": "True", "cancelled()": "False"}

    def as_python(found):
        word = found[0]
        if word.startswith("'"):
            return word
        return words.get(word) or repr(context.get(word, ""))

    return eval(re.sub(r"'[^']*'|&&|\|\||!(?!=)|\w+\(\)|[a-z][\w.-]+", as_python, expression.strip("${} ")).strip())


def _filled(text, context):
    return re.sub(r"\$\{\{.*?\}\}", lambda found: str(_evaluate(found[0], context)), text)


@dataclass
class Job:
    code: int = 0  # of the first step that failed
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)  # those that are set
    artifacts: list = field(default_factory=list)  # files


def run_action(machine, context=None, variables=None, caches=None, meanwhile=None, **inputs):
    """`caches` holds folders by key. `meanwhile` holds, by a step's id, a function that is given its running shell."""
    given = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
    given |= {name.replace("_", "-"): value for name, value in inputs.items()}
    assert given.keys() == ACTION["inputs"].keys()
    context = {f"inputs.{name}": value for name, value in given.items()} | (context or {})
    context["runner.temp"] = machine.env["TMPDIR"]
    summary = machine.folder / "summary"
    output = machine.folder / "output"
    summary.write_text("")
    variables = (variables or {}) | {
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_OUTPUT": str(output),
        "RUNNER_TEMP": machine.env["TMPDIR"],
    }
    job = Job()
    for step in ACTION["runs"]["steps"]:
        condition = step.get("if", "'true'")
        if (job.code and "()" not in condition) or not _evaluate(condition, context):
            continue
        code = 0
        if step["id"] == "install":
            context["steps.install.outputs.quality"] = str(QUALITY)
        elif "uses" in step:
            options = {name: _filled(str(value), context) for name, value in step["with"].items()}
            _stand_in_for(step["uses"].partition("@")[0], options, job, caches, machine)
        else:
            output.write_text("")
            env = variables | {name: _filled(value, context) for name, value in step["env"].items()}
            code, log = run_script(machine, step["run"], env, (meanwhile or {}).get(step["id"]))
            job.log += log
            for line in output.read_text().splitlines():
                name, _, value = line.partition("=")
                context[f"steps.{step['id']}.outputs.{name}"] = value
        context[f"steps.{step['id']}.outcome"] = "failure" if code else "success"
        job.code = job.code or code
    job.summary = summary.read_text(encoding="utf-8")
    for name, spec in ACTION["outputs"].items():
        if value := _filled(spec["value"], context):
            job.outputs[name] = value
    return job


def _stand_in_for(action, options, job, caches, machine):
    path = Path(options.get("path", ""))
    if action == "actions/cache/restore" and caches:
        matches = [folder for key, folder in caches.items() if key.startswith(options["restore-keys"])]
        if matches:
            shutil.copytree(matches[-1], path)
    elif action == "actions/cache/save" and caches is not None and path.exists():
        assert options["key"] not in caches
        caches[options["key"]] = shutil.copytree(path, machine.folder.parent / "caches" / options["key"])
    elif action == "actions/upload-artifact":
        folder = machine.folder.parent / "artifacts" / options["name"]
        folder.mkdir(parents=True)
        files = list(path.iterdir()) if path.is_dir() else [path]
        job.artifacts += [Path(shutil.copy(file, folder)) for file in files if file.exists()]


class Forge:
    def __init__(self, folder, model, files):
        self.folder = folder
        self.model = model
        self.remote = folder / "remote.git"
        self.caches = {}
        self.machine = None  # of the latest job
        self._desk = Project(folder / "desk", model)  # where the forge merges
        self._desk.write(files)
        self._desk.commit("Start")
        self._desk.git("clone", "-q", "--bare", ".", str(self.remote))
        self._desk.git("remote", "add", "origin", self.remote.as_uri())

    def git(self, *arguments):
        return self._desk.git("--git-dir", str(self.remote), *arguments)

    def clone(self, name, *options):
        """A machine of its own. One of that name is thrown away first."""
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return Project(self.folder / name, self.model, origin=self.remote, clone_options=options)

    def merge(self, branch, how="merge", into="main"):
        """Presses the button of a pull request. A conflict fails the test."""
        desk = self._desk
        desk.git("fetch", "-q", "origin")
        desk.git("checkout", "-q", "--detach", f"origin/{branch}" if how == "rebase" else "origin/main")
        if how == "rebase":
            desk.git("rebase", "-q", "origin/main")
        elif how == "squash":
            desk.git("merge", "-q", "--squash", f"origin/{branch}")
            desk.commit(branch)
        else:
            desk.git("merge", "-q", "--no-ff", "-m", f"Merge {branch}", f"origin/{branch}")
        desk.git("push", "-q", "origin", f"{'' if into == 'main' else '+'}HEAD:refs/heads/{into}")

    def checkout(self, branch, name="runner"):
        """A new machine, with what `actions/checkout` fetches by default: one commit."""
        self.machine = self.clone(name, "--depth=1", f"--branch={branch}")
        self.machine.git("checkout", "-q", "--detach")
        (Path(self.machine.env["HOME"]) / ".gitconfig").unlink()
        return self.machine

    def check(self, branch, *, fork=False, queue=False, variables=None, **inputs):
        """Runs the job of a pull request, or of the merge queue, on the commit that merging would make."""
        self.merge(branch, into="test-merge")
        machine = self.checkout("test-merge")
        event = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_BASE_REF": "main", "GITHUB_REPOSITORY": "team/shop"}
        context = {
            "github.event.pull_request.number": branch,
            "github.event.pull_request.head.repo.full_name": "stranger/shop" if fork else "team/shop",
        }
        if fork:
            event |= {"OPENAI_API_KEY": "", "QUALITY_BASE_URL": ""}
        if queue:
            event = {"GITHUB_EVENT_NAME": "merge_group"}
            context = {"github.event.merge_group.base_sha": self.git("rev-parse", "main")}
        before = machine.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
        job = run_action(machine, context, event | (variables or {}), self.caches, command="check", **inputs)
        assert machine.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD") == before
        assert not machine.git("status", "--porcelain", "--ignored")
        return job

    def write(self, machine=None, variables=None, **inputs):
        """Runs the writer's job."""
        event = {"GITHUB_EVENT_NAME": "push", "GITHUB_REF": "refs/heads/main"} | (variables or {})
        inputs = {"command": "review", "max_cost": "5"} | inputs
        return run_action(machine or self.checkout("main"), {"github.ref_name": "main"}, event, **inputs)


def start_branch(clone, name):
    clone.git("fetch", "-q")
    clone.git("switch", "-qC", name, "origin/main")


def push(clone):
    clone.commit()
    clone.git("push", "-q", "--force-with-lease", "origin", "HEAD")
