"""The history in the Changes view."""

import re

from playwright.sync_api import expect

PAY = "def pay(total):\n    return total / 0  # BUG\n"


def test_a_change_that_was_never_merged_stands_apart(studio, project):
    project.write({"a.py": "x = 1\n"})
    project.commit("Begin")
    project.git("switch", "-qc", "idea")
    project.write({"a.py": "x = 2\n"})
    project.commit("An idea")
    project.quality("diff", "--no-agent")
    project.git("switch", "-q", "main")
    project.git("branch", "-qD", "idea")

    page = studio.open("/changes")
    history = page.get_by_role("table", name="History of main")
    expect(page.get_by_role("table", name="Not in this branch")).to_contain_text("An idea")
    expect(history).to_contain_text("Begin")
    expect(history).not_to_contain_text("An idea")

    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    page.reload()
    page.get_by_role("table", name="Not in this branch").get_by_role("link", name="An idea").click()
    expect(page.get_by_text("is not in the history of the branch that is checked out")).to_be_visible()


def test_an_old_change_leads_to_where_things_are_today(studio, project):
    project.write({"a.py": "x = 1\n"})
    project.commit("Begin")
    project.write({"pay.py": PAY, "gone.py": "def gone():\n    return None.name  # BUG(low)\n"})
    project.review()
    project.review("--kind", "performance")
    project.commit("Pay")
    project.write({"pay.py": "import os\n" * 30 + PAY})
    (project.root / "gone.py").unlink()

    page = studio.open("/changes")
    page.get_by_role("link", name="Pay", exact=True).click()
    rows = page.get_by_role("table", name="New findings").get_by_role("row")
    expect(rows.filter(has_text="pay.py")).to_contain_text(["code", "performance"])
    expect(rows.filter(has_text="gone.py").first).to_contain_text("removed since")
    expect(page.get_by_role("link", name=re.compile("gone.py"))).to_have_count(0)
    rows.filter(has_text="pay.py").get_by_role("link").first.click()
    expect(page.locator(".code-focus")).to_contain_text("total / 0")


def test_a_new_commit_appears_in_a_linked_worktree(studio, project):
    project.write({"a.py": "x = 1\n"})
    project.commit("Begin")
    project.git("worktree", "add", "-q", "-b", "work", project.folder / "linked")
    project.root = project.folder / "linked"

    page = studio.open("/changes")
    expect(page.get_by_role("link", name="Begin")).to_be_visible()
    expect(page.get_by_text("Nothing has changed")).to_be_visible()
    project.commit("No file changes")
    expect(page.get_by_role("link", name="No file changes")).to_be_visible()


def test_a_link_to_a_finding_that_has_moved_or_ended_says_so(studio, project):
    project.write({"pay.py": PAY, "a.py": "x = 1\n"})
    project.review()
    [finding] = project.findings()
    project.commit("Begin")
    project.git("mv", "pay.py", "billing.py")

    studio.allow("status of 404")
    page = studio.open(f"/code?unit=file:pay.py&finding={finding['fingerprint']}")
    expect(page.get_by_role("main")).to_contain_text("pay.py was removed or renamed")
    page.get_by_role("link", name="billing.py:2").click()
    expect(page.locator(".code-focus")).to_contain_text("total / 0")
    studio.open(f"/code?unit=file:a.py&finding=sha256:{'0' * 64}")
    expect(page.get_by_text("No review in the working tree holds this finding")).to_be_visible()
