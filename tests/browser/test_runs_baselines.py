"""Comparing with a baseline, and unpinning it."""

import re

from playwright.sync_api import expect

from tests.browser.test_runs import button, state

PIN = ".quality/reports/baseline.code.json"


def test_a_defect_that_was_fixed_before_a_newer_baseline_is_not_new(studio, project):
    project.write({"a.py": "x = 1  # BUG\n"})
    older = project.review()["runId"]
    project.write({"a.py": "x = 1\n"})
    newer = project.review()["runId"]
    project.ask("runs", "pin", newer)
    page = studio.open(f"/runs/{older}?tab=compare")
    expect(page.get_by_text("The baseline is newer than this run.")).to_be_visible()
    expect(page.get_by_role("table", name="Resolved findings")).to_contain_text("a.py:1")
    expect(page.get_by_role("table", name="New findings")).to_have_count(0)
    studio.check_accessibility()

    page.get_by_role("link", name=newer).click()
    expect(state(page)).to_contain_text("baseline")
    button(page, "Unpin").click()
    expect(state(page)).to_have_text("done")
    assert not (project.root / PIN).exists()


def test_a_baseline_with_merge_markers_is_a_notice_above_the_runs(studio, project):
    project.write({"a.py": "x = 1\n"})
    project.review()
    project.ask("runs", "pin")
    pinned = project.read(PIN)
    conflict = {PIN: f"<<<<<<< HEAD\n{pinned}=======\n{pinned}>>>>>>> other\n"}
    project.write(conflict)
    page = studio.open("/runs")
    notice = page.get_by_text(re.compile("has merge markers. Restore it from git, pin a run in its place, or unpin"))
    expect(notice).to_be_visible()
    page.get_by_role("table", name="Runs").get_by_role("link", name="Code review").click()
    button(page, "Pin as baseline").click()
    expect(state(page)).to_contain_text("baseline")

    project.write(conflict)
    expect(notice).to_be_visible()
    button(page, "Unpin").click()
    expect(notice).to_have_count(0)
    assert not (project.root / PIN).exists()
