"""What a run's page says when the provider refuses, fails or hangs, and when a process goes away."""

import re
import threading
from datetime import datetime, timedelta

from playwright.sync_api import expect

from tests.browser.test_runs import button, state, units
from tests.support.project import wait_for
from tests.support.reviewer import review
from tests.support.stand_in import Fault


def start_run(studio, files=2):
    studio.project.write({f"m{n}/a.py": f"x = {n}\n" for n in range(files)})
    page = studio.open("/runs?new=1")
    button(page, "Start run").click()
    return page


def test_a_run_that_waits_on_a_rate_limit_says_until_when(studio, project, model):
    model.answer = lambda call: Fault(429, retry_after=100, message="Too many requests")
    page = start_run(studio)
    expect(state(page)).to_have_text("waiting")
    expect(page.get_by_role("link", name="Waiting at 0 of 2")).to_be_visible()
    expect(units(page, "running")).to_have_count(0)
    expect(units(page, "waiting").first).to_be_visible()
    run = project.ask("runs", "show")
    until = datetime.fromisoformat(run["activity"]["wait"]["until"])
    assert until - datetime.fromisoformat(run["createdAt"]) >= timedelta(seconds=100)
    clock = page.evaluate("time => new Date(time).toTimeString().slice(0, 8)", until.isoformat())
    notice = f"limits the rate of calls. The run waits until {clock}, for attempt 2 of 6.*Too many requests.*spends"
    expect(page.get_by_role("main")).to_contain_text(re.compile(notice))
    assert re.search("Waiting +Attempt 2 of 6, from ", project.quality("runs", "show").out)
    studio.check_accessibility()

    button(page, "Pause").click()
    expect(state(page)).to_have_text("paused")
    model.answer = review
    button(page, "Resume").click()
    button(page, "Resume run").click()
    expect(state(page)).to_have_text("done")
    expect(page.get_by_text("limits the rate")).to_have_count(0)
    assert "activity" not in project.ask("runs", "show")


def test_a_provider_that_refuses_the_key_stops_the_run_and_says_what_to_mend(studio, model):
    model.answer = lambda call: Fault(401, message="Incorrect key")
    page = start_run(studio)
    expect(state(page)).to_have_text("failed")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Incorrect key.*OPENAI_API_KEY.*spends nothing more"))

    model.answer = lambda call: Fault(404, message="No such model")
    button(page, "Resume").click()
    button(page, "Resume run").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("No such model.*Check the model, the thinking"))
    expect(page.get_by_role("alert")).not_to_contain_text("--")


def test_a_provider_that_fails_is_tried_again_and_then_named(studio, model):
    gate = threading.Event()
    model.answer = lambda call: (len(model.calls) == 1 or gate.wait(120)) and Fault(500, message="Disk on fire")
    page = start_run(studio, files=1)
    retrying = re.compile("failed to answer a call. It is tried again: attempt 2 of 4.*Disk on fire.*goes on")
    expect(page.get_by_role("main")).to_contain_text(retrying)
    gate.set()
    expect(state(page)).to_have_text("failed")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Disk on fire.*spends nothing more.*Resume"))
    studio.check_accessibility()

    page.set_viewport_size({"width": 375, "height": 667})
    for name in ("Resume", "Run again", "Cancel", "Report", "Pin as baseline"):
        expect(button(page, name)).to_be_in_viewport(ratio=1)
    assert page.get_by_role("link", name="m0/a.py").bounding_box()["height"] < 30

    model.answer = review
    button(page, "Run again").click()
    expect(button(page, "Start run")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("dialog").locator("footer").get_by_text("≈ $")).to_be_in_viewport(ratio=1)
    button(page, "Start run").click()
    expect(state(page)).to_have_text("done")


def test_a_provider_that_hangs_is_named_while_it_does_and_after_the_time_limit(studio, project, model):
    model.answer = lambda call: Fault(hang=True)
    studio.page.clock.install()
    page = start_run(studio, files=1)
    wait_for(lambda: model.calls)
    expect(units(page, "running")).to_have_count(1)
    page.clock.fast_forward("05:00")
    slow = re.compile(r"no answer for \d+ min.*time limit is 15 min.*1 call in flight may be billed")
    expect(page.get_by_role("main")).to_contain_text(slow)
    button(page, "Cancel").click()
    button(page, "Cancel run").click()
    expect(state(page)).to_have_text("cancelled")

    project.env["QUALITY_TIMEOUT"] = "0.5"
    studio.open(f"/runs/{project.review(code=3)['runId']}")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("No answer came within 0.5 seconds.*nothing more"))


def test_a_run_spends_on_without_its_server_and_not_without_its_process(studio, project, model):
    project.write({"a.py": "x = 1\n"})
    model.answer = lambda call: Fault(hang=True)
    studio.allow("ERR_CONNECTION_REFUSED", "ERR_INCOMPLETE_CHUNKED_ENCODING", "status of 401")
    with project.spawn("review", "--yes") as process:
        try:
            wait_for(lambda: model.calls)
            page = studio.open(f"/runs/{project.ask('runs', 'show')['runId']}")
            expect(page.get_by_role("link", name="Reviewing 0 of 1")).to_be_visible()
            port = studio.origin.rpartition(":")[2]
            studio.stop()
            lost = re.compile("No connection.*quality serve.*goes on without the server, and spends.*runs cancel")
            expect(page.get_by_role("banner")).to_contain_text(lost)
            button(page, "Pause").click()
            expect(page.get_by_role("main")).to_contain_text(re.compile("The server does not answer.*a.py"))
            studio.start(port)
            expect(page.get_by_text("No connection")).to_have_count(0)
        finally:
            process.kill()
    expect(state(page)).to_have_text("interrupted")
    expect(page.get_by_role("main")).to_contain_text(re.compile("process died.*spends nothing more. Resume does"))
