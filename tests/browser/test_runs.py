"""Estimating, starting and steering runs, and comparing them."""

import re
import threading

from playwright.sync_api import expect

from tests.support.project import wait_for
from tests.support.reviewer import review


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def state(page):
    return page.get_by_role("status", name="State of the run")


def units(page, outcome):
    return page.get_by_role("table", name="Units").get_by_text(outcome, exact=True)


def test_a_run_is_estimated_started_watched_paused_resumed_and_cancelled(studio, project, model):
    project.write({f"src/m{n}/a.py": f"x = {n}\n" for n in range(4)} | {"other/b.py": "y = 1\n"})
    project.env["QUALITY_JOBS"] = "1"
    gate = threading.Semaphore(0)
    model.answer = lambda call: gate.acquire(timeout=120) and review(call)
    page = studio.open("/runs?new=1&path=other&kind=performance&level=file")
    estimate, start = page.get_by_role("region", name="Estimate"), button(page, "Start run")
    expect(estimate).to_contain_text(re.compile(f"1 to review.*api.*gpt-5.*{re.escape(model.url)}"))
    expect(page.get_by_label("Kind")).to_have_value("performance")
    studio.check_accessibility()

    page.get_by_label("Scope").fill("src")
    assert start.is_disabled() and "1 to review" not in estimate.inner_text()
    expect(estimate).to_contain_text("4 to review")
    page.get_by_label("Cost cap").fill("1,5")
    assert start.is_disabled()
    page.get_by_label("Cost cap").fill("")
    expect(start).to_be_enabled()
    assert model.calls == []

    start.click()
    expect(units(page, "running")).to_have_count(1)
    button(page, "Pause").click()
    expect(state(page)).to_have_text("pausing")
    gate.release()
    expect(state(page)).to_have_text("paused")
    expect(page.get_by_text("This run did not finish: 3 units were not reviewed.")).to_be_visible()
    spent = model.calls[0].input_tokens + model.calls[0].output_tokens
    expect(page.get_by_role("region", name="Spent")).to_contain_text(f"Tokens {spent:,}")

    button(page, "Resume").click()
    page.get_by_label("Token cap").fill("1,000,000")
    expect(estimate).to_contain_text(re.compile("3 to review.*1,000,000 tokens"))
    rest = sum(int(n.replace(",", "")) for n in re.search(r"([\d,]+) in, ([\d,]+) out", estimate.inner_text()).groups())
    page.get_by_label("Token cap").fill(str(rest + spent // 2))
    expect(estimate).to_contain_text("The cap is below the estimate.")
    page.get_by_label("Token cap").fill("")
    page.get_by_label("Model", exact=True).fill("gpt-5-mini")
    expect(estimate).to_contain_text("gpt-5-mini")
    button(page, "Resume run").click()
    gate.release()
    expect(units(page, "reviewed")).to_have_count(2)
    wait_for(lambda: len(model.calls) == 3)
    assert model.calls[-1].model == "gpt-5-mini"
    studio.check_accessibility()
    button(page, "Cancel").click()
    button(page, "Cancel run").click()
    expect(state(page)).to_have_text("cancelled")
    expect(units(page, "not started")).to_have_count(2)
    gate.release()
    assert list(project.states("--kind", "performance").values()).count("fresh") == 2


def test_the_units_of_a_long_run_come_in_pages(studio, project):
    project.write({f"m{n:03}.py": f"x = {n}\n" for n in range(101)})
    page = studio.open(f"/runs/{project.review('--max-tokens', 10, code=3)['runId']}")
    expect(units(page, "not started")).to_have_count(100)
    button(page, "Next page").click()
    expect(units(page, "not started")).to_have_count(1)


def test_a_capped_run_from_the_command_line_goes_on_and_becomes_the_baseline(studio, project):
    project.write({"a.py": "x = 1  # BUG\n", "b.py": "y = 2\n"})
    page = studio.open("/runs")
    expect(page.get_by_text("There has been no run yet")).to_be_visible()
    project.review("--max-tokens", 10, code=3)
    page.get_by_role("row").filter(has_text="capped").get_by_role("link").click()
    button(page, "Resume").click()
    expect(page.get_by_text("Enter a cap above 10 tokens to go on.")).to_be_visible()
    assert button(page, "Resume run").is_disabled()
    page.get_by_label("Token cap").fill("100,000")
    button(page, "Resume run").click()
    expect(state(page)).to_have_text("done")
    expect(page.get_by_role("meter", name="Tokens")).to_have_attribute("aria-valuetext", re.compile("cap 100,000$"))
    button(page, "Pin as baseline").click()
    expect(state(page)).to_contain_text("baseline")

    project.write({"a.py": "x = 1\n", "b.py": "y = 2  # BUG(low)\n"})
    later = project.review("--full")["runId"]
    page.get_by_role("link", name="Runs").click()
    compare = page.get_by_role("link", name="Compare")
    expect(compare).to_be_visible()
    studio.check_accessibility()
    compare.click()
    expect(page.get_by_role("table", name="Grade moves")).to_contain_text(re.compile(r"b\.py.*-10.*a\.py.*\+30"))
    expect(page.get_by_role("table", name="New findings")).to_contain_text("b.py:1")
    expect(page.get_by_role("table", name="Resolved findings")).to_contain_text("a.py:1")
    studio.check_accessibility()

    button(page, "Report").click()
    page.get_by_role("radio", name="JSON").check()
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.suggested_filename == "quality-report.json"
    assert later in download.value.path().read_text(encoding="utf-8")
