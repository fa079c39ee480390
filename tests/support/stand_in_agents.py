"""Asks an agent once, in an empty environment."""

import asyncio
from pathlib import Path

from quality_studio.agents import registry
from quality_studio.agents.contract import Request
from tests.support.programs import empty_environment, use_environment

MODELS = {
    "codex": "gpt-6.2-sol",
    "claude": "claude-sonnet-5-6",
    "gemini": "gemini-3.1-pro-preview",
    "opencode": "vendor/model:7b",
    "api": "model",
}
SYSTEM = "You are the reviewer. Leave $HOME and {env:HOME} as they are."
SCHEMA = {
    "$defs": {"verdict": {"type": "string", "description": "<good> & 100% | not"}},
    "type": "object",
    "properties": {"verdict": {"$ref": "#/$defs/verdict"}},
    "required": ["verdict"],
    "additionalProperties": False,
}


def enter_empty_home(monkeypatch, folder, *agents):
    environment = empty_environment(folder, *agents)
    use_environment(monkeypatch, environment)
    monkeypatch.setattr("tempfile.tempdir", None)
    return Path(environment["HOME"])


def request_for(name, **fields):
    defaults = {"system": SYSTEM, "prompt": "Review x = 1", "schema": SCHEMA, "model": MODELS[name], "timeout": 60}
    return Request(**defaults | fields)


def ask(name, base_url=None, **fields):
    async def once():
        agent = registry.connect(name, base_url)
        try:
            return await agent.ask(request_for(name, **fields))
        finally:
            await agent.close()

    return asyncio.run(once())


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding=encoding)
