"""Calls that wait: for a login, for the time that a provider names, and in line at a server."""

import asyncio
import re
import threading
import time

import pytest

from quality_studio.agents.contract import Failure, Reply
from quality_studio.formats.usage import Usage
from tests.runs.sweeps import one_per_folder, scripted
from tests.support.reviewer import review
from tests.support.stand_in import Fault

pytestmark = [pytest.mark.slow, pytest.mark.git]

ANSWER = Reply("fine", Usage(100, 900))


def test_with_a_shared_login_one_call_goes_first_until_it_has_an_answer(bench):
    open_calls, company = [], []

    async def ask(request):
        company.append(len(open_calls))
        open_calls.append(request)
        await asyncio.sleep(0.08)
        open_calls.remove(request)
        return Failure("timeout", "No answer.") if len(company) == 1 else ANSWER

    bench.run([bench.job(letter) for letter in "abcdef"], ask=ask, parallel_calls=4, shares_login=True)
    assert company == [0, 0, 0, 1, 2, 3]


def test_an_expired_shared_login_is_tried_once(bench):
    requests = []

    async def ask(request):
        requests.append(request)
        await asyncio.sleep(0.05)
        return Failure("login", "Log in again.")

    bench.run([bench.job(letter) for letter in "abcdef"], ask=ask, parallel_calls=4, shares_login=True)
    assert (len(requests), bench.pace.stop.reason) == (1, "Log in again.")


def test_all_calls_wait_out_a_retry_after(bench):
    starts = []

    async def ask(request):
        starts.append(time.monotonic())
        return Failure("rateLimit", "Slow down.", retry_after=0.3) if len(starts) == 1 else ANSWER

    bench.run([bench.job(letter) for letter in "abcd"], ask=ask, parallel_calls=4)
    assert len(starts) == 5
    assert starts[1] - starts[0] > 0.29


def test_a_wait_that_only_the_body_names_is_shown(project, model):
    project.write(one_per_folder(1))
    model.answer = scripted(Fault(429, message="You exceeded your current quota. Please retry in 0.2s."))
    result = project.quality("review", "--yes")
    assert result.code == 0
    assert re.search(r"Waiting 1 s, until .*\d\d:\d\d:\d\d.*retry in 0\.2s", result.err)


def test_a_long_wait_pauses_until_a_time_by_the_clock(project, model):
    project.write(one_per_folder(1))
    model.answer = lambda call: Fault(429, retry_after=1800)
    run = project.review(code=3)
    assert run["state"] == "paused"
    assert re.match(r"The limit resets at [\d -]*\d\d:\d\d:\d\d", run["reason"])


def test_a_server_that_takes_one_request_at_a_time_times_out_none(project, model):
    project.write(one_per_folder(8))
    one_at_a_time = threading.Lock()

    def answer(call):
        with one_at_a_time:
            time.sleep(0.25)
        return review(call)

    model.answer = answer
    assert project.review("--timeout", 1.5)["counts"]["reviewed"] == len(model.calls) == 8


def test_a_call_that_takes_too_long_does_not_take_those_behind_it_along(bench):
    one_at_a_time = asyncio.Lock()

    async def ask(request):
        async with one_at_a_time:
            await asyncio.sleep(60 if request.prompt == "a" else 0.01)
        return ANSWER

    jobs = [bench.job(letter) for letter in "abcd"]
    bench.run(jobs, ask=ask, parallel_calls=4, timeout=0.4)
    assert "No answer came within 0.4 seconds" in jobs[0].events[0].reason
    assert [job.events[0] for job in jobs[1:]] == ["fine"] * 3
