"""Which price, context and thinking levels hold at which endpoint."""

import pytest

from quality_studio.catalog.models import Catalog
from quality_studio.catalog.route_prices import cost_on_route, has_flex_price
from quality_studio.errors import QualityError
from quality_studio.formats.usage import Usage
from quality_studio.runs.router import ModelRouter
from quality_studio.system.settings import OwnPrice, Settings

USAGE = Usage(10_000, 1_000, cached_input_tokens=2_000)
GATEWAY = "http://localhost:4000/v1"


@pytest.fixture(autouse=True)
def _no_endpoint(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


def route_of(model, url=None, agent="api", **settings):
    return ModelRouter(Catalog(), agent, Settings(model=model, base_url=url, **settings), "code").route("file")


def cost_of(route, **reported):
    cost = cost_on_route(Catalog(), route, USAGE, **reported)
    return cost and cost.usd


@pytest.mark.parametrize(
    "model", ["gpt-oss-20b", "openai/gpt-oss-20b", "deepseek-v4-pro", "Qwen/Qwen3-4B-Instruct-2507"]
)
@pytest.mark.parametrize("url", ["http://127.0.0.1:8080", "https://gpu.corp.example/v1"])
def test_open_weights_on_some_server_have_no_list_price_or_context(model, url):
    route = route_of(model, url)
    assert (cost_of(route), cost_of(route, reported_model=model), route.context_tokens) == (None, None, 32_768)


def test_a_gateway_to_a_closed_model_keeps_both():
    for model in ("gpt-5", "claude-sonnet-5-6", "deepseek-chat"):
        direct, through_gateway = route_of(model), route_of(model, GATEWAY)
        assert cost_of(through_gateway) == cost_of(direct) > 0
        assert through_gateway.context_tokens == direct.context_tokens > 32_768


def test_open_weights_cost_what_their_provider_asks(monkeypatch):
    at_groq = cost_of(route_of("openai/gpt-oss-20b", "https://api.groq.com/openai/v1"))
    assert at_groq == cost_of(route_of("groq/openai/gpt-oss-20b", agent="opencode")) > 0
    assert at_groq != cost_of(route_of("openai/gpt-oss-20b", "https://openrouter.ai/api/v1"))
    assert cost_of(route_of("gpt-oss-20b", agent="codex")) is None
    monkeypatch.setenv("OPENAI_BASE_URL", "https://api.deepseek.com")
    route = route_of("deepseek-v4-pro")
    assert cost_of(route) > 0
    assert route.context_tokens == 1_000_000


def test_a_local_model_under_a_hosted_name_has_no_price():
    assert cost_of(route_of("gpt-5", "http://localhost:11434")) is None
    assert cost_of(route_of("gpt-5", "http://localhost:8080"), reported_model="models/mine-Q4_K_M.gguf") is None


def test_the_users_own_price_wins():
    prices = {"gpt-oss-20b": OwnPrice(input=1, output=4, cached_input=0.5), "gpt-5": OwnPrice(input=0, output=0)}
    assert cost_of(route_of("gpt-oss-20b", GATEWAY, prices=prices)) == pytest.approx(0.013)
    assert cost_of(route_of("gpt-5", GATEWAY, prices=prices)) == 0


@pytest.mark.parametrize(("model", "is_published"), [("gpt-5", True), ("gpt-6.2-sol", False)])
def test_flex_costs_half_where_the_response_reports_it(model, is_published):
    route = route_of(model, flex=True)
    assert cost_of(route, service_tier="flex") == pytest.approx(cost_of(route) / 2)
    assert cost_of(route, service_tier="default") == cost_of(route)
    assert has_flex_price(route) == is_published


def test_flex_is_no_discount_where_none_is_listed():
    route = route_of("openai/gpt-oss-20b", "https://api.groq.com/openai/v1", flex=True)
    assert cost_of(route, service_tier="flex") == cost_of(route)


def test_thinking_levels_follow_the_apis_own_list():
    for level in ("none", "minimal", "max"):
        assert route_of("gpt-6.2-sol", thinking=level).thinking == level
    assert route_of("gpt-6.2-sol", agent="codex", thinking="ultra").thinking == "ultra"
    with pytest.raises(QualityError, match=r"none, minimal, low, medium, high, xhigh, max\."):
        route_of("gpt-6.2-sol", thinking="ultra")
