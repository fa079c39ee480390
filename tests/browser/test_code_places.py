"""The Code view on folders, on what has changed or gone, and in a small window."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support.reviewer import marked, review

TWO = "def pay(total):\n    return total / 2\n\n\ndef ship(order):\n    return order.send()\n"


def test_a_folder_counts_the_findings_below_it_and_names_what_is_gone_or_out_of_scope(studio, project, model):
    model.answer = lambda call: review(call, lambda unit: marked(unit) if unit.path.endswith(".py") else [])
    project.write({"app/a.py": "a = 1\n", "app/old.py": "b = 1\n", "app/notes.md": "# Notes\n"})
    project.write({"app/pay/pay.py": "x = 1 / 0  # BUG(critical)\n", "app/cart/cart.py": "y = 1\n"})
    project.review()
    project.review("--level", "namespace")
    project.write({"app/new/new.py": "z = 1\n"})
    (project.root / "app/old.py").unlink()

    page = studio.open("/code?unit=namespace:app")
    rows = page.get_by_role("table", name="Children").get_by_role("row")
    expect(rows.filter(has_text="pay").get_by_role("cell").nth(2)).to_have_text("critical 1")
    expect(rows.filter(has_text="cart").get_by_role("cell").nth(2)).to_have_text("none")
    expect(rows.filter(has_text="new").get_by_role("cell").nth(2)).to_have_text("unknown")
    expect(page.get_by_role("main")).to_contain_text("app/old.py removed")
    expect(page.get_by_role("link", name="app/old.py")).to_have_count(0)
    expect(page.get_by_role("main")).to_contain_text("Out of scope: 1 prose.")
    studio.check_accessibility()
    studio.check_phone_width()

    studio.open("/code?unit=file:app/notes.md")
    expect(page.get_by_role("region", name="Review").locator(".code-reason")).to_contain_text("rose")


@pytest.mark.parametrize("kept_in", ["cache", "git"])
def test_a_stale_function_shows_its_own_change(studio, project, tmp_path, kept_in):
    project.env["QUALITY_CACHE_DIR"] = str(tmp_path / "cache")
    project.write({"shop.py": TWO})
    project.review("--level", "function")
    if kept_in == "git":
        project.commit()
        shutil.rmtree(tmp_path / "cache")
    project.write({"shop.py": "import os\n" + TWO.replace("/ 2", "/ 3").replace("send", "post")})

    page = studio.open("/code?unit=function:shop.py%23pay")
    page.get_by_role("button", name="Show what changed since").click()
    expect(page.locator(".cm-deletedChunk")).to_have_text("return total / 2")
    expect(page.locator(".cm-changedLine")).to_have_text("return total / 3")


def test_in_a_small_window_a_finding_is_in_sight_beside_its_line(studio, project, model):
    model.answer = lambda call: review(call, summary="It is long. " * 80)
    project.write({"other.py": "x = 1\n", "pay.py": "a = 1\n" * 100 + "ratio = 1 / 0  # BUG\n" + "b = 1\n" * 100})
    project.review()
    [finding] = project.findings()
    for width, height in ((390, 844), (950, 700)):
        studio.page.set_viewport_size({"width": width, "height": height})
        page = studio.open(f"/code?unit=file:pay.py&finding={finding['fingerprint']}")
        expect(page.get_by_text("It fails on empty input.")).to_be_in_viewport(ratio=1)
        expect(page.get_by_text("Check for empty input.")).to_be_in_viewport(ratio=1)
        expect(page.locator(".code-focus")).to_be_in_viewport()
        expect(page.get_by_role("heading", level=1)).to_be_in_viewport()

    page.get_by_role("button", name="Tree").click()
    studio.check_accessibility()
    page.get_by_role("treeitem", name="other.py").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("other.py")
    expect(page.get_by_role("tree")).to_be_hidden()
