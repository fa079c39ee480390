"""What the reviewer of other files is told of the findings that people called false."""

import json
import re

import pytest

from quality_studio.formats.decision import Decision
from quality_studio.review.false_positives import false_patterns, list_for
from tests.identity.scripted import Defect, id_of, review
from tests.runs.sweeps import big_file, paused_after
from tests.triage.test_from_another_clone import reported_by_ci, run

UNCHECKED = [Defect(f"load_{name}(", f"The result of `load_{name}` is not checked for None") for name in "ab"]
REASON = "Loaders raise and never return None"


@pytest.fixture
def reviewed(project):
    project.write({f"app/{name}.py": f"def use():\n    return load_{name}().value\n" for name in "ab"})
    review(project, reports=UNCHECKED)
    project.write({"new/one.py": "one = 1\n", "new/two.py": "two = 2\n"})
    return project


def call_false(project, *flags, reason=REASON, state="false-positive"):
    project.ask("triage", state, "--text", "None", "--reason", reason, "--yes", *flags)


def new_prompt(project, *flags):
    """Returns the one prompt for the two new files, and forgets their reviews."""
    review(project, "new", *flags)
    for file in project.sidecar_files():
        if "new" in file.relative_to(project.root).parts:
            file.unlink()
    [call] = project.model.calls
    return call.prompt


def test_other_files_get_one_entry_for_like_findings_and_nothing_drifts(reviewed):
    plain = new_prompt(reviewed)
    characters = reviewed.ask("estimate")["characters"]
    call_false(reviewed)
    assert {reviewed.states()[path] for path in ("app/a.py", "app/b.py")} == {"fresh"}
    estimate = reviewed.ask("estimate")
    prompt = new_prompt(reviewed)
    assert prompt.count(REASON) == 1 and "(2 times)" in prompt
    assert re.sub(r"People called.*\n<(false-positives-\w+)>\n(.*\n)*?</\1>\n", "", prompt) == plain
    assert prompt.startswith(plain[: plain.index("<unit-")])
    assert estimate["characters"] - characters == len(prompt) - len(plain)
    call_false(reviewed, state="open")
    assert new_prompt(reviewed) == plain


@pytest.mark.parametrize("case", ["waived", "expired", "worse", "other kind", "excluded", "ignored", "no words"])
def test_what_does_not_hold_or_may_not_be_sent_is_not_told(reviewed, case):
    state = "waived" if case == "waived" else "false-positive"
    call_false(reviewed, "--until", "2999-01-01", state=state, reason="..." if case == "no words" else REASON)
    if case == "expired":
        for file in reviewed.root.glob(".quality/findings/*.json"):
            file.write_text(file.read_text().replace("2999-01-01", "2020-01-01"))
    elif case == "worse":
        review(reviewed, "app", "--force", reports=[one.but(severity="critical") for one in UNCHECKED])
    elif case == "excluded":
        reviewed.write(
            {
                ".quality/scope.json": json.dumps(
                    {"rules": [{"action": "exclude", "pattern": "app/**", "reason": "Private"}]}
                )
            }
        )
    elif case == "ignored":
        reviewed.write({".gitignore": "app/\n"})
    kind = "performance" if case == "other kind" else "code"
    assert "false-positives" not in new_prompt(reviewed, "--kind", kind)


def test_a_secret_that_was_typed_into_a_decision_file_is_masked(reviewed):
    call_false(reviewed)
    token = "ghp_" + "A1b2C3d4E5" * 3 + "F6g7H8"
    for file in reviewed.root.glob(".quality/findings/*.json"):
        file.write_text(file.read_text().replace(REASON, f"{REASON} {token}"))
    prompt = new_prompt(reviewed)
    assert REASON in prompt and token not in prompt


def test_the_list_is_bounded_and_leads_with_the_most_frequent():
    def decision(number, title):
        return Decision(1, f"{number}", "false-positive", "Why\n" * 500, "me", f"{number:05}", "low", "a.py", title)

    decisions = [decision(number, f"Unused import `name{number}`") for number in range(197)]
    decisions += [decision(number, f"Defect{number} of kind{number}") for number in range(200, 3000)]
    text = list_for(false_patterns(decisions, str), own_paths=["b.py"], most_characters=1500)
    assert len(text) <= 1500 and text.split("\n")[0].endswith("(197 times)")
    assert all(line.startswith(("- ", "  why false: ")) for line in text.split("\n"))


@pytest.mark.slow
def test_new_decisions_make_no_resumed_run_pay_again(reviewed):
    in_first_part = Defect("def f0(", "The name says nothing")
    held = Defect("def f1(", "The total is not needed")
    reviewed.write(big_file())
    reviewed.commit()
    command = reported_by_ci(reviewed, in_first_part)
    review(reviewed, reports=[held])
    calls = reviewed.ask("estimate", "big.py", "--force")["operations"]
    paused = paused_after(reviewed, 2, "big.py", "--force")

    call_false(reviewed)
    run(reviewed, command)
    reviewed.ask("triage", id_of(reviewed, held), "waived", "--reason", "It is an example")
    reviewed.model.calls.clear()
    reviewed.ask("runs", "resume", paused["runId"], "--yes")
    assert len(reviewed.model.calls) == calls - 2 and REASON in reviewed.model.calls[0].prompt
