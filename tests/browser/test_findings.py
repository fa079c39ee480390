import re

from playwright.sync_api import expect

from tests.support.reviewer import finding, review


def test_filters_bulk_triage_and_a_task(studio, project):
    many = "".join(f"item_{number} = None  # BUG(low)\n" for number in range(15))
    project.write({f"lib/part{number}.py": many for number in range(7)})
    project.write({"app/main.py": "a = 1 / 0  # BUG(critical)\nb = [][0]  # BUG\nc = None  # BUG(low)\n"})
    project.review()
    page = studio.open("/findings")
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(100)
    page.get_by_role("button", name="Next page").click()
    expect(rows).to_have_count(8)

    page.get_by_label("Folder or file").press_sequentially("app")
    page.get_by_label("Least severity").select_option("high")
    page.reload()
    expect(rows).to_contain_text(["app/main.py:1", "app/main.py:2"])
    expect(page.get_by_role("region", name="Coverage")).to_contain_text(re.compile("Code1 of 1 file.*Security0 of 1"))
    for key in "jxjx":
        page.keyboard.press(key)
    studio.check_accessibility()
    page.get_by_role("button", name="Copy as a task for an agent").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    task = page.evaluate("navigator.clipboard.readText()")
    assert "1 / 0" in task and "[][0]" in task and "c = None" not in task

    page.keyboard.press("t")
    page.get_by_role("radio", name="False positive").check()
    page.get_by_label("Reason").fill("Planted.")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No finding matches")).to_be_visible()
    assert [found["state"] for found in project.findings("app", "--all")] == ["false-positive"] * 2 + ["open"]
    page.get_by_label("Triage state").select_option("false-positive")
    expect(rows).to_have_count(2)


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
    page.get_by_role("link", name="In the manifest").click()
    expect(page.locator(".code-flagged.code-focus")).to_have_text('name = "app"')
    page.go_back()
    page.get_by_role("link", name="Unplaced in a file").click()
    expect(page.get_by_role("button", name="Unplaced in a file", expanded=True)).to_contain_text("unanchored")
