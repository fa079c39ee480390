"""A request that is sent twice pays once, and a run can be asked for again."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.project import wait_for
from tests.support.stand_in import Fault
from tests.support.studio import Served

pytestmark = [pytest.mark.programs, pytest.mark.slow]


def statuses_of_two_at_once(studio, route, body):
    with ThreadPoolExecutor() as pool:
        return sorted(pool.map(lambda _: studio.client.post(route, json=body).status_code, range(2)))


def test_two_requests_at_once_start_one_run_however_short_it_is(project, model):
    project.write({"a.py": "x = 1\n"})
    with Served(project) as studio:
        assert statuses_of_two_at_once(studio, "/runs", {"force": True}) == [201, 409]
        [run] = studio.get("/runs")["runs"]
        again = studio.run_reaches(run["runId"], "done")["again"]
        assert len(model.calls) == 1
        studio.run_reaches(studio.post("/runs", again, 201)["runId"], "done")
        assert len(model.calls) == 2


def test_a_run_under_way_is_not_started_again_by_another_server(project, model):
    project.write({"a/a.py": "x = 1\n", "b/b.py": "y = 1\n"})
    model.answer = lambda call: Fault(hang=True)
    with Served(project) as studio:
        first = studio.post("/runs", {"paths": ["a"]}, 201)["runId"]
    with Served(project) as studio:
        error = studio.post("/runs", {"paths": ["./a/"]}, 409)["error"]
        assert error["code"] == "run-active" and first in error["cause"]
        other = studio.post("/runs", {"paths": ["b"]}, 201)["runId"]
        for run_id in (first, other):
            studio.post(f"/runs/{run_id}/cancel")


def test_two_requests_at_once_start_one_check_even_if_it_fails_at_once(project, model):
    project.commit("Begin")
    project.git("switch", "-qc", "work")
    project.write({"a.py": "x = 1\n"})
    model.answer = lambda call: Fault(401)
    with Served(project) as studio:
        assert statuses_of_two_at_once(studio, "/check", {}) == [201, 409]
        wait_for(lambda: studio.get("/check")["last"]["endedAt"])
        assert len(model.calls) == 1


def test_a_run_is_repeated_with_the_model_that_the_routes_chose_for_it(project):
    project.write({"a.py": "x = 1\n"})
    del project.env["QUALITY_MODEL"]
    run = project.review()
    project.env["QUALITY_MODEL"] = "gpt-5-pro"
    with Served(project) as studio:
        again = studio.get(f"/runs/{run['runId']}")["again"]
        [route] = studio.post("/estimate", again | {"force": True})["estimate"]["routes"]
    assert (route["model"], route["thinking"]) == (run["routes"][0]["model"], run["routes"][0]["thinking"])
