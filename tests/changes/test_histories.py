"""Which commits are compared, and which files they touch, on real histories."""

import json
import os
import shlex

import pytest

from quality_studio.changes.review import recent_changes
from quality_studio.changes.store import list_changes, read_change
from quality_studio.errors import QualityError
from quality_studio.system.repository import Repository


def changes(project, *arguments, code=0):
    return project.ask("diff", "--no-agent", *arguments, code=code)["changes"]


def touched(change):
    return {file["newPath"] or file["oldPath"]: file["status"] for file in change["changeSet"]["files"]}


def add(project, name):
    project.write({f"{name}.py": f"{name} = 1\n"})
    return project.commit(f"Add {name}")


@pytest.fixture
def forked(project):
    """`topic` has two commits, and `main` has moved on since. The checkout is on `topic`."""
    project.fork = add(project, "start")
    project.git("switch", "-qc", "topic")
    add(project, "one")
    project.topic = add(project, "two")
    project.git("switch", "-q", "main")
    project.main = add(project, "later")
    project.git("switch", "-q", "topic")
    return project


def test_a_root_commit_has_no_base(project):
    assert project.ask("diff", code=2)["error"]["code"] == "no-commits"
    commit = add(project, "start")
    [change] = changes(project, "--fail-on-regression", code=1)
    assert (change["key"], change["changeSet"]["baseCommit"], touched(change)) == (commit, None, {"start.py": "added"})
    assert json.loads(project.read(f".quality/changes/{commit}.json")) == change


def test_a_branch_is_compared_from_its_merge_base(forked):
    [change] = changes(forked)
    assert (change["key"], set(touched(change))) == (f"{forked.fork}-{forked.topic}", {"one.py", "two.py"})
    forked.git("merge", "-q", "--no-edit", "main")
    assert set(touched(changes(forked)[0])) == {"one.py", "two.py"}
    forked.git("switch", "-q", "main")
    assert changes(forked, "--base", "main", "--head", forked.topic) == [change]
    assert changes(forked, "--base", "main") == []


@pytest.mark.parametrize("others", [[], ["third"]], ids=["two parents", "octopus"])
def test_a_merge_is_compared_with_its_first_parent(forked, others):
    for name in others:
        forked.git("switch", "-qc", name, forked.fork)
        add(forked, name)
    forked.git("switch", "-q", "main")
    forked.git("merge", "-q", "--no-edit", "topic", *others)
    merge = forked.git("rev-parse", "HEAD")
    [change] = changes(forked)
    commits = [change["changeSet"][name] for name in ("baseCommit", "headCommit", "mergeCommit")]
    assert (change["key"], commits) == (merge, [forked.main, forked.topic, merge])
    assert set(touched(change)) == {f"{name}.py" for name in ("one", "two", *others)}
    assert [found["key"] for found in changes(forked, "--last", 9)] == [merge, forked.main, forked.fork]


def test_a_squash_is_one_step(forked):
    forked.git("switch", "-q", "main")
    forked.git("merge", "-q", "--squash", "topic")
    squash = forked.commit()
    [change] = changes(forked)
    assert (change["key"], set(touched(change))) == (squash, {"one.py", "two.py"})
    assert "mergeCommit" not in change["changeSet"]


def test_a_rebase_moves_the_base(forked):
    forked.git("rebase", "-q", "main")
    [change] = changes(forked)
    assert (change["changeSet"]["baseCommit"], set(touched(change))) == (forked.main, {"one.py", "two.py"})
    forked.git("switch", "-q", "main")
    forked.git("merge", "-q", "--ff-only", "topic")
    assert [list(touched(found)) for found in changes(forked, "--last", 2)] == [["two.py"], ["one.py"]]


def test_the_default_branch_is_found_or_asked_for(forked):
    forked.git("branch", "-m", "main", "master")
    assert changes(forked)[0]["changeSet"]["baseCommit"] == forked.fork
    forked.git("branch", "-m", "master", "trunk")
    assert forked.ask("diff", code=2)["error"]["code"] == "no-default-branch"
    forked.git("switch", "-q", "trunk")
    clone = forked.clone()
    clone.git("switch", "-q", "--detach", "origin/topic")
    assert changes(clone)[0]["changeSet"]["baseCommit"] == forked.fork
    clone.git("switch", "-q", "--detach", "origin/trunk")
    assert changes(clone)[0]["key"] == forked.main


def test_a_shallow_clone_gets_a_fetch_command_that_works(forked):
    forked.git("switch", "-q", "main")
    clone = forked.clone("--depth", "1", "--branch", "topic")
    clone.git("switch", "-q", "--detach")
    assert recent_changes(Repository(clone.root), 5) == []
    for arguments in ([], ["--last", "1"], ["--base", "main"]):
        error = clone.ask("diff", "--no-agent", *arguments, code=2)["error"]
        assert "shallow" in error["nextStep"]
    clone.git(*shlex.split(error["nextStep"].split("`")[1])[1:])
    assert set(touched(changes(clone, "--base", "main")[0])) == {"one.py", "two.py"}
    every_tip = forked.clone("--depth", "1", "--no-single-branch")
    assert every_tip.ask("diff", "--head", "topic", code=2)["error"]["code"] == "missing-base"


def test_files_that_are_not_plain_text(project):
    add(project, "start")
    project.write({"logo.png": b"\x89PNG\0", "broken.py": b"a\0b", "latin.py": b"x = '\xe4'\n"})
    project.write({"wide.py": "x = 1\r\n".encode("utf-16")})
    project.review("latin.py", "wide.py")
    project.git("add", "-A")
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    project.git("commit", "-qm", "Odd files")
    [change] = changes(project)
    assert set(touched(change)) == {"logo.png", "broken.py", "latin.py", "wide.py", "library"}
    assert [(item["unitPath"], item["state"]) for item in change["delta"]["unreviewed"]] == [
        ("broken.py", "unsupported")
    ]
    project.git("update-index", "--cacheinfo", f"160000,{'2' * 40},library")
    project.git("commit", "-qm", "Move the submodule on")
    [change] = changes(project, "--fail-on-regression")
    assert (change["verdict"], change["changeSet"]["files"][0]["type"]) == ("neutral", "submodule")


def test_text_from_a_commit_is_masked_and_stays_text(project):
    token = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
    add(project, "start")
    blob = project.git("rev-parse", "HEAD:start.py")
    project.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{os.fsdecode(bytes([0xE4]))}.py")
    project.git("commit", "-qm", f"Use {token} \x1b[2J")
    shown = project.quality("diff", "--no-agent").out
    [stored] = project.root.glob(".quality/changes/*.json")
    assert "unsupported" in shown and "\x1b" not in shown
    assert token not in shown + stored.read_text()


def test_uncommitted_work_is_named_and_left_out(project):
    add(project, "start")
    changes(project)
    assert "Uncommitted" not in project.quality("diff", "--no-agent").err
    project.review()
    result = project.quality("diff", "--no-agent", "--fail-on-regression")
    assert result.code == 1 and "Uncommitted work" in result.err


def test_an_artifact_is_rewritten_only_when_it_differs(project):
    key, repository = add(project, "start"), Repository(project.root)
    [change] = changes(project, "--no-write")
    assert not (project.root / ".quality").exists()
    file = f".quality/changes/{key}.json"
    change["economy"]["measuredOn"] = "2020-01-01"
    project.write({file: json.dumps(change)})
    assert changes(project) == [change] and project.read(file) == json.dumps(change)
    project.write({file: json.dumps(change | {"verdict": "improvement"})})
    assert changes(project) == [change]
    assert list_changes(repository) == [read_change(repository, key)] == recent_changes(repository, 3)
    with pytest.raises(QualityError, match="No change review"):
        read_change(repository, "../scope")
    project.write({file: '{"schemaVersion": 99}'})
    assert project.ask("diff", "--no-agent", code=2)["error"]["code"] == "unreadable-change"
    assert project.read(file) == '{"schemaVersion": 99}'


def test_a_judgement_is_bought_once_and_kept(project, model):
    add(project, "start")
    [change] = project.ask("diff", "--yes")["changes"]
    assert (change["judgement"]["status"], len(model.calls)) == ("judged", 1)
    for arguments in (["--no-agent"], ["--yes"], ["--force"], ["--force", "--no-write"]):
        assert project.ask("diff", *arguments)["changes"] == [change]
    assert len(model.calls) == 1
    project.ask("diff", "--force", "--yes")
    assert len(model.calls) == 2
