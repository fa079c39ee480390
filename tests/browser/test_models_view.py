import re

from playwright.sync_api import expect


def test_the_model_in_use_has_a_row_and_each_model_leads_to_the_launcher(studio, project):
    project.write({"a.py": "x = 1\n"})
    page = studio.open("/models")
    in_use = page.get_by_role("table", name="Models in use")
    expect(in_use).to_contain_text(re.compile(r"gpt-5api.*every review\d{3},000\$1\.25"))
    expect(page.get_by_role("region", name="Tiers")).to_contain_text(re.compile("frontier.*every security review"))
    row = page.get_by_role("region", name="Catalog").get_by_role("row").filter(has_text="gpt-6-luna")
    expect(row).to_contain_text(re.compile(r"\d{3},\d{3}\$"))
    studio.check_accessibility()

    row.get_by_role("link", name="Estimate").click()
    launcher = page.get_by_role("dialog")
    expect(launcher.get_by_label("Agent")).to_have_value("api")
    expect(launcher.get_by_label("Model")).to_have_value("gpt-6-luna")
    expect(launcher.get_by_role("button", name="Start run")).to_be_enabled()


def test_with_no_model_named_each_tier_says_which_reviews_it_takes(studio, project):
    del project.env["QUALITY_MODEL"]
    page = studio.open("/models")
    expect(page.get_by_role("table", name="Models in use").get_by_role("row")).to_contain_text(
        [
            re.compile("frontier.*security: every level"),
            re.compile("balanced.*code, performance: namespace, file"),
            re.compile("light.*code, performance: function"),
        ]
    )
