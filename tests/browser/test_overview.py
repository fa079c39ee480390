import re

from playwright.sync_api import expect

from tests.support.project import MODEL

FILES = {
    "app/pay.py": "def pay(total):\n    return total / 0  # BUG(critical)\n" + "# padding\n" * 20,
    "app/cart.py": "def add(cart, item):\n    cart.append(item)\n" + "# padding\n" * 20,
    "lib/text.py": "def shout(text):\n    return text.upper()\n" + "# padding\n" * 20,
}


def test_an_unreviewed_repository_shows_its_terms_and_starts_with_one_button(project, model, studio):
    project.write(FILES)
    page = studio.open()
    offer = page.get_by_role("region", name="No file has been reviewed yet")
    expect(offer).to_contain_text(re.compile(r"Cost≈ \$0\.\d*[1-9]"))
    expect(offer).to_contain_text(f"AgentapiModel{MODEL}")
    expect(offer).to_contain_text("127.0.0.1")
    code = page.get_by_role("group", name="Code", exact=True)
    expect(code).to_contain_text("no fresh file out of 3")
    expect(page.get_by_role("img", name=re.compile("^Grade"))).to_have_count(0)
    studio.check_accessibility()
    assert model.calls == []

    model.delay = 0.5
    page.get_by_role("button", name="Start the first review").click()
    expect(page).to_have_url(re.compile("/runs/.+"))
    page.get_by_role("link", name="Overview").click()
    expect(code).to_contain_text("mean of 3 fresh files out of 3")
    expect(offer).to_have_count(0)


def test_the_first_offer_says_when_the_cap_is_too_low(project, studio):
    project.write(FILES)
    project.env["QUALITY_MAX_TOKENS"] = "100"
    offer = studio.open().get_by_role("region", name="No file has been reviewed yet")
    expect(offer).to_contain_text("The cap is below the estimate.")


def test_the_overview_follows_the_working_tree_and_leads_into_the_code(project, studio):
    project.write(FILES)
    project.review("app")
    project.commit("Review the app")
    project.review()
    project.review("--level", "project")
    project.commit("Review the rest")
    page = studio.open()
    code, trend = page.get_by_role("group", name="Code", exact=True), page.get_by_role("region", name="Trend")
    expect(code).to_contain_text("C 77mean of 3 fresh files out of 3")
    expect(page.get_by_role("region", name="Project review")).to_contain_text(f"By {MODEL}")
    trend.get_by_role("slider").press("ArrowLeft")
    expect(trend).to_contain_text(re.compile("D 68mean of 2 fresh files out of 3.*Review the app"))
    finding = page.get_by_role("link", name="Planted defect").first
    expect(finding).to_have_attribute("href", re.compile(r"unit=file%3Aapp%2Fpay.py&kind=code&line=2&finding=sha256"))
    studio.check_accessibility()

    project.edit("app/pay.py", "total / 0", "total / 1")
    expect(code).to_contain_text("A 95mean of 2 fresh files out of 3")
    expect(page.get_by_role("link", name=re.compile("^pay.py, stale"))).to_be_visible()
    studio.check_accessibility()

    page.get_by_role("link", name=re.compile("^app, .*mean of 1 fresh file out of 2")).click()
    expect(page.get_by_role("link", name=re.compile("^text.py"))).to_have_count(0)
    page.get_by_role("radio", name="Security").check()
    page.reload()
    page.get_by_role("link", name=re.compile("^pay.py, missing")).press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"/code\?unit=file%3Aapp%2Fcart.py&kind=security"))


def test_markup_and_escapes_in_a_name_stay_text(project, studio):
    folder = "<img src=x> 100%25 & #1"
    project.write(FILES | {f"{folder}/<b>.py": FILES["app/pay.py"] * 3})
    project.review()
    page = studio.open()
    page.get_by_role("link", name=re.compile("^<img")).click()
    expect(page.get_by_role("navigation", name="Folders above")).to_contain_text(folder)
    expect(page.get_by_role("link", name=re.compile("^<b>.py, grade F 40"))).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_a_security_grade_that_a_missing_sensor_capped_says_so(project, studio):
    project.write({"a.py": "x = 1\n"})
    project.quality("review", "--yes", "--kind", "security")
    page = studio.open()
    expect(page.get_by_role("group", name="Security")).to_contain_text("F 59")
    expect(page.get_by_text("capped at 59 where a sensor could not check")).to_be_visible()
    gaps = page.get_by_role("list", name="Not checked")
    expect(gaps).to_contain_text("gitleaks could not check 1 file")
    studio.open("/findings?kind=security")
    expect(gaps).to_contain_text("quality sensors install")
    expect(page.get_by_text("findings may be missing")).to_be_visible()
    studio.check_accessibility()


def test_it_leads_with_the_open_findings_and_what_changed(project, studio):
    project.write(FILES | {"README.md": "# Shop\n", "lib/old.py": "y = None.name  # BUG\n"})
    project.review()
    page = studio.open()
    found, changed = page.get_by_role("region", name="Open findings"), page.get_by_role("region", name="What changed")
    expect(found).to_contain_text(re.compile("1 critical.*1 high.*4 of 4 files for code"))
    expect(changed).to_contain_text(re.compile("2 found in the last 7 days.*Pin a run"))
    expect(page.get_by_text("Out of scope: 1 prose.")).to_be_visible()
    assert found.bounding_box()["y"] < page.get_by_text("mean of 4 fresh files").first.bounding_box()["y"]

    project.quality("runs", "pin")
    project.edit("lib/old.py", "None.name  # BUG", "0")
    project.edit("lib/text.py", "upper()", "uper()  # BUG(medium)")
    project.review()
    project.edit("app/pay.py", "total / 0", "total // 0")
    expect(changed.get_by_role("group", name="new")).to_contain_text("1 new medium 1")
    expect(changed.get_by_role("group", name="fixed")).to_contain_text("1 fixed high 1")
    expect(found).to_contain_text(re.compile("1 critical.*0 high.*1 to be rechecked"))

    page.get_by_role("radio", name="Findings").check()
    page.get_by_role("link", name=re.compile("^app, 1 critical")).click()
    expect(page.get_by_role("link", name=re.compile("^text.py"))).to_have_count(0)
    tile = page.get_by_role("link", name=re.compile("^pay.py, 1 critical, stale"))
    expect(tile.locator(".overview-fill")).to_have_attribute("data-severity", "critical")
    studio.check_accessibility()
    studio.check_phone_width()

    [pin] = project.root.glob(".quality/**/baseline*code*.json")
    pin.write_text("<<<<<<< HEAD\n" + pin.read_text())
    expect(changed).to_contain_text("The code baseline cannot be read.")
    expect(found).to_contain_text("1 critical")
