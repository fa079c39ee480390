"""What a run is estimated and billed at: at the flex tier, on a server of one's own, and at a stated price."""

import asyncio
import json
from pathlib import Path

import msgspec
import pytest

from quality_studio.agents.cluster.messages import CallOrder
from quality_studio.agents.contract import Failure, Request
from quality_studio.calls.notices import Notices
from quality_studio.calls.pace import NotStarted, Pace
from quality_studio.calls.retries import Retries
from quality_studio.catalog.models import Catalog
from quality_studio.runs.router import ModelRouter
from quality_studio.system.settings import Settings
from tests.support import stand_in
from tests.support.reviewer import review
from tests.support.stand_in import Fault

pytestmark = [pytest.mark.slow, pytest.mark.http]
NO_CAPACITY = "Flex does not have sufficient resources available to fulfill your request."


@pytest.fixture
def one_file(project):
    project.write({"a.py": "x = 1\n"})
    return project


def report(monkeypatch, **fields):
    """Makes the stand-in add these fields to each completion."""
    write_answer = stand_in.write_answer

    def with_fields(*arguments):
        content_type, body = write_answer(*arguments)
        return content_type, json.dumps(json.loads(body) | fields)

    monkeypatch.setattr(stand_in, "write_answer", with_fields)


def test_the_estimate_hints_at_flex_and_uses_its_price(one_file):
    standard = one_file.ask("estimate")
    flex = one_file.ask("estimate", "--flex")
    assert flex["cost"] == standard["costWithFlex"] == pytest.approx(standard["cost"] / 2, abs=1e-6)
    assert (flex["flex"], flex["costWithFlex"]) == (True, None)
    assert "with --flex, which is slower" in one_file.quality("estimate").out


def test_there_is_no_hint_where_flex_does_not_apply(one_file):
    for flags in (["--model", "claude-sonnet-5-6"], ["--model", "gpt-4o"], ["--agent", "codex"]):
        assert one_file.ask("estimate", *flags)["costWithFlex"] is None
    assert "No flex price is published" in one_file.quality("estimate", "--flex", "--model", "gpt-4o").out


def test_the_ledger_goes_by_the_tier_that_was_served(one_file, model, monkeypatch):
    one_file.review("--flex")
    report(monkeypatch, service_tier="flex")
    one_file.review("--flex", "--force")
    assert [call.body["service_tier"] for call in model.calls] == ["flex", "flex"]
    dropped, served = one_file.ledger()
    assert (dropped["serviceTier"], served["serviceTier"]) == (None, "flex")
    assert served["cost"]["usd"] == pytest.approx(dropped["cost"]["usd"] / 2)


def test_a_full_tier_is_tried_again_at_no_cost(one_file, model):
    no_capacity = Fault(429, retry_after=0.01, message=NO_CAPACITY, code="resource_unavailable")
    model.answer = lambda call: no_capacity if len(model.calls) <= 10 else review(call)
    one_file.review("--flex", "--max-cost", "0.1")
    assert one_file.states() == {"a.py": "fresh"}
    assert {call.body["service_tier"] for call in model.calls} == {"flex"}


def test_only_a_flex_call_waits_five_minutes():
    async def is_waited_out(flex):
        route = ModelRouter(Catalog(), "api", Settings(model="gpt-5", flex=flex), "code").route("file")
        try:
            await Retries(route, Pace(1), Notices()).wait_or_give_up(Failure("rateLimit", NO_CAPACITY, retry_after=300))
        except NotStarted:
            return False
        return True

    with asyncio.Runner() as runner:
        assert (runner.run(is_waited_out(True)), runner.run(is_waited_out(False))) == (True, False)


def test_a_flex_call_gets_more_time_on_a_worker_too():
    assert Settings(flex=True, timeout=60).call_timeout == 60
    timeout = Settings(flex=True).call_timeout
    assert timeout == 2 * Settings().call_timeout
    request = Request("system", "prompt", {}, "gpt-5", timeout=timeout, service_tier="flex")
    order = msgspec.json.decode(msgspec.json.encode(request), type=CallOrder)
    assert Request(**msgspec.structs.asdict(order)) == request


def test_flex_is_refused_where_there_is_none(one_file, model):
    refusal = one_file.quality("review", "--yes", "--flex", "--agent", "claude")
    assert (refusal.code, model.calls) == (2, [])
    assert "has no flex tier" in refusal.err

    model.answer = lambda call: Fault(400, message="Invalid service_tier argument")
    result = one_file.quality("review", "--yes", "--flex")
    assert result.code == 3
    assert "has no flex tier for gpt-5. Switch it off" in result.out + result.err


def test_a_repository_chooses_neither_tier_nor_price(one_file):
    one_file.env["QUALITY_CONFIG_DIR"] = str(one_file.folder)
    Path(one_file.folder, "config.toml").write_text("flex = true\n")
    cost = one_file.ask("estimate")["cost"]
    one_file.write({".quality/config.toml": 'flex = false\n[prices."gpt-5"]\ninput = 0\noutput = 0\n'})
    estimate = one_file.ask("estimate")
    assert (estimate["flex"], estimate["cost"]) == (True, cost)
    assert one_file.ask("estimate", "--no-flex")["cost"] > cost


def test_a_local_model_has_no_price_until_the_user_states_one(one_file):
    one_file.env |= {"QUALITY_MODEL": "gpt-oss-20b", "QUALITY_CONFIG_DIR": str(one_file.folder)}
    assert one_file.ask("estimate")["cost"] is None
    assert "state a price" in one_file.quality("review", "--yes", "--max-cost", "1").err
    one_file.review()

    Path(one_file.folder, "config.toml").write_text('[prices."gpt-oss-20b"]\ninput = 1\noutput = 3\n')
    one_file.review("--force", "--max-cost", "1")
    unpriced, priced = one_file.ledger()
    tokens = priced["tokens"]
    assert unpriced["cost"] is None
    assert priced["cost"]["usd"] == pytest.approx((tokens["inputTokens"] + 3 * tokens["outputTokens"]) / 1e6)


def test_a_server_that_ignores_the_name_is_not_billed_by_it(one_file, model, monkeypatch):
    report(monkeypatch, model="smol.gguf")
    model.answer = lambda call: Fault(cut_off=True) if len(model.calls) == 2 else review(call)
    one_file.review()
    one_file.quality("review", "--yes", "--force")
    assert [line["cost"] for line in one_file.ledger()[:2]] == [None, None]
