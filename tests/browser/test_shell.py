import re
from urllib.parse import urlsplit

from playwright.sync_api import expect


def test_keyboard_titles_and_theme(studio):
    page = studio.open()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    expect(page).to_have_title("Overview · Quality Studio")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_be_focused()

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_role("button", name="Switch to light").click()
    studio.open("/no/such/view")
    expect(page).to_have_title("Not found · Quality Studio")
    assert background() == light


def test_a_lost_server_and_a_lost_token_are_told_and_no_data_stands_in(project, studio):
    studio.allow("net::ERR_", "status of 401")
    project.write({"a.py": "x = 1\n"})
    project.review()
    page = studio.open()
    expect(page.get_by_role("link", name=re.compile("^a.py, grade A"))).to_be_visible()

    studio.stop()
    lost = page.get_by_text("No connection to the server")
    expect(lost).to_be_visible()
    page.get_by_role("radio", name="Security").check()
    expect(page.get_by_role("region", name="Files by size")).to_contain_text("The server does not answer")
    studio.check_accessibility()

    project.write({"b.py": "y = 2\n"})
    studio.start(urlsplit(studio.origin).port)
    expect(page.get_by_role("link", name=re.compile("^b.py, missing"))).to_be_visible()
    expect(lost).to_have_count(0)

    page.context.clear_cookies()
    page.reload()
    expect(page.get_by_role("main")).to_contain_text("Open the address that quality serve printed")
    expect(page.get_by_role("radio")).to_have_count(0)


def test_a_run_from_the_command_line_shows_in_the_bar(project, model, studio):
    project.write({"a.py": "x = 1\n"})
    model.delay = 600
    page = studio.open()
    with project.spawn("review", "--yes") as review:
        try:
            sign = page.get_by_role("banner").get_by_role("link", name="Reviewing 0 of 1")
            expect(sign).to_be_visible()
        finally:
            review.terminate()
    expect(sign).to_have_count(0)
