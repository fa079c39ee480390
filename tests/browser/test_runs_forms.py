"""The launcher's fields and errors, Run again, caps, and double clicks."""

import re
import threading

from playwright.sync_api import expect

from tests.browser.test_runs import button, state, units
from tests.support.project import wait_for
from tests.support.reviewer import review


def click_again(page, place):
    """The second click of a double click, which comes after the page has answered the first."""
    page.mouse.move(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_run_again_keeps_all_that_bears_on_the_cost(studio, project, model):
    project.write({"src/a.py": "x = 1\n", "b.py": "y = 2\n"})
    asked = ("--model", "gpt-5-mini", "--thinking", "low", "--force", "--full", "--verify", "--flex")
    first = project.review("src", "--kind", "performance", "--max-cost", 0.514, *asked)
    for file in project.folder.rglob("journal-1.sqlite*"):
        file.unlink()
    page = studio.open(f"/runs/{first['runId']}")
    button(page, "Run again").click()
    expect(page.get_by_label("Force")).to_be_visible()
    expect(page.get_by_label("Cost cap")).to_have_value("0.514")
    estimate = page.get_by_role("region", name="Estimate")
    expect(estimate).to_contain_text(re.compile(r"gpt-5-mini, thinking low.*Cap\$0\.514"))
    page.get_by_label("Model", exact=True).fill("")
    expect(estimate).to_contain_text("The earlier run used gpt-5-mini, thinking low.")
    page.get_by_label("Model", exact=True).fill("gpt-5-mini")
    button(page, "Start run").click()
    expect(page).not_to_have_url(re.compile(first["runId"]))
    expect(state(page)).to_have_text("done")

    second = project.ask("runs", "show")
    for name in ("kind", "scope", "options", "cap"):
        assert second[name] == first[name]
    assert [(call.model, call.body["service_tier"]) for call in model.calls] == [("gpt-5-mini", "flex")] * 2


def test_a_refused_value_is_marked_at_its_field_in_the_words_of_the_form(studio, project):
    project.write({"a.py": "x = 1\n"})
    studio.allow("status of 400", "status of 404")
    page = studio.open("/runs?new=1&agent=api&model=gpt-6-luna")
    expect(page.get_by_label("Agent")).to_have_value("api")
    page.get_by_text("More options").click()
    for label, value, message in [
        ("Model", "gpt 5", "That is no model's name. Write it with no spaces"),
        ("Thinking level", "ultra", "no thinking level 'ultra'. Choose one of: .*low"),
        ("Scope", "nowhere", "nowhere is not in this repository's scope"),
        ("Only files changed since", "never", "git knows no commit never"),
    ]:
        field = page.get_by_label(label, exact=True)
        before = field.input_value()
        field.fill(value)
        expect(field).to_have_accessible_description(re.compile(message))
        expect(page.get_by_role("region", name="Estimate")).to_contain_text(f"Correct “{label}”")
        expect(page.get_by_role("dialog")).not_to_contain_text(re.compile(r"--|\[A-Z|regex"))
        expect(button(page, "Start run")).to_be_disabled()
        field.fill(before)

    page.get_by_label("Model", exact=True).fill("unpriced")
    page.get_by_label("Cost cap").fill("1")
    expect(page.get_by_label("Cost cap")).to_have_accessible_description(re.compile("Use a token cap instead"))
    studio.check_accessibility()


def test_a_capped_run_names_the_cap_that_it_reached_with_every_digit(studio, project):
    project.write({f"m{n}/a.py": f"x = {n}\n" for n in range(30)})
    result = project.quality("review", "--yes", "--max-cost", 0.014, "--max-tokens", 9_000_000)
    reached = "The cost cap of $0.014 leaves no room"
    assert reached in result.out and "--max-cost USD" in result.out and "--max-tokens" not in result.out
    page = studio.open(f"/runs/{project.ask('runs', 'show')['runId']}")
    expect(page.get_by_role("main")).to_contain_text(reached)
    expect(page.get_by_role("region", name="Spent")).to_contain_text("cap $0.014")
    button(page, "Resume").click()
    page.get_by_label("Token cap").fill("10,000,000")
    expect(page.get_by_role("region", name="Estimate")).to_contain_text("10,000,000 tokens and $0.014")
    expect(page.get_by_text("Enter a cap above $0.014 to go on.")).to_be_visible()


def test_a_double_click_acts_once_and_never_on_what_takes_the_place(studio, project, model):
    project.write({f"m{n}/a.py": f"x = {n}\n" for n in range(2)})
    project.env["QUALITY_JOBS"] = "1"
    gate = threading.Event()
    model.answer = lambda call: gate.wait(120) and review(call)
    page = studio.open("/runs?new=1")
    posts = []
    page.on("request", lambda request: request.method != "GET" and posts.append(request.url.rpartition("/")[2]))
    expect(button(page, "Start run")).to_be_enabled()
    button(page, "Start run").evaluate("button => { button.click(); button.click(); }")
    expect(units(page, "running")).to_have_count(1)
    wait_for(lambda: model.calls)

    place = button(page, "Pause").bounding_box()
    button(page, "Pause").click()
    expect(state(page)).to_have_text("pausing")
    click_again(page, place)
    click_again(page, button(page, "Keep running").bounding_box())
    gate.set()
    expect(state(page)).to_have_text("paused")

    button(page, "Pin as baseline").click()
    click_again(page, button(page, "Unpin").bounding_box())
    button(page, "Cancel").click()
    click_again(page, button(page, "Cancel run").bounding_box())
    button(page, "Keep it").click()
    click_again(page, page.get_by_role("link", name="Usage").bounding_box())
    expect(state(page)).to_have_text(re.compile("paused.*baseline"))
    assert [name for name in posts if name != "estimate"] == ["runs", "pause", "pin"]
