import datetime
import json
import shutil

import pytest

from tests.support.reviewer import finding, review, units_in
from tests.support.shared import assert_valid_sidecars, shared_file

pytestmark = pytest.mark.slow

FILLER = "".join(f"def step_{n}(value):\n    return value * {n}\n\n\n" for n in range(120))
SOURCE = FILLER + "def risky(data):\n    total = eval(data)  # BUG\n    return total\n"
TWINS = "def one(x):\n    run(x)  # BUG\n\n\ndef two(x):\n    run(x)  # BUG\n"


def waive(project, found, *more):
    project.ask("triage", found["fingerprint"][7:15], "waived", "--reason", "Input is trusted", *more)


@pytest.fixture
def waived(project):
    project.write({"src/a.py": SOURCE})
    project.review()
    [found] = project.findings()
    waive(project, found)
    project.commit()
    return found["fingerprint"]


def only(project):
    [found] = project.findings("--all")
    return found["fingerprint"], found["state"], found["path"], found["line"]


def test_a_waiver_survives_a_shift_rewording_a_full_reading_and_a_rename(project, model, waived):
    project.write({"src/a.py": "import os\n" * 3 + SOURCE})
    assert only(project) == (waived, "waived", "src/a.py", 485)
    assert project.findings("--all")[0]["fromEarlierVersion"]
    project.review()
    assert "dismissed" in model.calls[-1].prompt and "Input is trusted" in model.calls[-1].prompt
    assert only(project) == (waived, "waived", "src/a.py", 485)

    model.answer = lambda call: review(
        call, lambda unit: [finding("eval(data)", 1, title="Code injection", sameAs="f1")]
    )
    project.review("--force")
    assert only(project) == (waived, "waived", "src/a.py", 485)
    model.answer = lambda call: review(call, lambda unit: [])
    project.review("--force")
    assert only(project) == (waived, "waived", "src/a.py", 485)

    calls = len(model.calls)
    (project.root / "lib").mkdir()
    project.git("mv", "src/a.py", "lib/b.py")
    assert only(project) == (waived, "waived", "lib/b.py", 485)
    assert project.ask("review")["counts"]["carried"] == 1
    assert len(model.calls) == calls and project.states() == {"lib/b.py": "fresh"}
    assert only(project) == (waived, "waived", "lib/b.py", 485)

    project.edit("lib/b.py", "eval(data)  # BUG", "int(data)")
    model.answer = review
    [unit] = project.review()["units"]
    assert [item["fingerprint"] for item in unit["resolved"]] == [waived]
    assert project.findings("--all") == [] and len(project.sidecars()) == 1
    assert_valid_sidecars(project.sidecars())


def test_a_waiver_survives_a_rename_with_an_edit_in_a_fresh_clone(project, model, waived):
    clone = project.clone()
    clone.git("mv", "src/a.py", "src/other.py")
    clone.edit("src/other.py", "value * 7\n", "value * 7 + 1\n")
    clone.review()
    assert clone.sidecar("src/other.py")["x-reading"]["mode"] == "incremental"
    assert only(clone) == (waived, "waived", "src/other.py", 482) and len(clone.sidecars()) == 1


def test_a_moved_folder_takes_file_and_function_reviews_along(project, model):
    project.write({"old/a.py": TWINS, "old/same.py": "x = 1\n", "old/twin.py": "x = 1\n"})
    project.review()
    project.review("--level", "function")
    before = {item["fingerprint"] for item in project.findings()}
    project.commit()
    project.git("mv", "old", "new")
    assert project.ask("prune", "--yes")["removed"] == 0
    calls = len(model.calls)
    project.ask("review")
    assert len(model.calls) == calls
    assert {*project.states().values(), *project.states("--level", "function").values()} == {"fresh"}
    assert {item["fingerprint"] for item in project.findings()} == before
    assert project.ask("prune")["orphans"] == []
    assert_valid_sidecars(project.sidecars())


@pytest.mark.parametrize("level", ["file", "function"])
def test_findings_on_identical_lines_stay_two(project, level):
    project.write({"a.py": TWINS})
    project.review("--level", level)
    first, second = project.findings()
    waive(project, first)
    project.write({"a.py": "import os\n" * 9 + TWINS})
    project.review("--level", level, "--force")
    assert [(item["fingerprint"], item["line"]) for item in project.findings()] == [(second["fingerprint"], 15)]
    project.edit("a.py", "run(x)  # BUG", "pass")
    project.review("--level", level)
    assert only(project) == (second["fingerprint"], "open", "a.py", 15)


def test_a_function_review_knows_what_was_dismissed_in_its_file(project, model, waived):
    model.answer = lambda call: review(call, lambda unit: [finding("eval(data)")] * ("eval" in unit.body))
    project.review("--level", "function")
    assert sum("Input is trusted" in call.prompt for call in model.calls) == 1
    assert only(project)[:2] == (waived, "waived")


def test_a_rise_in_severity_or_an_expiry_reopens(project, model, waived):
    [unit] = project.ask("status")["units"]
    assert (unit["score"], unit["recordedScore"], unit["findings"]) == (90, 65, 0)
    model.answer = lambda call: review(call, lambda unit: [finding("eval(data)", severity="critical")])
    project.review("--force")
    assert only(project)[:2] == (waived, "open")
    tomorrow = str(datetime.date.today() + datetime.timedelta(days=2))
    waive(project, {"fingerprint": waived}, "--until", tomorrow)
    assert only(project)[1] == "waived"
    project.edit(f".quality/findings/{waived[7:]}.json", tomorrow, "2020-01-01")
    assert only(project)[1] == "open"


def test_only_a_withdrawal_ends_a_finding_whose_code_stands(project, model):
    project.write({"a.py": TWINS})
    project.review()
    first, _ = project.findings()
    model.answer = lambda call: review(call, lambda unit: [], withdrawn=["f2"])
    project.review("--force")
    assert only(project)[0] == first["fingerprint"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["ffffffff", "waived", "--reason", "x"], "no-such-finding"),
        (["", "waived", "--reason", "x"], "no-such-finding"),
        (["f", "waived", "--reason", " "], "bad-triage"),
        (["f", "waived", "--reason", "x", "--until", "2020-01-01"], "bad-triage"),
    ],
)
def test_bad_triage_is_refused(project, waived, arguments, code):
    assert project.ask("triage", *arguments, code=2)["error"]["code"] == code


def work_on_branch(project, name, files, pick):
    project.git("checkout", "-q", "-b", name, "main")
    project.write(files)
    project.review()
    waive(project, next(item for item in project.findings() if pick in item["quote"]))
    project.commit()


def test_branches_that_review_different_files_merge_cleanly(project):
    project.commit()
    work_on_branch(project, "left", {"src/a.py": "left()  # BUG\n"}, "left")
    work_on_branch(project, "right", {"src/b.py": "right()  # BUG\n"}, "right")
    project.git("merge", "left")
    assert project.states() == {"src/a.py": "fresh", "src/b.py": "fresh"}
    assert [item["state"] for item in project.findings("--all")] == ["waived", "waived"]
    assert len(project.ledger()) == 2


@pytest.mark.parametrize("markers_committed", [False, True])
def test_one_review_mends_a_conflict_and_keeps_both_sides_triage(project, model, markers_committed):
    project.write({"a.py": FILLER})
    project.review()
    project.commit()
    work_on_branch(project, "left", {"a.py": "left()  # BUG\n" + FILLER}, "left")
    work_on_branch(project, "right", {"a.py": FILLER + "right()  # BUG\n"}, "right")
    project.git("merge", "left", check=False)
    if markers_committed:
        project.commit()
    assert project.states() == {"a.py": "invalid"}
    model.answer = lambda call: review(call, lambda unit: [])
    project.review()
    assert project.states() == {"a.py": "fresh"}
    assert [(item["line"], item["state"]) for item in project.findings("--all")] == [(1, "waived"), (482, "waived")]


def test_of_two_decisions_on_one_finding_the_later_holds(project, waived):
    for branch, state in (("left", "accepted"), ("right", "false-positive")):
        project.git("checkout", "-q", "-b", branch, "main")
        project.ask("triage", waived, state, "--reason", branch)
        project.commit()
    project.git("merge", "left", check=False)
    assert only(project)[1] == "false-positive"
    project.ask("review")
    assert json.loads(project.read(f".quality/findings/{waived[7:]}.json"))["reason"] == "right"


def test_verification_marks_a_refuted_finding_and_sees_the_callee(project, model):
    project.write(
        {
            "app.py": "from guard import clean\n\n\ndef run(x):\n    eval(clean(x))  # BUG\n    y = 1  # BUG(low)\n",
            "guard.py": "def clean(x):\n    return str(int(x))\n",
        }
    )
    refuted = {"f1": {"verdict": "refuted", "reason": "clean() makes it a number."}}
    model.answer = lambda call: review(call) if units_in(call) else refuted
    assert project.ask("estimate", "--verify")["operations"] == 2
    project.review("--verify")
    assert "str(int(x))" in model.calls[-1].prompt
    assert [line["purpose"] for line in project.ledger()] == ["review", "verify"]
    assert [item["severity"] for item in project.findings()] == ["low"]
    assert project.findings("--all")[0]["verdict"] == "refuted"
    assert project.review("--verify")["operations"] == 0
    assert project.review("--verify", "--force")["operations"] == 1
    assert_valid_sidecars(project.sidecars())


def test_upstreams_sidecars_are_read(project):
    source, lock = "src/AgentOrchestrator.CodeQuality/StalenessState.cs", "frontend/package-lock.json"
    project.write({source: "enum StalenessState { Fresh }\n", lock: "{}\n"})
    for file in shared_file("data/sidecars").iterdir():
        folder = (project.root / json.loads(file.read_bytes())["unit"]["path"]).parent / ".quality/reviews/files"
        folder.mkdir(parents=True)
        shutil.copyfile(file, folder / file.name)
    [unit] = project.ask("status")["units"]
    assert (unit["state"], unit["score"]) == ("stale", 98)
    assert [(item["path"], item["severity"]) for item in project.findings()] == [(lock, "high")]
    assert project.ask("prune", "--yes")["removed"] == 0
    project.review()
    assert_valid_sidecars(project.sidecars("code"))


def test_upstreams_findings_and_extensions_outlive_a_review(project, model):
    project.write({"a.py": SOURCE})
    project.review()
    [file], [sidecar] = project.sidecar_files(), project.sidecars()
    del sidecar["x-reading"], sidecar["x-findings"], sidecar["reviewer"]["model"]
    for name in ("fingerprint", "ruleId", "evidence"):
        del sidecar["findings"][0][name]
    file.write_text(json.dumps(sidecar | {"schemaVersion": 1, "x-theirs": [1]}))
    project.commit()
    clone = project.clone()
    assert clone.states() == {"a.py": "fresh"}
    [found] = clone.findings()
    waive(clone, found)
    clone.write({"a.py": "import os\n" + SOURCE})
    assert only(clone) == (found["fingerprint"], "waived", "a.py", 483)
    clone.review()
    assert only(clone) == (found["fingerprint"], "waived", "a.py", 483)
    assert clone.sidecar("a.py")["x-theirs"] == [1]
