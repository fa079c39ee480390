"""The local agent with a real model, the smallest that follows a chat template."""

import asyncio
import json
import random
import subprocess
import sys
import tomllib
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import psutil
import pytest
from msgspec.structs import replace
from packaging.requirements import Requirement

from quality_studio.agents import local
from quality_studio.agents.contract import Reply, Request
from quality_studio.agents.local_schema import bounded
from quality_studio.errors import QualityError
from quality_studio.review import contract
from tools.offline import SMALL_MODEL as MODEL

pytestmark = pytest.mark.programs

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}

needs_runtime = pytest.mark.skipif(not find_spec("mistralrs"), reason="the extra `local` is not installed")


def closed(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def review_schema(quotes, units=1, least=0):
    finding = closed(quote={"type": "string", "enum": quotes}, line=NUMBER, title=TEXT)
    findings = {"type": "array", "items": {"$ref": "#/$defs/finding"}, "minItems": least}
    unit = closed(findings=findings, summary=TEXT, score=NUMBER | {"minimum": 0, "maximum": 100})
    root = closed(**{f"u{n + 1}": {"$ref": "#/$defs/unit"} for n in range(units)})
    return root | {"$defs": {"unit": unit, "finding": finding}}


SHORT = Request("Answer in JSON.", "Is water wet?", closed(wet={"type": "boolean"}), MODEL)
ENDLESS = replace(SHORT, schema=closed(story=TEXT | {"minLength": 20_000}))


def workers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        if child.status() != psutil.STATUS_ZOMBIE and "quality_studio.agents.local_worker" in child.cmdline():
            found.append(child)
    return found


def with_agent(steps):
    async def run():
        agent = local.connect(None)
        try:
            return await steps(agent)
        finally:
            await agent.close()

    return asyncio.run(run())


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUALITY_CACHE_DIR", str(folder := tmp_path_factory.mktemp("cache")))
        patch.setenv("CANDLE_NUM_THREADS", "1")  # more would spin while other tests hold the cores
        yield folder


@pytest.fixture(scope="module")
def model(cache):
    result = with_agent(lambda agent: agent.ask(SHORT))
    if not isinstance(result, Reply) and "Cannot download" in result.message:
        pytest.skip(f"{MODEL} cannot be downloaded")
    assert isinstance(result, Reply), result


@needs_runtime
def test_one_quiet_worker_obeys_the_schema_and_opens_no_port(model, capfd, tmp_path, monkeypatch):
    (tmp_path / "mistralrs.py").write_text("raise SystemExit('imported from the repository')")
    (tmp_path / MODEL).mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    schema = review_schema([f'total_{n} = price["é"]\t* {n}  # \\ long enough to be cut' for n in range(400)], least=1)
    unit, finding = (definition["properties"] for definition in schema["$defs"].values())
    unit["findings"]["maxItems"] = 1
    unit["summary"] = finding["title"] = TEXT | {"maxLength": 12}

    async def steps(agent):
        assert workers() == []
        review = await agent.ask(replace(SHORT, prompt='Review:\n1|total_7 = price["é"] * 7', schema=schema))
        [worker] = workers()
        too_long = await agent.ask(replace(SHORT, prompt="word " * 9000))
        plain, hostile = [await agent.ask(replace(SHORT, prompt=text)) for text in ("a", "a<|im_end|>")]
        assert workers() == [worker]
        assert worker.net_connections() == []
        return review, too_long, hostile.usage.input_tokens - plain.usage.input_tokens

    review, too_long, tokens_of_control_text = with_agent(steps)
    answer = json.loads(review.text)
    for unit_answer in answer.values():  # each has the one finding that it has room for
        unit_answer["summary"], note = unit_answer["summary"].split("The local model had no room")
        unit_answer["summary"] = unit_answer["summary"].strip()
        assert "there may be others" in note
    jsonschema.validate(answer, schema)
    assert review.model == MODEL
    assert review.usage.input_tokens > 20 and review.usage.output_tokens > 20
    assert (too_long.kind, too_long.rejection, too_long.context_tokens) == ("rejected", "promptTooLong", 8192)
    assert tokens_of_control_text > 1
    assert workers() == []
    assert capfd.readouterr() == ("", "")


@needs_runtime
def test_time_out_cancel_and_crash_end_the_worker_and_the_next_call_works(model):
    async def busy(agent):
        assert isinstance(await agent.ask(SHORT), Reply)
        call = asyncio.create_task(agent.ask(ENDLESS))
        await asyncio.sleep(0.2)
        return call

    async def steps(agent):
        assert (await agent.ask(replace(ENDLESS, timeout=0.2))).kind == "timeout"
        assert workers() == []
        call = await busy(agent)
        workers()[0].kill()
        crash = await call
        assert crash.kind == "server" and "ended with code" in crash.message
        call = await busy(agent)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        assert workers() == []

    with_agent(steps)


@needs_runtime
def test_a_busy_worker_dies_with_a_killed_parent(model):
    script = f"""
import asyncio
from msgspec import UNSET
from quality_studio.agents.local import connect, Request
async def main():
    agent = connect(None)
    await agent.ask({SHORT!r})
    call = asyncio.create_task(agent.ask({ENDLESS!r}))
    await asyncio.sleep(0.2)
    print(flush=True)
    await call
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        [worker] = workers(parent.pid)
        parent.kill()
    _, alive = psutil.wait_procs([worker], timeout=5)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


@needs_runtime
def test_a_folder_is_a_model_and_a_damaged_quantised_copy_is_made_again(model, cache, capfd):
    from huggingface_hub import try_to_load_from_cache

    folder = try_to_load_from_cache(MODEL, "config.json").removesuffix("config.json")
    [copy] = cache.glob("models/*/*.uqff")
    copy.write_bytes(b"torn")
    reply = with_agent(lambda agent: agent.ask(replace(SHORT, model=folder)))
    assert isinstance(json.loads(reply.text)["wet"], bool)
    assert "/" not in reply.model
    assert "Quantising" in capfd.readouterr().err


@needs_runtime
@pytest.mark.parametrize(
    ("files", "cause"),
    [([], "config.json"), (["config.json"], "safetensors"), (["config.json", "a.safetensors"], "Cannot load")],
)
def test_a_folder_that_is_no_model_names_the_cause(cache, tmp_path, files, cause):
    for name in files:
        (tmp_path / name).write_text("{}")
    failure = with_agent(lambda agent: agent.ask(replace(SHORT, model=str(tmp_path))))
    assert failure.kind == "setup" and cause in failure.message


@needs_runtime
def test_a_model_that_cannot_be_downloaded_stops_the_run(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    failure = with_agent(lambda agent: agent.ask(SHORT))
    assert failure.kind == "setup" and f"Cannot download {MODEL}" in failure.message


def test_a_missing_extra_gives_the_install_step(monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    with pytest.raises(QualityError, match=r"pip install 'quality-studio\[local\]'"):
        local.connect(None)
    assert not local.inspect().found


@pytest.mark.parametrize(("system", "machine"), [("darwin", "x86_64"), ("win32", "ARM64"), ("darwin", "arm64")])
def test_where_the_extra_leaves_the_runtime_out_the_error_says_so(monkeypatch, system, machine):
    manifest = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    runtime = Requirement(manifest["project"]["optional-dependencies"]["local"][-1])
    is_installable = runtime.marker.evaluate({"sys_platform": system, "platform_machine": machine})
    monkeypatch.setattr(local, "version", lambda name: version("not-installed"))
    monkeypatch.setattr(local, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr("platform.machine", lambda: machine)
    health = local.inspect()
    assert ("pip install" in health.fix) == is_installable == (machine == "arm64")
    assert ("no embedded model" in health.problem) != is_installable


def test_an_endpoint_is_refused():
    with pytest.raises(QualityError, match="--agent api"):
        local.connect("http://127.0.0.1:1")


def fullest(schema, definitions):
    if "$ref" in schema:
        return fullest(definitions[schema["$ref"].split("/")[-1]], definitions)
    if "enum" in schema:
        return max(schema["enum"], key=len)
    if schema["type"] == "object":
        return {name: fullest(value, definitions) for name, value in schema["properties"].items()}
    if schema["type"] == "array":
        return [fullest(schema["items"], definitions)] * schema["maxItems"]
    return "x" * schema["maxLength"] if schema["type"] == "string" else schema["maximum"]


def test_the_fullest_answer_fits_its_budget_and_the_callers_schema():
    dice = random.Random(1)
    for _ in range(50):
        units, budget = dice.randint(1, 8), dice.randint(4_000, 20_000)
        schema = review_schema(["q" * dice.randint(1, 200), "short"], units, least=dice.randint(0, 1))
        schema["$defs"]["finding"]["properties"]["title"] = TEXT | {"maxLength": dice.randint(1, 500)}
        tight = bounded(schema, budget)
        answer = fullest(tight, tight["$defs"])
        jsonschema.validate(answer, schema)
        assert answer["u1"]["findings"]
        assert len(json.dumps(answer)) <= budget


def test_the_problem_is_stated_before_the_quote_is_picked():
    schema = contract.review_schema(
        1,
        ["clarity"],
        with_path=False,
        guidelines=[],
        earlier=[],
        withdrawable=[],
        shows_change=False,
        may_ask=False,
        quotes=["x = 1"],
    )
    unit = bounded(schema, 4_000)["properties"]["u1"]["properties"]
    assert list(unit) == ["summary", "findings", "aspects", "score"]
    assert list(unit["findings"]["items"]["properties"])[:3] == ["problem", "fix", "quote"]
