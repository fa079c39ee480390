import asyncio
from contextlib import closing, suppress

import pytest

from quality_studio.agents import registry
from quality_studio.agents.contract import Agent, Reply
from quality_studio.formats.usage import Usage
from quality_studio.runs.journal import Journal
from quality_studio.system.repository import Repository

pytestmark = pytest.mark.slow


def test_a_call_that_drops_the_first_cancel_still_ends(project, monkeypatch):
    async def ask(request):
        with closing(Journal(Repository(project.root.resolve()))) as journal:
            journal.steer(journal.run_ids()[0], "cancel")
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(20)
        await asyncio.sleep(20)
        return Reply("too late", Usage(1, 1))

    monkeypatch.setattr(registry, "connect", lambda name, base_url: Agent(name, "nowhere", ask))
    project.write({"a.py": "x = 1\n"})
    assert project.review(code=3)["state"] == "cancelled"
    assert [line["outcome"] for line in project.ledger()] == ["interrupted"]
