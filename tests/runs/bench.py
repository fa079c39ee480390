"""Jobs of a made-up kind, run against an agent that is a function."""

import asyncio
from contextlib import closing

from quality_studio.agents.contract import Agent, Failure, Reply
from quality_studio.calls.budget import Budget
from quality_studio.calls.caller import Call, Caller
from quality_studio.calls.forecast import Amount, Forecast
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

    def run(self, jobs, max_tokens=None, ask=None, parallel_calls=1, shares_login=False, timeout=5):
        self.pace = Pace(parallel_calls)
        with closing(Journal(self.repository)) as journal:
            caller = Caller(
                repository=self.repository,
                log=journal.calls,
                agent=Agent("api", "nowhere", ask or self._ask, shares_login=shares_login),
                budget=Budget(Cap(max_tokens), Amount()),
                forecast=Forecast(self.router.catalog, ()),
                pace=self.pace,
                run_id="run",
                kind="code",
                timeout=timeout,
            )
            runner = Runner(caller)
            asyncio.run(runner.run(jobs))
        return runner
