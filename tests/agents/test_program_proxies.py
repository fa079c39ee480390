"""A program's requests to this machine go direct, and the proxy that takes any other is named before consent."""

import json

import pytest

from quality_studio.agents import registry
from quality_studio.agents.contract import Reply
from quality_studio.errors import QualityError
from tests.agents.replay import Replay, as_json
from tests.support.stand_in_agents import ask, enter_empty_home, write

pytestmark = pytest.mark.programs

PROGRAMS = ["codex", "claude", "gemini", "opencode"]
VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"]
REMOTE = "model.invalid"  # a name that never resolves


def refuse(request):
    return as_json(403, {})


@pytest.fixture
def proxy():
    with Replay(refuse, refuse) as server:
        yield server


def requests_for(proxy, host):
    return [request for request in proxy.requests if host in request.path]


def set_in_own_settings(name, home, variables, url):
    """Gives the program its endpoint and the variables in its own files. opencode has no file for variables."""
    root = url.removesuffix("/v1")
    lines = "".join(f"{variable}={value}\n" for variable, value in variables.items())
    if name == "codex":
        write(home / ".codex/config.toml", f'openai_base_url = "{url}"')
        write(home / ".codex/.env", lines)
    elif name == "claude":
        write(home / ".claude/settings.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": root, **variables}}))
    else:
        write(home / ".gemini/.env", f"{lines}GOOGLE_GEMINI_BASE_URL={root}\n")


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_endpoint_on_this_machine_goes_direct(name, model, proxy, monkeypatch, tmp_path):
    enter_empty_home(monkeypatch, tmp_path, name)
    for variable in VARIABLES:
        monkeypatch.setenv(variable, proxy.root)
    monkeypatch.setenv("NO_PROXY", "other.invalid")
    assert "proxy" not in registry.connect(name, model.url).destination
    assert isinstance(ask(name, model.url), Reply)
    assert proxy.requests == []


@pytest.mark.parametrize("name", ["codex", "claude", "gemini"])
def test_so_it_does_with_a_proxy_in_the_programs_own_settings(name, model, proxy, monkeypatch, tmp_path):
    home = enter_empty_home(monkeypatch, tmp_path, name)
    variables = {"HTTP_PROXY": proxy.root, "https_proxy": proxy.root}
    if name != "codex":
        variables["NO_PROXY"] = "other.invalid"
    set_in_own_settings(name, home, variables, model.url)
    assert isinstance(ask(name), Reply)
    assert requests_for(proxy, "127.0.0.1") == []

    set_in_own_settings(name, home, variables, f"https://{REMOTE}/v1")
    assert f"through the proxy {proxy.root}" in registry.connect(name).destination


def test_a_no_proxy_that_codex_lays_over_ours_must_name_this_machine(monkeypatch, tmp_path):
    home = enter_empty_home(monkeypatch, tmp_path, "codex")
    variables = {"HTTP_PROXY": "http://proxy.invalid", "NO_PROXY": "other.invalid"}
    set_in_own_settings("codex", home, variables, "http://127.0.0.1:1/v1")
    with pytest.raises(QualityError, match=r"\.env lacks 127\.0\.0\.1"):
        registry.connect("codex")
    set_in_own_settings("codex", home, variables | {"NO_PROXY": "a, 127.0.0.1"}, "http://127.0.0.1:1/v1")
    assert registry.connect("codex").destination == "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("name", "variable"),
    [("codex", "all_proxy"), ("claude", "HTTP_PROXY"), ("gemini", "ALL_PROXY"), ("opencode", "https_proxy")],
)
def test_the_proxy_that_is_named_gets_the_request(name, variable, proxy, monkeypatch, tmp_path):
    enter_empty_home(monkeypatch, tmp_path, name)
    monkeypatch.setenv(variable, proxy.root.replace("//", "//me:password@"))
    destination = registry.connect(name, f"https://{REMOTE}").destination
    assert f"through the proxy {proxy.root} ({variable.upper()})" in destination
    assert "password" not in destination + ask(name, f"https://{REMOTE}").message
    assert requests_for(proxy, REMOTE)


def test_a_socks_proxy_is_refused_by_a_program_that_would_speak_http_to_it(monkeypatch, tmp_path):
    enter_empty_home(monkeypatch, tmp_path, "codex")
    monkeypatch.setenv("ALL_PROXY", "socks5://proxy.invalid:1080")
    with pytest.raises(QualityError, match="cannot be used here"):
        registry.connect("codex")
    assert registry.connect("codex", "http://localhost:1").destination == "http://localhost:1/v1"


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_programs_own_provider_has_its_proxy_named_unless_it_is_exempt(name, monkeypatch, tmp_path):
    enter_empty_home(monkeypatch, tmp_path, name)
    monkeypatch.setenv("HTTPS_PROXY", "proxy.invalid:3128")
    assert registry.connect(name).destination.count("through the proxy http://proxy.invalid:3128") == 1
    monkeypatch.setenv("no_proxy", "*")
    assert "proxy" not in registry.connect(name).destination
