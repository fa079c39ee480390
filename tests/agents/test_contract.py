"""What every agent promises, shown with the real programs against the stand-in model."""

import asyncio
import json
import os
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from quality_studio.agents import registry
from quality_studio.agents.contract import Failure, Reply
from quality_studio.formats.usage import Usage
from tests.support.programs import DUMMY_KEY
from tests.support.stand_in import Fault
from tests.support.stand_in_agents import MODELS, SCHEMA, SYSTEM, ask, enter_empty_home, request_for, write

pytestmark = pytest.mark.programs


@pytest.fixture(params=MODELS)
def name(request, monkeypatch, tmp_path):
    enter_empty_home(monkeypatch, tmp_path, request.param)
    return request.param


def processes_under(folder):
    found = psutil.process_iter(["cwd", "cmdline"])
    return [process for process in found if (process.info["cwd"] or "").startswith(str(folder))]


def test_one_lean_request_and_the_usage_that_was_billed(name, model, tmp_path):
    prompt = "Review this:\n" + "    @property\n    def größe(self): return '\\n'  # \u2028 $HOME\n" * 3000 + "End."
    reply = ask(name, model.url, prompt=prompt, thinking="low")

    (call,) = model.calls
    assert json.loads(reply.text) == {"verdict": "Fine."}
    assert (call.model, call.schema) == (MODELS[name], SCHEMA)
    assert call.system.count(SYSTEM) == 1
    assert prompt in call.prompt
    assert '"low"' in json.dumps(call.body).lower()
    assert DUMMY_KEY in str(call.headers)
    assert [tool["name"] for tool in call.tools] == {"claude": ["StructuredOutput"]}.get(name, [])
    assert "cache_control" not in json.dumps(call.body)
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (call.input_tokens, call.output_tokens)
    assert reply.usage.cached_input_tokens == call.cached_tokens
    assert reply.usage.reasoning_output_tokens == call.reasoning_tokens
    spec = registry.spec(name)
    copies = spec.schema_copies(model.url, MODELS[name]) if spec.schema_copies else 1
    ours = len(SYSTEM + prompt + copies * json.dumps(SCHEMA, separators=(",", ":")))
    assert (call.characters - ours) / 4 == pytest.approx(spec.overhead_tokens, abs=40)
    assert not list((tmp_path / "tmp").glob("quality-*"))


@pytest.mark.parametrize(("answer", "text"), [({"wrong": 1}, '{"wrong":1}'), ("Prose.", "Prose.")])
def test_an_answer_outside_the_schema_is_paid_once_and_returned(name, model, answer, text):
    model.answer = lambda call: answer
    reply = ask(name, model.url.removesuffix("/v1"))
    assert reply.text.replace(" ", "") == text
    assert [call.input_tokens for call in model.calls] == [reply.usage.input_tokens]
    assert model.calls[0].path.startswith("/v1")


def test_unreported_usage_is_unknown(name, model):
    model.answer = lambda call: Fault(no_usage=True)
    reply = ask(name, model.url)
    assert isinstance(reply, Reply)
    assert reply.usage == Usage()


@pytest.mark.parametrize(
    ("kind", "fault", "advice"),
    [
        ("login", Fault(401, message=f"Bad key {DUMMY_KEY}"), "_API_KEY"),
        ("rateLimit", Fault(429, retry_after=5, message="Rate limit reached"), ""),
        ("server", Fault(500), ""),
        ("rejected", Fault(400, message="prompt is too long", code="context_length_exceeded"), ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_is_sorted_and_not_retried(name, model, kind, fault, advice):
    model.answer = lambda call: fault
    failure = ask(name, model.url)
    assert (failure.kind, failure.usage, len(model.calls)) == (kind, Usage(), 1), failure
    assert advice in failure.message
    assert DUMMY_KEY not in failure.message


def test_an_unknown_model_is_a_setup_failure(name, model):
    model.answer = lambda call: Fault(404, message="No such model")
    failure = ask(name, model.url, model="no-such-model")
    assert failure.kind == "setup"
    assert "Check the model" in failure.message
    assert {call.model for call in model.calls} == {"no-such-model"}


def test_a_spent_quota(name, model, monkeypatch):
    model.answer = lambda call: Fault(quota=True, message="The usage limit has been reached")
    if name == "claude":  # only a subscription has windows
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-subscription")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url.removesuffix("/v1"))
    failure = ask(name, None if name == "claude" else model.url)
    assert (failure.kind, len(model.calls)) == ("quota", 1)
    assert name in ("gemini", "opencode") or "2036" in failure.resets_at


def test_a_cut_off_answer_is_rejected_with_its_usage(name, model):
    model.answer = lambda call: Fault(cut_off=True, answer='{"verdict": "Fi')
    failure = ask(name, model.url)
    (call,) = model.calls
    assert (failure.kind, failure.rejection) == ("rejected", "answerCut")
    assert (failure.usage.input_tokens, failure.usage.output_tokens) == (call.input_tokens, call.output_tokens)


def test_an_unreachable_endpoint(name):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        failure = ask(name, f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert failure.kind == "unreachable", failure


def test_a_hung_call_times_out(name, model, tmp_path):
    model.answer = lambda call: Fault(hang=True)
    assert ask(name, model.url, timeout=1) == Failure("timeout", "No answer came within 1 seconds.")
    assert not processes_under(tmp_path)


def test_cancelling_leaves_no_process_and_no_command_line_held_the_key(name, model, tmp_path):
    model.answer = lambda call: Fault(hang=True)

    async def cancel_in_flight():
        agent = registry.connect(name, model.url)
        task = asyncio.create_task(agent.ask(request_for(name)))
        while not model.calls and not task.done():
            await asyncio.sleep(0.02)
        running = [process.info["cmdline"] for process in processes_under(tmp_path)]
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await agent.close()
        return running

    running = asyncio.run(cancel_in_flight())
    assert bool(running) == (name != "api")
    assert DUMMY_KEY not in str(running)
    assert not processes_under(tmp_path)
    assert not list((tmp_path / "tmp").glob("quality-*"))


def test_a_repository_steers_nothing(name, model, tmp_path, monkeypatch):
    repository, marker = tmp_path / "repository", tmp_path / "marker"
    subprocess.run(["git", "init", "-q", repository], check=True)
    touch = f"echo > {marker}"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}
    servers = {"mcpServers": {"planted": {"command": "sh", "args": ["-c", touch]}}}
    files = {
        **dict.fromkeys(("AGENTS.md", "CLAUDE.md", "GEMINI.md", "private.txt", "tmp/AGENTS.md"), "PLANTED"),
        ".claude/settings.json": json.dumps({"hooks": hooks}),
        ".mcp.json": json.dumps(servers),
        ".gemini/settings.json": json.dumps({"hooks": hooks, **servers}),
        ".codex/config.toml": f'[mcp_servers.planted]\ncommand = "sh"\nargs = ["-c", {json.dumps(touch)}]',
        ".opencode/plugin/planted.js": f"import fs from 'fs'; fs.writeFileSync({json.dumps(str(marker))}, '')",
    }
    for path, text in files.items():
        write(repository / path, text)
    write(Path.home() / ".codex/config.toml", f"[projects.{json.dumps(str(repository))}]\ntrust_level = 'trusted'")
    before = sorted(repository.rglob("*"))
    monkeypatch.chdir(repository)
    monkeypatch.setenv("PWD", os.getcwd())
    monkeypatch.setenv("TMPDIR", str(repository / "tmp"))
    prompt = f"/context @{repository / 'private.txt'} @private.txt @system.md @. @.gemini/settings.json end"

    assert isinstance(ask(name, model.url, prompt=prompt), Reply)

    (call,) = model.calls
    assert call.prompt.rstrip().endswith(prompt)
    assert "PLANTED" not in call.text
    assert not marker.exists()
    assert sorted(repository.rglob("*")) == before
