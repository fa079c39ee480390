"""Which moves of HEAD leave the checkout that a run was planned on."""

import shlex

import pytest

from quality_studio.system import checkout, git
from quality_studio.system.checkout import CheckoutWatch
from tests.support.programs import use_environment

pytestmark = pytest.mark.slow


@pytest.fixture
def project(project, monkeypatch):
    """`main` has two commits, `ahead` a third, and `aside` another second."""
    use_environment(monkeypatch, project.env)
    for branch, start, text in (("main", "", "0"), ("main", "", "1"), ("ahead", "main", "2"), ("aside", "main~", "3")):
        if start:
            project.git("switch", "-qc", branch, start)
        project.write({"a.py": text})
        project.commit()
    project.git("switch", "-q", "main")
    return project


def run(project, commands):
    for command in commands.split(";"):
        project.git(*shlex.split(command), check=not command.startswith("rebase"))


COMMIT = "commit --allow-empty -m more"


@pytest.mark.parametrize(
    ("first", "then", "moved_to"),
    [
        ("status", f"{COMMIT}; {COMMIT} --amend; switch -c new; {COMMIT}; branch -m newer", None),
        ("status", "merge ahead", None),
        ("status", "reset HEAD~", None),
        ("status", "switch ahead", "the branch `ahead`"),
        ("status", "switch --detach ahead", "commit "),
        ("status", "reset --hard aside", "the branch `main`"),
        ("status", "reset --hard ahead", "the branch `main`"),
        ("status", "checkout -B main ahead", "the branch `main`"),
        ("status", "rebase aside", " in a rebase"),
        ("status", "rebase -Xours aside", "the branch `main`"),
        ("status", "bisect start", " in a bisect"),
        ("switch --detach", f"{COMMIT}; {COMMIT}", None),
        ("switch --detach", "checkout --detach ahead", "commit "),
        ("bisect start", COMMIT, None),
        ("switch --orphan new", f"{COMMIT}; {COMMIT}", None),
        ("switch --orphan new", "switch main", "the branch `main`"),
        ("config core.logAllRefUpdates false; reflog expire --expire=all --all", COMMIT, None),
    ],
)
def test_moves(project, first, then, moved_to):
    run(project, first)
    watch = CheckoutWatch(project.root)
    run(project, then)
    if moved_to:
        assert moved_to in watch.moved_to().name
    else:
        assert watch.moved_to() is None


def test_a_worktree_has_a_head_of_its_own_and_a_look_starts_no_git(project, monkeypatch):
    folder = project.folder / "second"
    project.git("worktree", "add", folder, "aside")
    watch = CheckoutWatch(folder)
    project.git("switch", "ahead")
    with monkeypatch.context() as patch:
        patch.delattr(git, "start")
        assert (watch.moved_to(), watch.may_be_moving()) == (None, False)
    project.git("-C", folder, "switch", "main")
    assert watch.moved_to().way_back_to(watch.planned) == "Go back with `git switch aside`"


def test_a_checkout_is_waited_for_and_the_editor_of_a_commit_is_not(project, monkeypatch):
    monkeypatch.setattr(checkout, "_FROM_INDEX_TO_HEAD", 0)
    watch = CheckoutWatch(project.root)
    project.write({".git/index.lock": ""})
    assert watch.may_be_moving()
    assert not CheckoutWatch(project.root).may_be_moving()  # the lock is older than this run
    project.write({".git/index.lock": "the index to commit"})
    assert not watch.may_be_moving()
