"""The runner with jobs of a made-up kind, and an agent that is a function."""

import asyncio
from contextlib import closing

import pytest

from quality_studio.agents.contract import Agent, Failure, Reply
from quality_studio.calls.budget import Budget
from quality_studio.calls.caller import Call, Caller
from quality_studio.calls.forecast import Amount, Forecast
from quality_studio.calls.ledger import read_ledger
from quality_studio.calls.pace import Pace
from quality_studio.catalog.models import load_catalog
from quality_studio.formats.layout import Unit
from quality_studio.formats.run import Cap
from quality_studio.formats.usage import Usage
from quality_studio.review.prompts import Prompt
from quality_studio.runs.journal import Journal
from quality_studio.runs.plan import Job
from quality_studio.runs.router import ModelRouter
from quality_studio.runs.runner import JobHandler, Runner
from quality_studio.system.repository import Repository
from quality_studio.system.settings import Settings


class Echo(JobHandler):
    def __init__(self, router, text, follow_ups=(), free=True):
        self.prompt = Prompt("", text, {})
        self.size = router.size(self.prompt, "file", units=1, purpose="review")
        self.job = Job(route=router.route("file"), sizes=[self.size], characters=len(text))
        self.follow_ups, self.free, self.events = list(follow_ups), free, []

    def claim(self):
        return self.free

    async def run(self, calls):
        call = Call(prompt=self.prompt, size=self.size, units=[Unit("file", "a.py")], read=lambda text: text or None)
        self.events.append((await calls.ask_until_readable(call))[0])
        yield self.follow_ups

    def fail(self, failure):
        self.events.append(failure)

    def release(self):
        self.events.append("released")


class Bench:
    def __init__(self, folder):
        self.repository = Repository(folder)
        self.router = ModelRouter(load_catalog(), "api", Settings(model="gpt-5"), "code")
        self.asked = []

    def job(self, text, **options):
        return Echo(self.router, text, **options)

    async def _ask(self, request):
        self.asked.append(request.prompt)
        if request.prompt.startswith(("timeout", "rejected")):
            return Failure(request.prompt.split()[0], "No answer.")
        return Reply("" if request.prompt == "unreadable" else request.prompt.upper(), Usage(100, 900))

    def run(self, jobs, max_tokens=None):
        self.pace = Pace(1)
        with closing(Journal(self.repository)) as journal:
            caller = Caller(
                repository=self.repository,
                log=journal.calls,
                agent=Agent("api", "nowhere", self._ask),
                budget=Budget(Cap(max_tokens), Amount()),
                forecast=Forecast(self.router.catalog, ()),
                pace=self.pace,
                run_id="run",
                kind="code",
                timeout=5,
            )
            runner = Runner(caller)
            asyncio.run(runner.run(jobs))
        return runner


@pytest.fixture
def bench(tmp_path, monkeypatch):
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"QUALITY_{name}_DIR", str(tmp_path / name))
    (tmp_path / "project").mkdir()
    return Bench(tmp_path / "project")


def test_a_follow_up_goes_first_and_every_call_is_in_the_ledger(bench):
    first = bench.job("a", follow_ups=[bench.job("after a")])
    assert not bench.run([first, bench.job("b")]).left_undone
    assert (bench.asked, first.events) == (["a", "after a", "b"], ["A", "released"])
    assert len(read_ledger(bench.repository).lines) == 3


def test_a_job_that_another_run_holds_makes_no_call(bench):
    held = bench.job("a", free=False)
    assert bench.run([held, bench.job("b")]).contested == [held]
    assert (bench.asked, held.events) == (["b"], [])


def test_an_unreadable_answer_is_asked_for_twice_and_fails_only_its_job(bench):
    bad, good = bench.job("unreadable"), bench.job("b")
    bench.run([bad, good])
    assert bench.asked == ["unreadable", "unreadable", "b"]
    assert (bad.events[0].is_unreadable, bad.events[1:], good.events[0]) == (True, ["released"], "B")


@pytest.mark.parametrize(("failure", "calls"), [("timeout", 12), ("rejected", 15)])
def test_failures_in_a_row_stop_the_run_unless_each_lies_in_its_request(bench, failure, calls):
    runner = bench.run([bench.job(f"{failure} {number}") for number in range(15)])
    assert (len(bench.asked), runner.left_undone) == (calls, calls < 15)


def test_the_cap_leaves_the_last_jobs_undone(bench):
    runner = bench.run([bench.job(letter) for letter in "abcdef"], max_tokens=3500)
    assert (bench.asked, runner.left_undone, bench.pace.stop) == (["a", "b", "c"], True, None)
