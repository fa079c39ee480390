"""`quality doctor --try`."""

import pytest

from tests.support.stand_in import Fault

pytestmark = pytest.mark.slow

TRY = ("doctor", "--try", "--yes")


def results(trial):
    return " ".join(f"{check['name']}={check['result']}" for check in trial["checks"])


@pytest.fixture(autouse=True)
def plain_answers(model):
    model.answer = None


def test_it_makes_one_call_with_no_repository_text_and_enters_it_in_the_ledger(project, model):
    project.write({"private_name.py": "private_text = 1\n", ".quality/inputs/rules.md": "private_rule\n"})
    estimate = project.ask("estimate", "--max-tokens", "100000")
    trial = project.ask(*TRY, "--model", "gpt-5-mini")

    (call,) = model.calls
    assert call.model == "gpt-5-mini" and call.input_tokens < 700 and "private" not in call.text
    assert trial["works"] and results(trial) == "login=ok model=ok schema=ok usage=ok"
    (line,) = project.ledger()
    assert (line["purpose"], line["tokens"]["inputTokens"]) == ("doctor", call.input_tokens)
    assert line["cost"] == trial["cost"] and trial["cost"]["usd"] > 0
    assert project.ask("estimate", "--max-tokens", "100000") == estimate
    assert project.sidecars() == []


def test_with_no_terminal_it_shows_the_estimate_and_sends_nothing(project, model):
    result = project.quality("doctor", "--try")
    assert (result.code, model.calls, project.ledger()) == (2, [], [])
    assert model.url in result.err and "--yes" in result.err
    assert project.quality("doctor", "--model", "gpt-5").code == 2


def test_it_keeps_to_a_cap(project, model):
    project.env["QUALITY_MAX_TOKENS"] = "10"
    assert (project.quality(*TRY).code, model.calls) == (2, [])


def test_it_works_outside_a_repository(project, model, tmp_path):
    (tmp_path / "outside").mkdir()
    result = project.quality(*TRY, cwd=tmp_path / "outside")
    assert result.code == 0 and "readable review" in result.out and len(model.calls) == 1
    assert list((tmp_path / "outside").iterdir()) == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Fault(401), "login=problem model=unknown schema=unknown usage=unknown"),
        (Fault(404), "login=unknown model=problem schema=unknown usage=unknown"),
        (Fault(500), "login=unknown model=unknown schema=unknown usage=unknown call=problem"),
        (Fault(quota=True), "login=ok model=unknown schema=unknown usage=unknown call=problem"),
        (Fault(cut_off=True), "login=ok model=ok schema=problem usage=ok"),
        ("Both look fine.", "login=ok model=ok schema=problem usage=ok"),
        (Fault(no_usage=True), "login=ok model=ok schema=ok usage=problem"),
    ],
)
def test_it_names_what_does_not_work_and_does_not_try_again(project, model, answer, expected):
    model.answer = lambda call: answer
    assert results(project.ask(*TRY, code=1)) == expected
    assert len(model.calls) == len(project.ledger()) == 1
