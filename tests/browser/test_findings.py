"""Reading findings in the inbox. `test_findings_triage.py` decides on them."""

import re

from playwright.sync_api import expect

from tests.support.browser import Inbox
from tests.support.reviewer import finding, marked, review

PROBLEM = """`load` hands **untrusted text** to the interpreter.

Two callers reach it:

1. the importer, with `*args`
2. __init__ of the plugin, where a**2 + b**2 is computed
   - on every start

<img src="http://127.0.0.1:9/a.png"> ![b](http://127.0.0.1:9/b.png) [c](http://127.0.0.1:9/c)"""
CODE = "def load(text):\n    if not text:\n        return None\n\n    return json.loads(text)"
FIX = f"Parse it:\n\n```python\n{CODE}\n```"


def report(model, **fields):
    model.answer = lambda call: review(call, lambda unit: [one | fields for one in marked(unit)], summary=PROBLEM)


def test_search_and_filters(studio, project, model):
    def find(unit):
        found = [one | {"fix": f"Call check_{one['line']} first."} for one in marked(unit)]
        if unit.path == "lib/other.py":
            found.append(finding("nowhere to be found", title="Lost quote"))
        return found

    model.answer = lambda call: review(call, find)
    project.write({"src/app/main.py": "a = eval(text)  # BUG(critical)\nb = [][0]  # BUG\n"})
    project.write({"app/small.py": "c = None  # BUG(low)\n", "lib/other.py": "d = divide(1, 0)  # BUG(low)\n"})
    project.review()
    project.edit("lib/other.py", "(1, 0)", "(2, 0)")
    inbox = Inbox(studio.open("/findings"))
    page = inbox.page
    expect(inbox.rows).to_have_count(5)

    inbox.press("/")
    page.keyboard.type("eval")
    expect(inbox.rows).to_have_text([re.compile("main.py:1")])
    inbox.press("Enter")
    expect(inbox.list).to_be_focused()
    page.get_by_label("Search findings").fill("check_2")
    expect(inbox.rows).to_have_text([re.compile("main.py:2")])
    page.get_by_label("Search findings").fill("")
    expect(inbox.rows).to_have_count(5)
    inbox.press("ArrowDown", "ArrowDown")
    expect(inbox.detail).to_contain_text("2 of 5")

    page.get_by_label("Path", exact=True).fill("PP/")
    expect(inbox.rows).to_have_count(3)
    expect(page.get_by_role("region", name="Coverage")).to_contain_text(re.compile("Code2 of 2 files.*Security0 of 2"))
    page.get_by_label("Path", exact=True).fill("./app")
    expect(inbox.rows).to_have_text([re.compile("app/small.py:1")])
    page.get_by_label("Path", exact=True).fill("")
    page.get_by_label("Label").select_option("unanchored")
    expect(inbox.rows).to_have_text([re.compile("Lost quote")])
    expect(inbox.detail).to_contain_text("which was not found in the codenowhere to be found")
    page.get_by_label("Label").select_option("to-be-rechecked")
    expect(inbox.rows).to_have_text([re.compile("lib/other.py:1")])
    expect(inbox.detail).to_contain_text("The code before it was editedd = divide(1, 0)")
    expect(inbox.detail.get_by_role("group", name="Code").locator("[aria-current]")).to_contain_text("divide(2, 0)")
    studio.check_accessibility()


def test_the_place_the_filters_and_the_selection_survive(studio, project):
    many = "".join(f"item_{number} = None  # BUG(low)\n" for number in range(15))
    project.write({f"lib/part{number}.py": many for number in range(8)} | {"other.py": "a = 1 / 0  # BUG\n"})
    project.review()
    inbox = Inbox(studio.open("/findings?path=part&group=file"))
    page = inbox.page
    expect(inbox.detail).to_contain_text("1 of 120")
    inbox.press("End", "k", "x", "k", "x", "k", "k", "f")
    page.keyboard.type("Planted.\n")

    def is_as_it_was():
        expect(inbox.detail).to_contain_text(re.compile("116 of 119.*lib/part7.py:12"))
        expect(inbox.current).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("option", selected=True, name="Planted")).to_contain_text([":13", ":14"])
        expect(page.get_by_label("Path", exact=True)).to_have_value("part")

    is_as_it_was()
    inbox.press("Enter")
    expect(page.locator(".code-focus")).to_contain_text("item_11")
    page.go_back()
    is_as_it_was()
    page.reload()
    is_as_it_was()
    inbox.press("g")
    expect(page.get_by_text("14 selected")).to_be_visible()
    studio.check_accessibility()
    inbox.press("u")
    expect(inbox.detail).to_contain_text(re.compile("116 of 120.*lib/part7.py:11"))


def test_reviewer_text_keeps_its_shape_and_stays_text(studio, project, model):
    report(model, problem=PROBLEM, fix=FIX)
    project.write({"a.py": "value = eval(text)  # BUG\n"})
    project.review()
    inbox = Inbox(studio.open("/findings"))
    page = inbox.page

    def has_its_shape(text):
        expect(text.locator("ol > li")).to_contain_text(["with *args", "__init__ of the plugin, where a**2 + b**2"])
        expect(text.locator("ol ul > li")).to_have_text("on every start")
        expect(text.locator("strong")).to_have_text("untrusted text")
        expect(text.locator("> p").last).to_have_text(PROBLEM.split("\n")[-1])
        expect(text.locator("a, img")).to_have_count(0)

    has_its_shape(inbox.detail.locator(".reviewer-text").first)
    assert page.get_by_role("group", name="Fix").locator("pre").inner_text() == CODE
    assert "".join(f"  {line}\n" if line else "\n" for line in FIX.split("\n")) in inbox.copy()
    inbox.list.press("Enter")
    texts = page.get_by_role("region", name="Review").locator(".reviewer-text")
    has_its_shape(texts.nth(0))  # the summary
    has_its_shape(texts.nth(1))
    assert texts.nth(2).locator("pre").inner_text() == CODE


def test_text_that_is_nested_without_end_is_still_shown(studio, project, model):
    report(model, problem="- " * 4900 + "deep", fix="**a " * 1200 + "b** " * 1200)
    project.write({"a.py": "value = 1  # BUG\n"})
    project.review()
    page = studio.open("/findings")
    expect(page.get_by_role("group", name="Problem")).to_contain_text("deep")
    expect(page.get_by_role("group", name="Fix")).to_contain_text("a a b")


def test_the_detail_has_related_code_and_history(studio, project, model):
    report(model, problem="`price_of` returns None for an unknown item.")
    project.write({"prices.py": "def price_of(item):\n    return PRICES.get(item)\n", "CODEOWNERS": "*.py @shop\n"})
    project.write(
        {"cart.py": "from prices import price_of\n\n\ndef total(item):\n    return price_of(item) * 2  # BUG\n"}
    )
    project.review("cart.py")
    page = studio.open("/findings")
    related = page.get_by_role("group", name="Related code")
    expect(related).to_contain_text(re.compile(r"price_of in prices.py.*2 *return PRICES.get\(item\)"))
    history = page.get_by_role("group", name="History")
    expect(history).to_contain_text(re.compile(r"First reported\w+ \d+, \d{4}Last reviewOf the file, by .*Owner@shop"))
    project.edit("prices.py", ".get(item)", "[item]")
    expect(related).to_contain_text("changed since")
    expect(history).to_contain_text("Code that it rests on has changed, in prices.py")


def test_deeply_indented_code_keeps_its_shape_without_the_indent_that_all_lines_share(studio, project):
    before = "".join(f"        step_{number}()\n" for number in range(10))
    body = "        if ready:\n            ratio = 1 / 0  # BUG\n"
    project.write({"a.py": f"class Job:\n    def run(self):\n{before}{body}"})
    project.review()
    lines = Inbox(studio.open("/findings")).detail.get_by_role("group", name="Code").locator("div > span + span")
    expect(lines.first).to_contain_text("step_")
    assert [line for line in lines.all_text_contents() if line][-2:] == ["if ready:", "    ratio = 1 / 0  # BUG"]


def test_problem_and_fix_are_in_sight_in_a_narrow_window_and_on_a_phone(studio, project, model):
    report(model, problem="It hands untrusted text to the interpreter. " * 8, fix="Parse it as JSON instead. " * 6)
    project.write({"a.py": "a = 1\n" * 20 + "b = eval(text)  # BUG\n" + "c = 1\n" * 20 + "d = 1  # BUG(low)\n"})
    project.review()
    studio.page.set_viewport_size({"width": 950, "height": 700})
    inbox = Inbox(studio.open("/findings"))
    page = inbox.page

    def all_is_in_sight():
        for name in ("Problem", "Fix"):
            expect(page.get_by_role("group", name=name)).to_be_in_viewport(ratio=1)
        for name in ("Accept", "False positive", "Undo"):
            expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)

    all_is_in_sight()
    inbox.press("Space", "Space")
    expect(page.get_by_role("group", name="History")).to_be_in_viewport()
    inbox.press("j", "k")
    page.set_viewport_size({"width": 375, "height": 667})
    studio.check_phone_width()
    inbox.rows.first.click()
    all_is_in_sight()
    studio.check_phone_width()
    studio.check_accessibility()
    page.get_by_role("button", name="Accept").click()
    expect(inbox.detail).to_contain_text("2 of 2")
    page.go_back()
    expect(inbox.rows.first).to_contain_text("accepted")


def test_an_empty_list_is_no_good_news_and_a_failure_is_no_empty_list(studio, project):
    project.write({"main.py": "a = 1\n"})
    page = studio.open("/findings")
    expect(page.get_by_text("No file has been reviewed")).to_be_visible()
    expect(page.get_by_role("link", name="Estimate a review")).to_be_visible()
    studio.check_accessibility()

    studio.allow("status of 400")
    project.write({".quality/scope.json": "{"})
    expect(page.get_by_role("alert")).to_contain_text("scope.json")
    expect(page.get_by_text("No file has been reviewed")).to_have_count(0)


def test_findings_of_the_project_lead_somewhere(studio, project, model):
    found = [
        finding('name = "app"', 2, path="pyproject.toml", title="In the manifest"),
        finding("nowhere to be found", path="src/main.py", title="Unplaced in a file"),
    ]
    model.answer = lambda call: review(call, lambda unit: found)
    project.write({"pyproject.toml": '[project]\nname = "app"\n', "src/main.py": "a = 1\n"})
    project.review("--level", "project")
    page = studio.open("/findings?show=all")
    page.get_by_role("option", name="In the manifest").click()
    page.get_by_role("link", name="pyproject.toml:2").click()
    expect(page.locator(".code-flagged.code-focus")).to_have_text('name = "app"')
    page.go_back()
    page.get_by_role("option", name="Unplaced in a file").click()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Unplaced in a file", expanded=True)).to_contain_text("unanchored")
