"""Servers whose context is smaller than the prompt, as Ollama and llama-server treat it."""

import threading
import time

import pytest

from quality_studio.calls import context_cache
from quality_studio.calls.context_watch import ContextWatch
from quality_studio.calls.notices import Notices
from quality_studio.formats.usage import Usage
from quality_studio.runs import review_job
from tests.runs.sweeps import big_file, one_per_folder
from tests.runs.test_cuts import prompt_of
from tests.support.reviewer import review, units_in
from tests.support.stand_in import Fault

pytestmark = pytest.mark.slow


def tokens(text):
    return len(text) // 4


def cuts_to(context):
    """Counts as Ollama's older runner does."""
    return lambda text: min(tokens(text), context)


def cuts_to_half_of(context):
    """Counts as Ollama's newer runner does."""
    return lambda text: tokens(text) if tokens(text) <= context else context // 2 + 2


def file_of(lines):
    return {"a.py": "".join(f"total_{n} = weigh(item, {n}) * factor\n" for n in range(lines))}


def lines_read_whole(model, context):
    lines = set()
    for call in model.calls:
        if tokens(call.text) <= context:
            lines.update(number for _, number, _ in units_in(call)[0].lines)
    return lines


def outcomes(project):
    return [line["outcome"] for line in project.ledger()]


@pytest.mark.parametrize(
    ("count", "context", "lines"),
    [
        (cuts_to(4096), 4096, 1000),
        (cuts_to(4096), 4096, 380),
        (cuts_to(2048), 2048, 380),
        (cuts_to_half_of(4096), 4096, 380),
    ],
)
def test_a_cut_prompt_is_read_again_in_parts_that_fit(project, model, count, context, lines):
    project.write(file_of(lines))
    model.count_tokens = count
    model.answer = lambda call: review(call, score=90 if tokens(call.text) <= context else 10)
    result = project.quality("review", "--yes")
    assert (result.code, project.sidecar("a.py")["grade"]["score"]) == (0, 90)
    assert f"at most {context:,} tokens" in result.err
    assert outcomes(project) == ["promptCut"] + ["answered"] * (len(model.calls) - 1)
    assert lines_read_whole(model, context) == set(range(1, lines + 1))


def test_later_jobs_and_runs_start_right_until_the_context_is_raised(project, model, monkeypatch):
    project.write(file_of(500) | {"b/b.py": file_of(450)["a.py"]})
    model.count_tokens = cuts_to(4096)
    project.review("--jobs", 1)
    assert outcomes(project).count("promptCut") == 1
    in_parts = len(model.calls) - 1

    def estimated_calls(*flags):
        return project.ask("estimate", "--force", *flags)["operations"]

    assert estimated_calls() == in_parts
    assert estimated_calls("--model", "gpt-5-mini") == estimated_calls("--base-url", model.url + "/other") == 2
    with monkeypatch.context() as patch:
        tomorrow = time.time() + 25 * 3600
        patch.setattr(context_cache.time, "time", lambda: tomorrow)
        assert estimated_calls() == 2

    model.count_tokens = cuts_to(32768)
    project.env["QUALITY_CONTEXT_TOKENS"] = "32768"
    assert project.review("--force")["operations"] == 2
    del project.env["QUALITY_CONTEXT_TOKENS"]
    assert estimated_calls() == 2


def test_a_cut_answer_that_the_journal_holds_is_not_used(project, model, monkeypatch):
    project.write(file_of(500))
    model.count_tokens = cuts_to(4096)
    model.answer = lambda call: review(call, score=90 if tokens(call.text) <= 4096 else 10)
    with monkeypatch.context() as patch:  # leaves the journal as a version that did not check counts would
        patch.setattr(ContextWatch, "check_count", lambda *_: None)
        patch.setattr(review_job, "compose", lambda *_: 1 / 0)
        project.review(code=3)
    project.ask("runs", "resume", "--yes")
    assert project.sidecar("a.py")["grade"]["score"] == 90


def test_a_context_too_small_to_work_in_says_how_to_raise_it(project, model):
    project.write(file_of(500))
    model.count_tokens = cuts_to(512)
    run = project.review(code=3)
    assert "OLLAMA_CONTEXT_LENGTH" in run["units"][0]["reason"]
    assert (project.sidecars(), set(outcomes(project))) == ([], {"promptCut"})
    assert len(model.calls) <= 12
    model.count_tokens = None
    assert project.review()["operations"] == 1


def test_an_answer_that_overflows_a_known_context_is_not_stored(project, model):
    project.write(file_of(500))
    model.count_tokens, model.output_tokens = cuts_to(4096), 4000
    assert "overflowed" in project.review(code=3)["units"][0]["reason"]
    assert project.sidecars() == []


@pytest.mark.parametrize(
    "message",
    [
        "request (11030 tokens) exceeds the available context size (4096 tokens), try increasing it",
        "The prompt is too long.",
    ],
)
def test_a_prompt_refused_for_its_length_is_read_in_parts(project, model, message):
    project.write(file_of(1000))
    model.answer = lambda call: Fault(400, message=message) if tokens(call.text) > 4096 else review(call)
    project.review()
    assert lines_read_whole(model, 4096) == set(range(1, 1001))
    model.calls.clear()
    project.review("--force")
    assert max(tokens(call.text) for call in model.calls) <= 4096


@pytest.mark.parametrize("constant", [10, 1000])
def test_an_endpoint_that_reports_a_small_constant_is_not_taken_to_cut(project, model, constant):
    project.write(big_file() | one_per_folder(2))
    model.count_tokens = lambda text: constant
    project.review()
    assert outcomes(project) == ["answered"] * 6


def any_answer(call):
    """Reviews the units of a call, and leaves one that has none to the stand-in."""
    return review(call) if "u1" in call.schema["properties"] else None


def purposes_and_outcomes(project):
    return [(line["purpose"], line["outcome"]) for line in project.ledger()]


@pytest.mark.parametrize("constant", [1500, 3000])
def test_a_large_constant_is_found_out_by_one_tiny_call_and_not_remembered(project, model, constant):
    project.write(file_of(1000))
    model.answer, model.count_tokens = any_answer, lambda text: constant
    project.review()
    assert purposes_and_outcomes(project) == [("count-check", "answered"), ("review", "answered")]
    assert len(model.calls[1].text) < 500 and "total_" not in model.calls[1].text
    assert project.ask("estimate", "--force")["operations"] == 1


def test_a_short_prompt_in_flight_shows_a_constant_with_no_extra_call(project, model):
    project.write(file_of(1000) | one_per_folder(1))
    model.count_tokens = lambda text: 2000
    both_sent = threading.Barrier(2, timeout=60)

    def answer(call):
        both_sent.wait()
        return review(call)

    model.answer = answer
    project.review()
    assert outcomes(project) == ["answered"] * 2


def test_a_cut_to_an_unusual_size_is_told_from_a_constant(project, model):
    project.write(file_of(1000))
    model.answer, model.count_tokens = any_answer, cuts_to(3333)
    assert "at most 3,333 tokens" in project.quality("review", "--yes").err
    assert purposes_and_outcomes(project)[:2] == [("count-check", "answered"), ("review", "promptCut")]
    del model.calls[1]
    assert lines_read_whole(model, 3333) == set(range(1, 1001))


@pytest.mark.parametrize(("sent", "is_cut"), [(4700, False), (9500, True)])
def test_a_round_count_in_proportion_to_the_others_is_no_cut(bench, sent, is_cut):
    route = bench.router.route("file")
    watch = ContextWatch("nowhere", route, Notices())
    assert watch.check_count(route, prompt_of(7000), Usage(4490, 100), 0) is None
    assert (watch.check_count(route, prompt_of(sent), Usage(3002, 100), 0) is not None) == is_cut


def test_a_cut_verification_is_asked_again_with_less_code(project, model):
    body = "".join(
        f"    total += weigh(item, {n}) * factor_of(item) * another_factor_of(item, {n})\n" for n in range(150)
    )
    project.write({"a.py": "".join(f"def f{n}(item):\n{body}    return 'BUG {n}'\n\n\n" for n in range(2))})
    project.review()
    model.answer, model.count_tokens = None, cuts_to(4096)
    project.review("--verify")
    assert outcomes(project) == ["answered", "promptCut", "answered", "answered"]
    assert [mark["verdict"] for mark in project.sidecar("a.py")["x-findings"].values()] == ["upheld", "upheld"]


@pytest.mark.parametrize("is_answer_cut", [False, True])
def test_a_change_is_judged_in_parts_that_fit(project, model, is_answer_cut):
    project.commit()
    project.write(file_of(600))
    project.commit()
    model.answer = None
    if is_answer_cut:
        model.answer = lambda call: Fault(cut_off=tokens(call.text) > 4096)
    else:
        model.count_tokens = cuts_to(4096)
    judgement = project.ask("diff", "--yes")["changes"][0]["judgement"]
    assert judgement["status"] == "judged"
    assert judgement["parts"] == sum("<diff-" in call.prompt for call in model.calls[1:]) > 1
    assert outcomes(project).count("answered") == len(model.calls) - 1
    assert all(f"+total_{n} =" in "".join(call.prompt for call in model.calls[1:]) for n in range(600))
