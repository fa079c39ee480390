"""What a reviewer is shown of earlier findings, and which of them it may withdraw."""

import re

import pytest

from tests.identity.prompts import finding_properties, unit_properties, withdrawable_ids
from tests.identity.scripted import Defect, answer_to, counting, dismiss, id_of, listed, padding, review, shown_earlier

CALCULATE = "def calculate(name, text):\n    log(name)\n    result = eval(name)\n    return result\n\n\n"
AVERAGE = "def average(items):\n    return sum(items) / len(items)\n"
EVAL = Defect("eval(name)", "Arbitrary code is executed", "critical", problem="A visitor chooses what Python runs.")
DIVISION = Defect("sum(items) / len(items)", "Division by zero", "medium", problem="An empty list has no length.")

TRANSFER = """\
package bank

func Transfer(tx *Tx, from, to string, amount int) error {
\ttx.Debit(from, amount)
\ttx.Credit(to, amount)
\ttx.Commit()
\treturn nil
}
"""


def reviewed(project, functions, level="file"):
    project.write({"calc.py": CALCULATE + padding(functions) + AVERAGE})
    review(project, "--level", level, reports=[EVAL, DIVISION])
    project.commit()


def assert_shown_in_full(project, defect):
    call, earlier = shown_earlier(project, defect)
    assert defect.problem in earlier.details and defect.code in earlier.details
    assert earlier.id in withdrawable_ids(call)


@pytest.mark.parametrize("state", ["waived", "false-positive"])
@pytest.mark.parametrize("level", ["file", "function"])
def test_a_dismissed_finding_whose_quote_outlives_the_fix_can_be_withdrawn(project, level, state):
    commit = Defect("tx.Commit()", "A failed commit goes unnoticed")
    debit = Defect("tx.Debit(from, amount)", "Negative amounts are accepted", "medium")
    credit = Defect("tx.Credit(to, amount)", "The receiver may not exist", "medium")
    project.write({"bank.go": TRANSFER})
    review(project, "--level", level, reports=[commit, debit, credit])
    dismiss(project, commit, state)
    mediums = counting(project)

    project.edit("bank.go", "\ttx.Commit()\n", "\tif err := tx.Commit(); err != nil {\n\t\treturn err\n\t}\n")
    review(project, "--level", level, withdraws=[commit], score=73)
    assert sorted(finding["fingerprint"] for finding in project.findings("--all")) == mediums
    [unit] = project.ask("status", "--level", level)["units"]
    assert unit["score"] == 73


@pytest.mark.parametrize(("old", "new"), [("eval(name)", "eval(text)"), ("log(name)", "name = str(int(name))")])
def test_a_change_shows_the_findings_near_it_in_full_and_the_rest_by_title(project, old, new):
    reviewed(project, functions=60)
    project.edit("calc.py", old, new)
    review(project)
    assert_shown_in_full(project, EVAL)
    call, far = shown_earlier(project, DIVISION)
    assert new in call.prompt
    assert DIVISION.problem not in call.prompt and far.id not in withdrawable_ids(call)


def test_a_change_to_a_callee_shows_the_finding_in_its_caller_with_todays_code(project):
    caller = "def calculate(name):\n    name = clean(name)\n    return eval(name)\n"
    project.write({"calc.py": "def clean(text):\n    return text.strip()\n\n\n" + padding(60) + caller})
    review(project, reports=[EVAL])
    project.edit("calc.py", "text.strip()", "str(int(text))")
    review(project)
    assert_shown_in_full(project, EVAL)
    assert "return eval(name)" in project.model.calls[-1].prompt


def test_a_finding_that_was_shown_by_title_alone_cannot_be_withdrawn(project, model):
    reviewed(project, functions=60)
    before = counting(project)
    project.edit("calc.py", "value * 30\n", "value * 30 + 1\n")

    def withdraw_against_the_schema(call):
        return {"u1": answer_to(call)["u1"] | {"withdrawn": ["f1", "f2"]}}

    model.answer = withdraw_against_the_schema
    project.review()
    assert counting(project) == before
    assert "withdrawn" not in unit_properties(model.calls[-1])


@pytest.mark.parametrize("level", ["file", "function", "module"])
def test_a_full_reading_shows_every_finding_in_full(project, level):
    reviewed(project, functions=3, level=level)
    dismiss(project, DIVISION)
    review(project, "--level", level, "--force")
    assert_shown_in_full(project, EVAL)
    assert_shown_in_full(project, DIVISION)


def test_a_small_file_that_is_read_again_in_full_has_its_change_marked(project):
    reviewed(project, functions=0)
    project.edit("calc.py", "eval(name)", "eval(text)")
    review(project)
    [call] = project.model.calls
    assert project.sidecar("calc.py")["x-reading"]["mode"] == "full"
    marked = re.findall(r"^(?:\+\d+|-)\|.*", call.prompt, re.MULTILINE)
    assert marked == ["-|    result = eval(name)", "+3|    result = eval(text)"]
    assert finding_properties(call)["wasThereBefore"]["type"] == "boolean"
    assert_shown_in_full(project, EVAL)


def test_the_schema_asks_for_earlier_ids_only_when_some_are_shown(project):
    reviewed(project, functions=60)
    [first_call] = project.model.calls
    assert "withdrawn" not in unit_properties(first_call)
    assert not {"sameAs", "wasThereBefore"} & set(finding_properties(first_call))

    project.edit("calc.py", "eval(name)", "eval(text)")
    review(project)
    call, near = shown_earlier(project, EVAL)
    _, far = shown_earlier(project, DIVISION)
    choices = finding_properties(call)["sameAs"]["enum"]
    assert (choices[0], set(choices[1:])) == ("none", {near.id, far.id})
    assert finding_properties(call)["wasThereBefore"]["type"] == "boolean"


def test_the_blank_answer_changes_nothing_that_stands(project, model):
    reviewed(project, functions=3)
    waived = dismiss(project, DIVISION)
    before = counting(project)
    project.edit("calc.py", "eval(name)", "eval(text)")
    model.answer = None
    project.review()
    assert counting(project) == before
    assert (id_of(project, DIVISION), listed(project, DIVISION)["state"]) == (waived, "waived")


def test_an_id_of_another_file_in_the_call_neither_ends_nor_absorbs_a_finding(project, model):
    project.write({"a.py": CALCULATE, "b.py": AVERAGE})
    review(project, reports=[EVAL])
    waived = dismiss(project, EVAL)

    def confuse_the_files(call):
        answer = answer_to(call, reports=[DIVISION])
        answer["u2"]["withdrawn"] = ["f1"]
        answer["u2"]["findings"][0]["sameAs"] = "f1"
        return answer

    model.answer = confuse_the_files
    project.review("--force")
    assert (id_of(project, EVAL), listed(project, EVAL)["path"]) == (waived, "a.py")
    assert counting(project) == [id_of(project, DIVISION)]
