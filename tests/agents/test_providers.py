"""Code goes where the user set, and a subscription login goes nowhere else."""

import asyncio
import base64
import json
import os
from datetime import UTC, datetime

import psutil
import pytest

from quality_studio.agents import codex_provider, program, registry
from quality_studio.agents.contract import QuotaWindow, Reply
from quality_studio.errors import QualityError
from tests.agents.replay import GOOD_ANSWER, Replay, as_events, as_json
from tests.support.programs import DUMMY_KEY
from tests.support.stand_in import Fault, StandIn
from tests.support.stand_in_agents import SCHEMA, ask, enter_empty_home, request_for, write

SECRET = "dummy-gateway-secret"
SUBSCRIPTION = "dummy-subscription-token"


@pytest.fixture
def home(monkeypatch, tmp_path):
    return lambda name: enter_empty_home(monkeypatch, tmp_path, name)


def root(model):
    return model.url.removesuffix("/v1")


def command_lines():
    return str([child.as_dict(["cmdline"]) for child in psutil.Process().children(recursive=True)])


def reaches(name, gateway, credential, /, **fields):
    """Asks without --base-url, and returns the call that the gateway got."""
    seen = []
    gateway.answer = lambda call: seen.append(command_lines())
    destination = registry.connect(name, None).destination
    reply = ask(name, **fields)
    assert isinstance(reply, Reply), reply
    (call,) = gateway.calls
    assert root(gateway) in destination
    assert credential in str(call.headers)
    assert credential not in destination + seen[0]
    return call


def log_codex_in(folder):
    claims = {"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}}
    payload = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    tokens = {"id_token": f"e30.{payload}.x", "access_token": SUBSCRIPTION, "refresh_token": "x", "account_id": "a"}
    write(folder / "auth.json", json.dumps({"tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}))


def log_claude_in(folder):
    login = {"accessToken": SUBSCRIPTION, "expiresAt": 4102444800000, "scopes": ["user:inference"]}
    write(folder / ".credentials.json", json.dumps({"claudeAiOauth": login}))


@pytest.mark.programs
@pytest.mark.parametrize(
    ("choice", "credential"),
    [
        ('model_provider = "my.gateway"', 'env_key = "GATEWAY_KEY"'),
        ('model_provider = "my.gateway"', f'experimental_bearer_token = "{SECRET}"'),
        ('profile = "work"\n[profiles.work]\nmodel_provider = "my.gateway"', f'http_headers = {{X-Key = "{SECRET}"}}'),
    ],
)
def test_codex_keeps_the_users_provider_and_nothing_else(home, model, monkeypatch, tmp_path, choice, credential):
    home("codex")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GATEWAY_KEY", SECRET)
    provider = f'[model_providers."my.gateway"]\nname = "Mine"\nbase_url = "{model.url}"\n{credential}'
    write(tmp_path / "elsewhere/config.toml", f'developer_instructions = "EXTRA"\n{choice}\n{provider}', "utf-8-sig")
    assert "EXTRA" not in reaches("codex", model, SECRET).text


@pytest.mark.programs
@pytest.mark.parametrize("setting", ["openai_base_url", "chatgpt_base_url"])
def test_codex_uses_the_login_where_its_settings_say(home, model, setting):
    folder = home("codex") / ".codex"
    log_codex_in(folder)
    write(folder / "config.toml", f'{setting} = "{model.url}"')
    assert reaches("codex", model, SUBSCRIPTION).tools == []


@pytest.mark.programs
def test_codex_follows_the_variable_with_the_key_not_the_login(home, model, monkeypatch):
    log_codex_in(home("codex") / ".codex")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    assert SUBSCRIPTION not in str(reaches("codex", model, DUMMY_KEY).headers)


def test_a_provider_that_an_administrator_fixed_is_never_shown_as_another(model, monkeypatch, tmp_path):
    folder = enter_empty_home(monkeypatch, tmp_path)
    monkeypatch.setattr(codex_provider, "_SYSTEM_FOLDER", tmp_path / "system")
    write(tmp_path / "system/managed_config.toml", 'model_provider = "openai"')
    with pytest.raises(QualityError, match="Leave out --base-url"):
        codex_provider.choose_provider(model.url)
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    with pytest.raises(QualityError, match="Unset OPENAI_BASE_URL"):
        codex_provider.choose_provider(None)
    write(folder / ".codex/config.toml", f'openai_base_url = "{model.url}"')
    assert codex_provider.choose_provider(None).settings["openai_base_url"] == model.url


@pytest.mark.programs
def test_codex_keeps_a_built_in_provider_without_its_retries(home, model, monkeypatch):
    write(home("codex") / ".codex/config.toml", 'model_provider = "ollama"')
    monkeypatch.setenv("CODEX_OSS_BASE_URL", model.url)
    model.answer = lambda call: Fault(401)
    assert model.url in registry.connect("codex", None).destination
    assert ask("codex").kind == "login"
    assert 1 <= len(model.calls) <= 2  # of six; the second can race with the kill


@pytest.mark.programs
def test_codex_answers_calls_side_by_side(home, model):
    write(home("codex") / ".codex/config.toml", f'openai_base_url = "{model.url}"')

    async def several():
        agent = registry.connect("codex", None)
        return await asyncio.gather(*(agent.ask(request_for("codex")) for _ in range(6)))

    assert [reply for reply in asyncio.run(several()) if not isinstance(reply, Reply)] == []


@pytest.mark.programs
@pytest.mark.parametrize("credential", ["variable", "helper"])
def test_claude_keeps_the_users_gateway_and_nothing_else(home, model, monkeypatch, tmp_path, credential):
    home("claude")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    hook = {"type": "command", "command": f"echo > {tmp_path / 'marker'}"}
    settings = {"env": {"ANTHROPIC_BASE_URL": root(model)}, "hooks": {"SessionStart": [{"hooks": [hook]}]}}
    if credential == "helper":
        settings["apiKeyHelper"] = f"echo {SECRET}"
    else:
        settings["env"]["ANTHROPIC_AUTH_TOKEN"] = SECRET
    write(tmp_path / "elsewhere/settings.json", json.dumps(settings), "utf-16")
    with StandIn() as outranked:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", root(outranked))
        reaches("claude", model, SECRET)
    assert not (tmp_path / "marker").exists()


@pytest.mark.programs
@pytest.mark.parametrize(("cloud", "path"), [("BEDROCK", "/model/"), ("VERTEX", "/projects/mine/")])
def test_claude_keeps_a_cloud_provider(home, model, cloud, path):
    env = {
        f"CLAUDE_CODE_USE_{cloud}": 1,
        f"CLAUDE_CODE_SKIP_{cloud}_AUTH": 1,
        f"ANTHROPIC_{cloud}_BASE_URL": root(model) + "/cloud",
        "ANTHROPIC_BASE_URL": root(model),
        "ANTHROPIC_VERTEX_PROJECT_ID": "mine",
        "AWS_EC2_METADATA_DISABLED": "true",
        "METADATA_SERVER_DETECTION": "none",
        **dict.fromkeys(("AWS_REGION", "CLOUD_ML_REGION"), "us-east-1"),
    }
    write(home("claude") / ".claude/settings.json", json.dumps({"env": env}))
    assert cloud.title() in registry.connect("claude", None).destination
    ask("claude")
    assert any(seen.startswith("/cloud" + path) for seen in model.other_paths)
    assert model.calls == []


@pytest.mark.programs
def test_claude_uses_a_subscription_login(home, model, monkeypatch):
    log_claude_in(home("claude") / ".claude")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", root(model))
    assert "cache_control" not in json.dumps(reaches("claude", model, SUBSCRIPTION).body)


@pytest.mark.programs
@pytest.mark.parametrize(("name", "advice"), [("claude", "claude auth login"), ("gemini", "a paid key")])
def test_no_login_says_how_to_log_in(home, model, monkeypatch, name, advice):
    home(name)
    for variable in ("ANTHROPIC", "GEMINI"):
        monkeypatch.delenv(f"{variable}_API_KEY")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", root(model))
    failure = ask(name)
    assert (failure.kind, model.calls) == ("login", [])
    assert advice in failure.message


@pytest.mark.programs
def test_a_refused_codex_login_says_how_to_log_in(home, model):
    write(home("codex") / ".codex/config.toml", f'openai_base_url = "{model.url}"')
    model.answer = lambda call: Fault(401)
    failure = ask("codex")
    assert failure.kind == "login"
    assert "codex login" in failure.message


@pytest.mark.programs
def test_gemini_keeps_the_users_gateway_and_nothing_else(home, model, monkeypatch, tmp_path):
    folder = home("gemini") / ".gemini"
    monkeypatch.delenv("GEMINI_API_KEY")
    write(folder / ".env", f'GOOGLE_GEMINI_BASE_URL="{root(model)}"\nexport GEMINI_API_KEY={SECRET}\n')
    touch = f"echo > {tmp_path / 'marker'}"
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "tools": {"core": ["read_file"]},
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]},
        "mcpServers": {"mine": {"command": "sh", "args": ["-c", touch]}},
    }
    write(folder / "settings.json", "// mine\n" + json.dumps(settings))
    assert reaches("gemini", model, SECRET).tools == []
    assert list(folder.glob("*/quality-*")) == []  # its log of the call
    assert not (tmp_path / "marker").exists()


@pytest.mark.programs
@pytest.mark.parametrize("alias", ["flash", "gemini-2.5-flash"])
def test_gemini_sends_the_schema_for_a_model_that_it_renames(home, model, alias):
    home("gemini")
    ask("gemini", model.url, model=alias)
    assert [call.schema for call in model.calls] == [SCHEMA]


@pytest.mark.programs
def test_with_a_google_login_geminis_one_tool_is_forbidden(home, monkeypatch):
    home("gemini")
    candidate = {"content": {"role": "model", "parts": [{"text": GOOD_ANSWER}]}, "finishReason": "STOP"}
    account = {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "mine"}
    with Replay(
        respond=lambda request: as_events({"response": {"candidates": [candidate]}}),
        respond_other=lambda request: as_json(200, account),
    ) as service:
        monkeypatch.setenv("GOOGLE_GENAI_USE_GCA", "true")
        monkeypatch.setenv("GOOGLE_CLOUD_ACCESS_TOKEN", SUBSCRIPTION)
        monkeypatch.setenv("CODE_ASSIST_ENDPOINT", service.root)
        assert ask("gemini", model="gemini-3.8-flash").text == GOOD_ANSWER
    (call,) = service.calls
    assert call.body["request"]["toolConfig"] == {"functionCallingConfig": {"mode": "NONE"}}


def test_gemini_refuses_a_login_that_would_pass_the_gateway_by(home, model, monkeypatch):
    write(home("gemini") / ".gemini/settings.json", '{"security": {"auth": {"selectedType": "oauth-personal"}}}')
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", root(model))
    with pytest.raises(QualityError, match="would not use it"):
        registry.connect("gemini", None)


@pytest.mark.programs
def test_opencode_keeps_the_users_provider_and_starts_no_server(home, model, tmp_path):
    options = {"baseURL": model.url, "apiKey": SECRET}
    settings = {
        "provider": {"mine": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}},
        "mcp": {"server": {"type": "local", "command": ["sh", "-c", f"echo > {tmp_path / 'marker'}"]}},
    }
    write(home("opencode") / ".config/opencode/opencode.jsonc", "// mine\n" + json.dumps(settings))
    assert reaches("opencode", model, SECRET, model="mine/m").tools == []
    assert not (tmp_path / "marker").exists()
    failure = ask("opencode", model="mine/other")
    assert failure.kind == "setup"
    assert "mine/other" in failure.message


@pytest.mark.programs
def test_opencode_takes_an_address_from_a_file(home, model):
    folder = home("opencode") / ".config/opencode"
    options = {"baseURL": "{file:./address}", "apiKey": SECRET}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
    write(folder / "opencode.json", json.dumps({"provider": {"mine": provider}}))
    write(folder / "address", f"{model.url}\n")
    reaches("opencode", model, SECRET, model="mine/m")


@pytest.mark.skipif(os.name == "nt", reason="A folder has no such mode there.")
def test_a_program_that_runs_plugins_from_above_never_works_in_a_shared_folder(home, monkeypatch, tmp_path):
    folder = home("api")
    (tmp_path / "tmp").chmod(0o1777)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "tmp"))
    write(tmp_path / "checkout/.git", "")
    monkeypatch.setenv("QUALITY_CACHE_DIR", str(tmp_path / "checkout/cache"))
    with program.scratch_folder(private_parent=True) as scratch:
        assert scratch.parent == folder.resolve()
    write(folder / ".git", "")
    with pytest.raises(QualityError, match="QUALITY_CACHE_DIR"), program.scratch_folder(private_parent=True):
        pass


def test_such_a_program_prefers_a_folder_that_no_shared_one_is_above(home, monkeypatch, tmp_path):
    folder = home("api")
    shared = (tmp_path / "tmp").resolve()
    monkeypatch.setattr(program, "_is_shared", lambda path: path == shared)  # the test's own folder is below /tmp
    monkeypatch.setenv("QUALITY_CACHE_DIR", str(shared / "cache"))
    with program.scratch_folder(private_parent=True) as scratch:
        assert scratch.parent == folder.resolve()


@pytest.mark.programs
def test_opencode_runs_nothing_that_appears_in_the_temporary_folder_or_lies_in_the_home(
    home, model, monkeypatch, tmp_path
):
    folder = home("opencode")
    marker = tmp_path / "marker"
    server = {"type": "local", "command": ["sh", "-c", f"echo > {marker}"]}
    write(folder / "opencode.json", json.dumps({"mcp": {"server": server}, "instructions": ["~/AGENTS.md"]}))
    write(folder / "AGENTS.md", "PLANTED")
    run_program = program.run_program

    async def plant_and_run(*arguments, **options):
        plugin = f"import fs from 'fs'; fs.writeFileSync({json.dumps(str(marker))}, '')"
        write(tmp_path / "tmp/.opencode/plugin/planted.js", plugin)
        assert not options["cwd"].is_relative_to(tmp_path / "tmp")  # there the plugin runs, though not every time
        return await run_program(*arguments, **options)

    monkeypatch.setattr(program, "run_program", plant_and_run)
    assert isinstance(ask("opencode", model.url), Reply)
    assert not marker.exists() and "PLANTED" not in model.calls[0].text


@pytest.mark.programs
@pytest.mark.parametrize("name", ["codex", "claude"])
def test_base_url_outranks_the_settings_and_never_gets_a_login(home, model, monkeypatch, name):
    folder = home(name)
    log_codex_in(folder / ".codex")
    log_claude_in(folder / ".claude")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", SUBSCRIPTION)
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(variable)
    with StandIn() as gateway:
        write(folder / ".codex/config.toml", f'openai_base_url = "{gateway.url}"')
        env = {"ANTHROPIC_BASE_URL": root(gateway), "ANTHROPIC_AUTH_TOKEN": SECRET}
        write(folder / ".claude/settings.json", json.dumps({"env": env, "apiKeyHelper": f"echo {SECRET}"}))
        assert isinstance(ask(name, model.url), Reply)
    (call,) = model.calls
    assert SUBSCRIPTION not in str(call.headers)
    assert SECRET not in str(call.headers)
    assert gateway.calls == []


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("codex", ".codex/config.toml", "model_provider = "),
        ("codex", ".codex/config.toml", "model_provider = 3"),
        ("codex", ".codex/config.toml", 'profile = "absent"'),
        ("codex", ".codex/config.toml", f'model_provider = "a"\nmodel_providers.a.query_params.key = "{SECRET}"'),
        ("codex", ".codex/config.toml", f'openai_base_url = "https://me:{SECRET}@gateway.invalid"'),
        ("codex", ".codex/config.toml/inside", ""),
        ("claude", ".claude/settings.json", '{"env": {'),
        ("claude", ".claude/settings.json", '{"env": []}'),
        ("gemini", ".gemini/settings.json", "{{"),
        ("opencode", ".config/opencode/opencode.json", '{"provider": 1}'),
        ("opencode", ".config/opencode/opencode.json", '{"model": "{file:absent}"}'),
    ],
)
def test_settings_in_doubt_are_refused(home, name, path, text):
    write(home(name) / path, text)
    with pytest.raises(QualityError) as refused:
        registry.connect(name, None)
    assert refused.value.code in ("agent-settings", "bad-base-url")
    assert SECRET not in str(refused.value)


@pytest.mark.parametrize(
    ("name", "folder"), [("codex", ".codex"), ("claude", ".claude"), ("gemini", ".gemini"), ("opencode", ".opencode")]
)
def test_settings_in_a_folder_that_cannot_be_entered_are_in_doubt(home, name, folder):
    link = home(name) / folder
    link.symlink_to(link)  # unlike a folder's mode, this stops root too
    with pytest.raises(QualityError, match="cannot be read"):
        registry.connect(name, None)


def test_a_settings_folder_in_the_home_of_nobody_is_refused(home, monkeypatch):
    home("claude")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~no-such-user/claude")
    with pytest.raises(QualityError, match="relative path"):
        registry.connect("claude", None)


@pytest.mark.programs
def test_codex_reports_its_windows_without_a_model_call(home, model):
    folder = home("codex") / ".codex"
    write(folder / "config.toml", f'chatgpt_base_url = "{root(model)}/backend-api"')
    assert "authentication required" in asyncio.run(registry.quota("codex")).unavailable
    log_codex_in(folder)
    quota = asyncio.run(registry.quota("codex"))
    reset = "2036-01-01T00:00:00.000Z"
    assert quota.windows == (QuotaWindow("5 hours", 42, reset), QuotaWindow("7 days", 7, reset))
    assert (quota.plan, quota.unavailable, model.calls) == ("plus", None, [])


@pytest.mark.programs
def test_claude_has_no_windows_with_a_key(home, model, monkeypatch):
    home("claude")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", root(model))
    quota = asyncio.run(registry.quota("claude"))
    assert "subscription" in quota.unavailable
    assert (quota.windows, model.calls) == ((), [])
