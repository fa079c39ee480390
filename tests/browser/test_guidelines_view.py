import re

import pytest
from playwright.sync_api import expect

FOLDER = ".quality/inputs/"
RULE = FOLDER + "rule.md"


class GuidelinesPage:
    def __init__(self, studio):
        studio.allow("/api/guidelines/effect")  # it refuses an edit whose file has just changed on disk
        self.page = studio.open("/guidelines")
        self.page.on("dialog", lambda dialog: dialog.accept())  # the question before a reload
        self.text = self.page.get_by_label("Text of the guideline")
        self.effect = self.page.get_by_role("status", name="Effect of the edit")
        self.conflict = self.page.get_by_text("on disk while you were editing")
        self.list = self.page.get_by_role("navigation", name="Guidelines")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def show(self, name):
        self.list.get_by_role("link", name=name).click()

    def append(self, text):
        self.text.press("ControlOrMeta+End")
        self.text.press_sequentially(text)

    def save(self):
        self.page.keyboard.press("ControlOrMeta+s")
        expect(self.effect).to_contain_text("Saved.")

    def name(self, opener, name):
        self.button(opener).click()
        self.page.get_by_label("Name", exact=True).fill(name)
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def remove(self):
        self.button("Remove").click()
        self.button("Remove guideline").click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)


@pytest.fixture
def project(project):
    project.write({"a.py": "x = 1\n", "b.py": "y = 2\n"})
    return project


def test_an_edit_says_what_drifts_and_survives_a_reload_and_a_conflict(studio, project):
    project.write({RULE: "---\r\npaths: [a.py]\r\n---\r\nBe brief."})
    project.review()
    view = GuidelinesPage(studio)
    view.append(" Always.")
    expect(view.effect).to_contain_text("Saving puts 1 fresh review into drift")
    studio.check_accessibility()

    view.page.reload()
    project.write({RULE: "Be kind.\r\n"})
    expect(view.conflict).to_be_visible()
    expect(view.button("Save")).to_be_disabled()
    view.button("Keep my text").click()
    view.save()
    assert (project.root / RULE).read_bytes() == b"---\r\npaths: [a.py]\r\n---\r\nBe brief. Always."
    assert project.states() == {"a.py": "policyDrift", "b.py": "fresh"}


def test_neither_undo_nor_remove_takes_what_was_written_on_disk(studio, project):
    project.write({RULE: "Be brief.\n"})
    view = GuidelinesPage(studio)
    view.append("Mine.")
    view.save()
    project.write({RULE: "Be brief.\nMine.\nFrom disk.\n"})
    expect(view.text).to_contain_text("From disk.")
    view.text.press("ControlOrMeta+z")
    view.append("More.")
    view.save()
    assert project.read(RULE) == "Be brief.\nMine.\nFrom disk.\nMore."

    view.append(" Unsaved.")
    project.write({RULE: "Second tab.\n"})
    expect(view.conflict).to_be_visible()
    view.button("Discard").click()
    expect(view.text).to_have_text("Second tab.")
    view.text.press("ControlOrMeta+z")
    view.text.press("ControlOrMeta+s")
    expect(view.conflict).to_be_visible()
    expect(view.text).to_contain_text("Unsaved.")
    assert project.read(RULE) == "Second tab.\n"

    view.button("Remove").click()
    project.write({RULE: "Third tab.\n"})
    expect(view.page.get_by_role("dialog")).to_contain_text("changed on disk since you opened this dialog")
    expect(view.button("Remove guideline")).to_be_disabled()


def test_discard_can_be_undone_or_asks_and_the_editor_stays_with_its_file(studio, project):
    project.write({RULE: "Be brief.\n"})
    view = GuidelinesPage(studio)
    view.append("Mine.")
    project.write({FOLDER + "earlier.md": "First.\n"})
    expect(view.list.get_by_role("link")).to_have_count(2)
    expect(view.text).to_contain_text("Mine.")
    view.button("Discard").click()
    view.page.reload()
    expect(view.text).to_have_text("Be brief.")
    view.button("Undo").click()
    expect(view.text).to_contain_text("Mine.")

    (project.root / RULE).unlink()
    expect(view.conflict).to_contain_text("was removed")
    view.button("Discard").click()
    expect(view.page.get_by_role("dialog")).to_contain_text("the only copy")
    view.button("Keep editing").click()
    expect(view.text).to_contain_text("Mine.")
    view.button("Discard").click()
    view.button("Discard guideline").click()
    expect(view.text).to_have_text("First.")

    (project.root / FOLDER / "earlier.md").rename(project.root / RULE)
    expect(view.page.get_by_text("This guideline is not there")).to_be_visible()


def test_a_long_conflict_is_a_diff_that_can_be_merged_at_phone_width(studio, project):
    lines = "".join(f"Rule {number}.\n" for number in range(66))
    project.write({RULE: lines})
    studio.page.set_viewport_size({"width": 375, "height": 667})
    view = GuidelinesPage(studio)
    view.append("Mine.")
    expect(view.button("Save")).to_be_in_viewport(ratio=1)
    theirs = lines.replace("Rule 62.", "Theirs.") + "Appended."
    project.write({RULE: theirs})
    expect(view.page.get_by_role("deletion").filter(has_text="Theirs.")).to_be_in_viewport()
    assert view.page.locator(".cm-scroller").bounding_box()["height"] > 150
    expect(view.button("Save")).to_be_in_viewport(ratio=1)
    studio.check_accessibility()
    view.button("Take from disk").first.click()
    view.button("Keep both").click()
    view.button("Keep my text").click()
    view.save()
    assert project.read(RULE) == theirs + "\nMine."


def test_each_bad_guideline_can_be_mended_or_removed_by_itself(studio, project):
    project.write(
        {
            FOLDER + "accents.md": "Größe prüfen.\r\n".encode("cp1252"),
            FOLDER + "bad.md": "---\nkinds: [x]\n---\nA",
            FOLDER + "huge.md": "word\n" * 100_000,
            FOLDER + "long.md": "word\n" * 14_000,
            FOLDER + "worse.md": "---\nlevels: [y]\n---\nB",
        }
    )
    view = GuidelinesPage(studio)
    alert = view.page.get_by_role("alert")
    expect(view.page.get_by_text("4 guidelines are invalid")).to_be_visible()
    expect(alert).to_contain_text("not one of the kinds")
    studio.check_accessibility()
    view.text.fill("Mended.")
    view.save()
    view.show("worse.md")
    view.remove()
    expect(alert).to_contain_text("huge.md is larger than the limit of 64 kB")
    view.remove()
    expect(alert).to_contain_text("long.md is larger")
    view.text.press("ControlOrMeta+a")
    view.text.press_sequentially("Short.")
    view.save()
    expect(alert).to_have_count(0)

    view.show("accents.md")
    expect(view.text).to_have_text("Größe prüfen.")
    view.append("Süß.")
    view.save()
    texts = {entry["id"]: entry["text"] for entry in project.ask("guidelines")["guidelines"]}
    assert texts == {"accents": "Größe prüfen.\nSüß.", "bad": "Mended.", "long": "Short."}


def test_a_rename_in_the_view_or_on_disk_drifts_nothing(studio, project):
    project.write({RULE: "Be brief.\n"})
    view = GuidelinesPage(studio)
    view.name("New guideline", "naming")
    view.append("No x.")
    view.save()
    project.review()
    (project.root / FOLDER / "naming.md").rename(project.root / FOLDER / "names.md")
    view.show("rule.md")
    view.name("Rename", "brevity")
    expect(view.page.get_by_role("heading", name=FOLDER + "brevity.md")).to_be_visible()
    assert sorted(file.name for file in (project.root / FOLDER).iterdir()) == ["brevity.md", "names.md"]
    assert set(project.states().values()) == {"fresh"}


def test_a_rule_file_is_offered_with_its_cost_added_and_never_written(studio, project):
    rules = "No <b>globals</b>.\n"
    project.write(
        {"AGENTS.md": rules, ".cursor/rules/a.mdc": "---\nglobs: a.py\n---\nNo x.\n", "CLAUDE.md": "x" * 70_000}
    )
    project.review()
    view = GuidelinesPage(studio)
    offers = view.page.get_by_role("region", name="Rule files").get_by_role("listitem")
    expect(offers).to_contain_text(
        [re.compile(r"a\.mdc.*\d+ tokens? a call.*1 review.*a\.py \(1 file\)"), "2 reviews", "cannot be added"]
    )
    expect(view.button("Add CLAUDE.md")).to_be_disabled()
    studio.check_accessibility()
    view.button("Add AGENTS.md").click()
    theirs = view.page.get_by_label("Text of AGENTS.md")
    theirs.press_sequentially("zz")
    expect(theirs).to_have_text(rules)
    expect(view.list).to_contain_text("2 found")
    studio.check_accessibility()

    view.append("Mine first.")
    view.save()
    [guideline] = project.ask("guidelines")["guidelines"]
    assert guideline["text"] == "Mine first.\n\n" + rules.strip()
    view.remove()
    expect(offers).to_have_count(3)
    assert project.read("AGENTS.md") == rules
