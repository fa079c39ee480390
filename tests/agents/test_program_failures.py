"""Refusals, cut-off answers and waits, as the providers send them, through the real programs."""

import pytest

from tests.agents.replay import INPUT_TOKENS, OUTPUT_TOKENS, Replay, answer, as_events, as_json
from tests.support.stand_in import Fault
from tests.support.stand_in_agents import ask, enter_empty_home

pytestmark = pytest.mark.programs

FLAGGED = "This content was flagged for possible cybersecurity risk. If this seems wrong, try rephrasing your request."
WAIT = "Rate limit reached. Please retry in 38.2s."


def failed_response(code, message):
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": 120}
    response = {"id": "resp_1", "status": "failed", "error": {"code": code, "message": message}, "usage": usage}
    return lambda request: as_events({"type": "response.failed", "response": response})


def gemini_response(**fields):
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    return lambda request: as_events({**fields, "usageMetadata": usage})


def gemini_candidate(reason, *parts):
    return gemini_response(candidates=[{"content": {"role": "model", "parts": parts}, "finishReason": reason}])


def answer_with(text, old, new):
    def respond(request):
        status, content_type, body = answer(request, text)
        assert old in body
        return status, content_type, body.replace(old, new)

    return respond


REJECTIONS = {
    "codex cyber_policy": ("refused", failed_response("cyber_policy", "Words that nobody has seen yet.")),
    "codex refusal": ("refused", answer_with("No.", '"type":"output_text","text"', '"type":"refusal","refusal"')),
    "codex long prompt": ("promptTooLong", failed_response("context_length_exceeded", "The input is too long.")),
    "gemini RECITATION": ("refused", gemini_candidate("RECITATION")),
    "gemini blocked prompt": ("refused", gemini_response(promptFeedback={"blockReason": "PROHIBITED_CONTENT"})),
    "gemini tool call": ("refused", gemini_candidate("STOP", {"functionCall": {"name": "glob", "args": {}}})),
    "gemini only thinking": ("answerCut", gemini_candidate("MAX_TOKENS")),
    "claude refusal": ("refused", answer_with("No.", '"end_turn"', '"refusal"')),
    "opencode filter": ("refused", answer_with("No.", '"stop"', '"content_filter"')),
}


@pytest.mark.parametrize("case", REJECTIONS)
def test_a_rejection_is_named_and_has_its_usage(case, monkeypatch, tmp_path):
    name = case.split()[0]
    rejection, respond = REJECTIONS[case]
    enter_empty_home(monkeypatch, tmp_path, name)
    with Replay(respond) as provider:
        failure = ask(name, provider.url)
    assert (failure.kind, failure.rejection, len(provider.calls)) == ("rejected", rejection, 1), failure
    assert (failure.usage.input_tokens, failure.usage.output_tokens) == (INPUT_TOKENS, OUTPUT_TOKENS)
    assert "Check the model" not in failure.message


def test_a_policy_error_before_codexs_stream_is_a_refusal(monkeypatch, tmp_path):
    enter_empty_home(monkeypatch, tmp_path, "codex")
    with Replay(lambda request: as_json(400, {"error": {"code": "cyber_policy", "message": FLAGGED}})) as provider:
        assert ask("codex", provider.url).rejection == "refused"


def test_claude_is_stopped_before_it_pays_for_the_rest_of_a_cut_off_answer(model, monkeypatch, tmp_path):
    enter_empty_home(monkeypatch, tmp_path, "claude")

    def cut_off_once(call):
        if len(model.calls) == 1:
            return Fault(cut_off=True, answer="Let me think")
        return Fault(hang=True)  # a second request can race with the kill

    model.answer = cut_off_once
    failure = ask("claude", model.url)
    first = model.calls[0]
    assert failure.rejection == "answerCut"
    assert (failure.usage.input_tokens, failure.usage.output_tokens) == (first.input_tokens, first.output_tokens)


@pytest.mark.parametrize("name", ["claude", "gemini", "opencode"])
def test_a_wait_in_the_body_of_a_429_is_passed_on(name, model, monkeypatch, tmp_path):
    enter_empty_home(monkeypatch, tmp_path, name)
    model.answer = lambda call: Fault(429, message=WAIT)
    failure = ask(name, model.url)
    assert (failure.kind, failure.retry_after, len(model.calls)) == ("rateLimit", 38.2, 1)


def test_codex_passes_on_a_wait_in_its_stream_or_in_a_header(model, monkeypatch, tmp_path):
    enter_empty_home(monkeypatch, tmp_path, "codex")
    with Replay(failed_response("rate_limit_exceeded", WAIT)) as provider:
        assert ask("codex", provider.url).retry_after == 38.2
    model.answer = lambda call: Fault(429, retry_after=7)
    assert ask("codex", model.url).retry_after == 7
    model.answer = lambda call: Fault(429, headers={"x-ratelimit-reset-tokens": "1m2s"})
    assert ask("codex", model.url).retry_after == 62
