"""The Changes, Usage, Sensors and Models views."""

import json
import re

from playwright.sync_api import expect

from tests.support.reviewer import marked, review

MARKUP = "<img src=x onerror=alert(1)>"
ROUTE = 'from flask import Flask\napp = Flask(__name__)\n\n@app.route("/<b>")\ndef index():\n    return 1  # BUG\n'


def test_the_views_claim_no_more_than_is_known_and_markup_stays_text(studio, project, model):
    model.answer = lambda call: review(call, lambda unit: [found | {"title": MARKUP} for found in marked(unit)])
    project.write({"a.py": "x = 1\n"})
    project.review()
    project.commit("Begin")
    project.write({"app.py": ROUTE, "lcov.info": "SF:a.py\nDA:1,1\nend_of_record\n"})
    project.review()
    project.commit(f"Serve {MARKUP}")
    [ledger] = project.root.glob(".quality/usage/*.jsonl")
    unpriced = project.ledger()[0] | {"model": MARKUP, "cost": None, "runId": "elsewhere"}
    ledger.write_text(ledger.read_text() + json.dumps(unpriced) + "\n")

    def shows(name, text):
        expect(page.get_by_role("region", name=name, exact=True)).to_contain_text(text)

    def check():
        assert page.locator("main :is(img, b:not(.grade b))").count() == 0
        studio.check_accessibility()

    page = studio.open("/changes")
    expect(page.get_by_role("row").filter(has_text=MARKUP)).to_contain_text(
        re.compile("regression 1 new finding.*not run")
    )
    check()
    page.get_by_role("link", name=f"Serve {MARKUP}").click()
    shows("Judgement", "Not run. This is not a pass.")
    shows("New findings", MARKUP)
    shows("New entry points", "/<b>")
    check()

    page.get_by_role("link", name="Usage").click()
    shows("Days", "at least $")
    shows("Quota", re.compile("codex.*unavailable.*not on PATH"))
    check()
    page.get_by_role("radio", name="model").check()
    shows("Cost by model", f"{MARKUP}unknown")
    check()

    page.get_by_role("link", name="Sensors").click()
    shows("For this repository", re.compile("ruff.*unavailable.*not on PATH.*uv tool install"))
    page.get_by_role("button", name="Run coverage").click()
    shows("For this repository", "100% of lines run")
    check()
    page.get_by_role("tab", name="Boundaries").click()
    shows("Entry points", re.compile("/<b>.*app.py"))
    check()

    page.get_by_role("link", name="Models").click()
    expect(page.get_by_text(re.compile(r"List prices per million tokens on \w+ \d+, \d{4}"))).to_be_visible()
    check()


def test_a_change_says_why_it_fails_the_gate(studio, project):
    guarded = 'from flask import Flask\napp = Flask(__name__)\n\n@app.route("/admin")\n@login_required\ndef admin():\n'
    project.write({"app.py": guarded + "    return 1\n"})
    project.review()
    project.commit("Start")
    project.edit("app.py", "@login_required\n", "")
    project.edit("app.py", "return 1", "return 1 / 0  # BUG")
    project.review()
    project.commit("Open the route")

    page = studio.open("/changes")
    row = page.get_by_role("row").filter(has_text="Open the route")
    expect(row).to_contain_text("1 new finding, 1 unguarded entry point")
    row.get_by_role("link").click()
    gate = page.get_by_role("region", name="Gate")
    expect(gate).to_contain_text("from high severity up")
    expect(gate).to_contain_text(re.compile("New high finding.*quality triage.*lost its authentication"))
    expect(page.get_by_role("region", name="lost their authentication")).to_contain_text("required → unknown")
    studio.check_accessibility()
