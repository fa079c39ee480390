import pytest

from tests.support.reviewer import units_in

STEPS = "".join(f"def step_{n}(value):\n    scaled = value * {n}\n    return scaled + {n}\n\n\n" for n in range(100))
SOURCE = f'''\
from os import (
    getcwd,
    getpid,
)

LIMIT = 10
RATES = {{
    "low": 1,
}}


def price(amount):
    """Rounds down."""
    return amount // 2


{STEPS}class Cart:
    size = 3

    def __init__(self):
        self.items = []

    # The price is halved.
    def total(self):
        return price(
            len(self.items),
        )


{STEPS.replace("step_", "stage_")}def far_away():
    first = Cart()
    second = LIMIT
    third = RATES["low"]
    fourth = getpid()
    return first.size
'''


@pytest.fixture
def reviewed(project):
    project.write({"a.py": SOURCE})
    project.review()
    project.commit()
    return project


def reading(project):
    return project.sidecar("a.py")["x-reading"]


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("amount // 2", "amount / 2", ["-|    return amount // 2", "Rounds down", "def total", "len(self.items),"]),
        ("LIMIT = 10", "LIMIT = None", ["second = LIMIT", "def far_away"]),
        ('"low": 1', '"lowest": 1', ['third = RATES["low"]']),
        ("    getpid,\n", "", ["-|    getpid,", "fourth = getpid()"]),
        ("def __init__(self)", "def __init__(self, owner)", ["first = Cart()"]),
        ("    size = 3\n", "    size = None\n", ["return first.size"]),
        ('def price(amount):\n    """Rounds down."""\n    return amount // 2\n', "", ["return price("]),
        ("    return first.size\n", "", ["-|    return first.size", "first = Cart()"]),
    ],
)
def test_a_small_change_is_sent_with_the_uses_of_what_changed(reviewed, model, old, new, shown):
    before = reviewed.sidecar("a.py")["subjectInputs"][0]["contentHash"]
    reviewed.edit("a.py", old, new)
    reviewed.review()
    prompt = model.calls[-1].prompt
    assert [text for text in shown if text not in prompt] == []
    assert "step_50" not in prompt and len(prompt) < 2000
    assert (reading(reviewed)["mode"], reading(reviewed)["fromHash"]) == ("incremental", before)
    assert reviewed.states() == {"a.py": "fresh"}


@pytest.mark.parametrize(("options", "mode"), [((), "incremental"), (("--depth", "1"), "full")])
def test_a_fresh_clone_finds_the_reviewed_text_in_history_or_reads_in_full(reviewed, options, mode):
    for old in ("value * 7\n", "value * 8\n"):
        reviewed.edit("a.py", old, "value\n")
        reviewed.commit()
    clone = reviewed.clone("--config", "core.autocrlf=true", *options)
    clone.review()
    assert reading(clone)["mode"] == mode


def test_changes_add_up_to_a_full_reading(reviewed):
    modes = []
    for round_ in range(5):
        reviewed.write({"a.py": reviewed.read("a.py") + "".join(f"v{round_}_{n} = 0\n" for n in range(150))})
        reviewed.review()
        modes.append(reading(reviewed)["mode"])
    assert modes == ["incremental", "incremental", "incremental", "full", "incremental"]


@pytest.mark.parametrize("cause", ["--full", "--force", "guideline"])
def test_what_asks_for_a_full_reading(reviewed, model, cause):
    reviewed.edit("a.py", "LIMIT = 10", "LIMIT = 11")
    if cause == "guideline":
        reviewed.write({".quality/inputs/rule.md": "Name every constant."})
    reviewed.review(*[cause] * cause.startswith("-"))
    assert len(units_in(model.calls[-1])[0].lines) == len(list(filter(None, SOURCE.split("\n"))))


def test_an_incremental_review_keeps_its_tier_and_upgrade_redoes_it(project):
    light, frontier = ("--model", "gpt-6-luna"), ("--model", "gpt-6.3-astra")
    project.write({"a.py": SOURCE})
    project.review(*light)
    project.edit("a.py", "LIMIT = 10", "LIMIT = 11")
    project.review(*frontier)
    assert reading(project)["tier"] == "light"
    assert [project.review(*flags, "--upgrade")["operations"] for flags in (light, frontier, frontier)] == [0, 1, 0]
    assert (reading(project)["mode"], reading(project)["tier"]) == ("full", "frontier")
