"""The Action, the pre-commit hook and the examples in docs/ci.md."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.programs import TOOLS
from tests.support.reviewer import review

pytestmark = pytest.mark.programs

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
EXAMPLES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(encoding="utf-8"), re.DOTALL)
QUALITY = Path(sys.executable).with_name("quality")
BASH = shutil.which("bash")
needs_bash = pytest.mark.skipif(not BASH, reason="bash is not installed")


@pytest.fixture
def branch(project):
    """A reviewed repository, on a branch with an edit that nobody has reviewed."""
    project.write({"a.py": "x = 1  # BUG\n", "b.py": "y = 1\n"})
    project.review()
    project.git("update-ref", "refs/remotes/origin/main", project.commit())
    project.git("switch", "-qc", "topic")
    project.write({"b.py": "y = 2\n"})
    project.commit()
    return project


@pytest.fixture
def unreviewed(project):
    """A repository that never had a review, on a branch with an edit."""
    project.write({"a.py": "x = 1  # BUG\n"})
    project.git("update-ref", "refs/remotes/origin/main", project.commit())
    project.git("switch", "-qc", "topic")
    project.write({"a.py": "x = 2  # BUG\n"})
    project.commit()
    return project


def run_script(project, script, variables):
    for program in (QUALITY, *map(shutil.which, ("od", "tr", "mktemp", "tee", "sed"))):
        link = Path(project.env["PATH"]) / Path(program).name
        if not link.exists():
            link.symlink_to(program)
    command = [BASH, "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=project.root, env=project.env | variables, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    return done


def run_action(project, context=None, variables=None, **inputs):
    """Runs the last step as a runner does. Returns its exit code, job summary and outputs."""
    given = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
    given |= {name.replace("_", "-"): value for name, value in inputs.items()}
    known = {f"inputs.{name}": value for name, value in given.items()} | (context or {})
    known["steps.install.outputs.quality"] = str(QUALITY)
    step = STEPS["check"]
    summary, output = project.folder / "summary", project.folder / "output"
    summary.write_text("")
    output.write_text("")
    env = project.env | {name: known.get(value.strip("${} "), "") for name, value in step["env"].items()}
    env |= {"RUNNER_TEMP": env["TMPDIR"], "GITHUB_STEP_SUMMARY": str(summary), "GITHUB_OUTPUT": str(output)}
    done = run_script(project, step["run"], env | (variables or {}))
    outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
    return done.returncode, summary.read_text(encoding="utf-8"), outputs


@needs_bash
def test_the_action_gates_a_pull_request_with_no_call_and_reports_either_way(branch, model):
    calls, pull_request = len(model.calls), {"GITHUB_BASE_REF": "main"}
    code, summary, outputs = run_action(branch, variables=pull_request, fail_on="")
    assert code == 1 and "Planted defect" in summary and "b.py" in summary.partition("## This change")[2]
    assert len(json.loads(Path(outputs["sarif-file"]).read_bytes())["runs"][0]["results"]) == 1
    assert len(model.calls) == calls and not branch.git("status", "--porcelain")

    branch.review()
    branch.commit()
    assert run_action(branch, variables=pull_request)[0] == 0


@needs_bash
def test_the_action_follows_its_inputs_after_a_forced_push(branch, model):
    forced = {"github.event.before": "1" * 40}
    code, summary, _ = run_action(branch, forced, allow_unreviewed="true", judge="true")
    assert code == 1 and "test evidence" in summary.lower() and "+y = 2" in model.calls[-1].prompt
    assert run_action(branch, forced, allow_unreviewed="true", fail_on="invalid")[0] == 0


@needs_bash
def test_the_action_takes_a_threshold(branch):
    branch.write({"b.py": "y = 2  # BUG(medium)\n"})
    branch.review()
    branch.commit()
    assert run_action(branch, base="main", allow_lost_authentication="true")[0] == 0
    code, summary, _ = run_action(branch, base="main", fail_on_severity="medium")
    assert code == 1 and "quality triage" in summary.partition("## This change")[2]


@needs_bash
def test_with_no_review_the_action_warns_and_uploads_nothing(unreviewed, capsys):
    code, summary, outputs = run_action(unreviewed, base="main")
    assert code == 0 and "sarif-file" not in outputs
    assert "**Warning:** No code was checked" in summary
    assert re.search(r"^::\w{32}::\n::warning title=Quality Studio::No code", capsys.readouterr().out, re.MULTILINE)


@needs_bash
def test_deleting_every_review_does_not_turn_the_gate_off(branch):
    branch.git("rm", "-qr", ".quality")
    branch.commit()
    assert run_action(branch, base="main")[0] == 1


@needs_bash
def test_with_no_gitleaks_the_action_uploads_the_complete_kinds_and_warns_of_the_rest(branch):
    branch.review()
    branch.review("--kind", "security")
    branch.commit()
    code, summary, outputs = run_action(branch, base="HEAD")
    assert code == 0 and "as incomplete: security." in summary and "gitleaks" in summary

    def successes(output):
        runs = json.loads(Path(outputs[output]).read_bytes())["runs"]
        return {run["automationDetails"]["id"]: run["invocations"][0]["executionSuccessful"] for run in runs}

    assert successes("sarif-file") == {"quality-studio/code/": True}
    assert successes("full-sarif-file") == {"quality-studio/code/": True, "quality-studio/security/": False}


def run_gitlab_job(project, **variables):
    job = yaml.safe_load(EXAMPLES[1])["quality"]
    _install, *script = job["script"]
    code = run_script(project, "\n".join(script), variables).returncode
    return code, json.loads(project.read(job["artifacts"]["reports"]["codequality"]))


@needs_bash
def test_the_gitlab_job_gates_a_merge_request_and_gives_the_default_branch_a_report(branch):
    base = branch.git("rev-parse", "main")
    branch.write({"b.py": "y = 2  # BUG\n"})
    branch.review()
    branch.commit()
    code, report = run_gitlab_job(branch, CI_MERGE_REQUEST_DIFF_BASE_SHA=base)
    assert (code, len(report)) == (1, 2)

    assert {"if": "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"} in yaml.safe_load(EXAMPLES[1])["quality"]["rules"]
    branch.git("switch", "-q", "main")
    code, report = run_gitlab_job(branch)
    assert (code, len(report)) == (0, 1)


@needs_bash
def test_with_no_review_the_gitlab_job_ends_in_a_warning(unreviewed):
    code, _ = run_gitlab_job(unreviewed, CI_MERGE_REQUEST_DIFF_BASE_SHA=unreviewed.git("rev-parse", "main"))
    assert code == yaml.safe_load(EXAMPLES[1])["quality"]["allow_failure"]["exit_codes"]


@needs_bash
def test_an_input_is_never_code(branch):
    assert run_action(branch, base='$(: > made)"; : > made; "', fail_on="`: > made`")[0] == 2
    assert run_action(branch, fail_on_regression="yes")[0] == 2
    assert not (branch.root / "made").exists()
    assert not any("${{" in step.get("run", "") for step in STEPS.values())


def test_actionlint_accepts_the_example_workflow_and_the_steps(project):
    program = TOOLS / "workflow/actionlint/bin/actionlint"
    if not program.is_file():
        pytest.skip("actionlint is not installed in the test tools (see tools/sensors/workflow)")
    example = re.sub(r"uses: OWNER/quality-studio@\S+", "uses: ./", EXAMPLES[0])
    # actionlint does not look into a composite action, so its steps stand in a workflow too.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": list(STEPS.values())}
    steps = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    project.write({"action.yml": (ROOT / "action.yml").read_bytes(), ".github/workflows/steps.yml": steps})

    def complaints(workflow):
        project.write({".github/workflows/quality.yml": workflow})
        done = subprocess.run([program], cwd=project.root, env=project.env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert complaints(example) == (0, "")
    assert '"sarif" is not defined' in complaints(example.replace("outputs.sarif-file", "outputs.sarif"))[1]


def test_the_hook_checks_the_files_that_it_is_given(branch):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())
    command = [*shlex.split(hook["entry"])[1:], *hook["args"]]
    branch.write({"-new.py": "z = 1\n"})
    branch.env |= {"GIT_INDEX_FILE": os.path.join(".git", "next-index.lock"), "GIT_PREFIX": ""}
    assert branch.quality(*command, "a.py", "-new.py").code == 0
    assert branch.quality(*command, "a.py", "b.py").code == 1


def test_the_upload_action_is_left_to_hash_a_line_unless_that_would_merge_two_findings(project, model):
    def two_findings_on_the_first_line(call):
        answer = review(call)
        findings = answer["u1"]["findings"]
        findings.append(findings[0] | {"title": "The divisor is never checked", "problem": "Zero raises an error."})
        return answer

    model.answer = two_findings_on_the_first_line
    project.write({"a.py": "x = a[0] / b  # BUG\n\n\ny = open(c)  # BUG\n"})
    project.review()
    results = project.quality("report", "--format", "sarif").json["runs"][0]["results"]
    lines_with_our_hash = []
    for result in results:
        if "primaryLocationLineHash" in result["partialFingerprints"]:
            lines_with_our_hash.append(result["locations"][0]["physicalLocation"]["region"]["startLine"])
    assert lines_with_our_hash == [1]
    assert len({result["partialFingerprints"]["qualityStudioFinding/v1"] for result in results}) == 3
