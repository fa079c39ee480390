import re

from playwright.sync_api import expect

from tests.sensors.analyzers.driver import real


def test_results_last_carry_their_time_and_open_where_they_were_found(studio, project):
    project.write({"a.py": "import os\n\nx = 1\n"})
    project.review()
    page = studio.open("/sensors")
    row = page.get_by_role("table", name="Sensors").get_by_role("row").filter(has_text="ruff")
    expect(row).to_contain_text("not on PATH")
    ruff = project.folder / "bin" / "ruff"
    ruff.symlink_to(real("ruff"))
    page.get_by_role("button", name="Check again").click()
    page.get_by_role("button", name="Run ruff").click()
    expect(row).to_contain_text(re.compile("1 finding in 1 file.*Ran just now"))

    result, dialog = page.get_by_role("link", name="a.py:1"), page.get_by_role("dialog")
    result.click()
    page.reload()
    expect(dialog).to_contain_text("imported but unused")
    expect(dialog.locator("[aria-current]")).to_have_text("1import os")
    studio.check_accessibility()
    dialog.get_by_role("link", name="Open the file").click()
    expect(page.get_by_role("region", name="Review")).to_contain_text("When this was reviewed: ruff is not on PATH")
    page.go_back()
    page.go_back()
    expect(dialog).to_have_count(0)
    expect(result).to_be_visible()

    ruff.unlink()
    page.get_by_role("button", name="Check again").click()
    expect(row).to_contain_text(re.compile("unavailable.*not on PATH.*1 finding in 1 file"))
    project.write({"a.py": "x = 1\n"})
    expect(row).to_contain_text("1 file has changed since")
    studio.check_accessibility()
    result.click()
    expect(dialog).to_contain_text("The file has changed since")
    expect(dialog.get_by_role("group", name="Code")).to_have_count(0)


def test_real_gitleaks_lifts_the_cap_with_no_further_call(studio, project, model, gitleaks):
    project.write({"a.py": "x = 1\n"})
    project.quality("review", "--yes", "--kind", "security")
    calls = len(model.calls)
    page = studio.open("/code?unit=file:a.py&kind=security")
    review = page.get_by_role("region", name="Review")
    expect(review.get_by_role("img", name="Grade F, 59").first).to_be_visible()

    page.get_by_role("navigation", name="Views").get_by_role("link", name="Sensors").click()
    expect(page.get_by_role("row").filter(has_text="gitleaks")).to_contain_text("quality sensors install")
    project.ask("sensors", "install", "--from", gitleaks)
    page.get_by_role("button", name="Check again").click()
    page.get_by_role("link", name="Update security reviews").click()
    page.get_by_role("button", name="Start run").click()
    expect(page).to_have_url(re.compile("/runs/.+"))

    studio.open("/code?unit=file:a.py&kind=security")
    expect(review.get_by_role("img", name="Grade A, 95").first).to_be_visible()
    expect(review.get_by_role("img", name="Grade F")).to_have_count(0)
    assert len(model.calls) == calls
