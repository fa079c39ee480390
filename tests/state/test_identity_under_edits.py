"""Edits that tempt a finding to lose its waiver, or to pass it to another."""

import pytest

from tests.support.reviewer import finding, review

pytestmark = pytest.mark.slow

STEPS = "".join(f"def step_{n}(value):\n    return value * {n}\n\n\n" for n in range(4))
RISKY = "def risky(data):\n    total = load(data, mode='raw')\n    return total\n"
COPY = "def {}(x):\n    check(x)\n    run(x)  # BUG\n    return x\n\n\n"


def reports(model, *quotes, title="Unsafe load", level=None, **fields):
    def find(unit):
        at = "function" if "function" in unit.attributes else "file"
        shown = [(number, quote) for _, number, text in unit.lines for quote in quotes if quote in text]
        return [finding(quote, number, title=title, **fields) for number, quote in shown if level in (None, at)]

    model.answer = lambda call: review(call, find)


def waive_first(project):
    fingerprint = min(project.findings(), key=lambda found: found["line"])["fingerprint"]
    project.ask("triage", fingerprint, "waived", "--reason", "Trusted")
    return fingerprint


def standing(project):
    return [(found["fingerprint"], found["state"]) for found in project.findings("--all")]


@pytest.mark.parametrize(
    ("level", "old", "new"),
    [
        ("file", "load(data, mode='raw')", 'load(\n        data,\n        mode="raw",\n    )'),
        ("function", "def risky", "def daring"),
    ],
)
def test_a_waiver_survives_a_formatter_and_a_new_function_name(project, model, level, old, new):
    project.write({"a.py": STEPS + RISKY})
    reports(model, "total = load(data, mode='raw')")
    project.review("--level", level)
    waived = waive_first(project)
    project.edit("a.py", old, new)
    reports(model, "total = load(", title="Other words", sameAs="f1")
    project.review("--level", level)
    assert standing(project) == [(waived, "waived")]


def test_an_edited_function_follows_a_file_whose_review_went_ahead(project, model):
    project.write({"a.py": STEPS + RISKY})
    reports(model, "total = load(", level="function")
    project.review("--level", "all")
    waived = waive_first(project)
    (project.root / "a.py").rename(project.root / "b.py")
    project.edit("b.py", "return total", "return total or 0")
    project.review()
    project.review("--level", "function")
    assert standing(project) == [(waived, "waived")]


def test_a_file_and_its_function_in_one_run_give_one_finding(project, model):
    def find(unit):
        quote = "load(data" if "function" in unit.attributes else "total = load"
        return [finding(quote, 2)] * unit.path.endswith(".py")

    project.write({"a.py": RISKY})
    model.answer, model.delay = lambda call: review(call, find), 0.05
    project.review("--level", "all")
    assert len(project.findings("--all")) == 1


@pytest.mark.parametrize(("title", "count"), [("Shell command allows injection", 1), ("No time limit", 2)])
def test_another_line_of_one_statement_is_the_same_finding_if_it_says_the_same(project, model, title, count):
    project.write({"a.py": "run(\n    command,\n    shell=True,\n)\n"})
    reports(model, "shell=True", title="Shell injection")
    project.review()
    waived = waive_first(project)
    reports(model, "run(", title=title)
    project.review("--force")
    assert len(standing(project)) == count and (waived, "waived") in standing(project)


@pytest.mark.parametrize(
    "versions",
    [
        [COPY.format("two") + COPY.format("three")],
        [COPY.format("two"), COPY.format("two") + COPY.format("three")],
        ["def one(x):\n    return x\n\n\n" + COPY.format("three") + COPY.format("two")],
    ],
)
def test_a_waiver_never_passes_to_another_copy_of_its_line(project, versions):
    project.write({"a.py": COPY.format("one") + COPY.format("two")})
    project.review()
    waive_first(project)
    for text in versions:
        project.write({"a.py": text})
        project.review()
    assert [state for _, state in standing(project)] == ["open", "open"]


def test_a_waiver_never_passes_to_a_copy_in_its_own_function(project):
    first = "    if a:\n        run(x)  # BUG\n"
    project.write({"a.py": f"def one(x):\n{first}    if b:\n        run(x)  # BUG\n"})
    project.review("--level", "function")
    waive_first(project)
    project.edit("a.py", first, "")
    project.review("--level", "function")
    assert [state for _, state in standing(project)] == ["open"]
