"""Every route of the API, on a server that has just started. Each time is that of a first request."""

import re
import time
from pathlib import Path

from benchmarks.core.timing import Taken
from benchmarks.interfaces import EDITED, clocked, edit, unanswered
from tests.support.project import wait_for
from tests.support.studio import Served

_GUIDELINE = ".quality/inputs/names.md"
_FOLDER = f"namespace:{EDITED.rpartition('/')[0]}"
LOOKS = {
    "/tree": {"parent": _FOLDER},
    "/tree/trail": {"id": f"file:{EDITED}"},
    "/files": {"q": "module1"},
    "/unit": {"id": f"file:{EDITED}"},
    "/source": {"path": EDITED},
    "/source/excerpt": {"path": EDITED, "line": 1},
    "/findings/inbox": {"group": "like"},
    "/report": {"format": "html"},
    "/report/formats": {},
    **{route: {} for route in ("/overview", "/treemap", "/findings", "/status", "/changes", "/trend", "/runs")},
    **{route: {} for route in ("/usage", "/quota", "/models", "/agents", "/sensors", "/boundaries", "/guidelines")},
    "/guidelines/files": {},
    "/models/in-use": {},
    "/sensor-gaps": {},
    "/tree/findings": {"parent": _FOLDER},
    **{route: {} for route in ("/overview/findings", "/overview/baselines", "/out-of-scope", "/check")},
    "/boundaries/not-covered": {},
}


class _Timed:
    """Asks by the route's template, and keeps what each took."""

    def __init__(self, server):
        self.server, self.taken = server, []

    def __call__(self, route, body=None, note="", **values):
        method, template = route.split()
        query = {name: value for name, value in values.items() if f"{{{name}}}" not in template}
        start = time.perf_counter()
        response = self.server.client.request(method, template.format(**values), params=query, json=body, timeout=600)
        self.taken.append((route + note, Taken(time.perf_counter() - start)))
        if not response.is_success:
            raise SystemExit(f"{route} failed: {response.text}")
        return response


def requests(place, reviewed):
    start = time.perf_counter()
    with Served(place) as server:
        server.get("/overview")
        ask = _Timed(server)
        ask.taken.append(("serve", Taken(time.perf_counter() - start)))
        for route, query in LOOKS.items():
            ask(f"GET {route}", **query)
        ask("GET /changes/{key}", key=server.get("/changes")[0]["key"])
        ask("POST /sensors/run", {})
        ask("GET /sensors/results")
        ask("POST /estimate", {})
        _guidelines(ask)
        _offers(ask, place)
        _events(ask, place)
        if reviewed:
            _findings(ask)
            _check(ask, place)
            _runs(ask, place)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text(encoding="utf-8"))
    (name, started), *others = ask.taken
    return [(name, started._replace(megabytes=int(peak[1]) * 1024 / 1e6)), *others]


def _guidelines(ask):
    change = {"file": _GUIDELINE, "text": "Use plain names.\n"}
    ask("POST /guidelines/effect", change)
    saved = ask("PUT /guidelines/file", change).json()
    ask("GET /guidelines/file", file=_GUIDELINE)
    renamed = ".quality/inputs/words.md"
    saved = ask("POST /guidelines/rename", {"file": _GUIDELINE, "version": saved["version"], "to": renamed}).json()
    ask("PUT /guidelines/file", {"file": renamed, "text": None, "version": saved["version"]}, ", to remove it")


def _offers(ask, place):
    place.write({"AGENTS.md": "Use plain names.\n"})
    wait_for(lambda: ask.server.get("/guidelines/offers"), 600)
    ask("GET /guidelines/offers")
    added = ask("POST /guidelines/offers", {"file": "AGENTS.md"}).json()["guidelineFile"]
    (place.root / added).unlink()
    (place.root / "AGENTS.md").unlink()
    wait_for(lambda: not ask.server.get("/guidelines") and not ask.server.get("/guidelines/offers"), 600)


def _events(ask, place):
    """From a change on disk until the server shows it."""
    server, added = ask.server, "src/added.py"

    def shows(action, condition):
        def told():
            action()
            while not condition():
                next(line for line in lines if line == "event: changed")

        return clocked(told)

    with server.client.stream("GET", "/events") as stream:
        lines = stream.iter_lines()
        edited = shows(lambda: edit(place), lambda: _scanned_size(server) == len(place.read(EDITED)))
        new = shows(lambda: place.write({added: "added = True\n"}), lambda: server.get("/files", q=added))
        gone = shows((place.root / added).unlink, lambda: not server.get("/files", q=added))
    ask.taken += [("GET /events, an edit", edited), ("GET /events, a new file", new), ("GET /events, a removal", gone)]


def _scanned_size(server):
    tiles = server.get("/treemap", id=_FOLDER)["tiles"]
    return next(tile["characters"] for tile in tiles if tile["id"] == f"file:{EDITED}")


def _findings(ask):
    ask("GET /source/reviewed", path=EDITED)
    listed = ask("GET /findings", note=", after an edit", path=EDITED, show="all").json()["findings"]
    chosen = {"fingerprints": [finding["fingerprint"] for finding in listed]}
    ask("POST /findings/task", chosen)
    ask("GET /findings/detail", key=ask.server.get("/findings/inbox", show="all")["rows"][0]["key"])
    ask("POST /triage", chosen | {"state": "accepted", "reason": "Known.", "id": "first"}, ", to be undone")
    ask("POST /triage/undo", {"id": "first"})
    ask("POST /triage", chosen | {"state": "waived", "reason": "Known."})
    ask("GET /triage", fingerprint=chosen["fingerprints"][0])


def _check(ask, place):
    place.write({"src/checked.py": "ratio = 1 / 0  # BUG\n"})
    with unanswered(place):
        ask("POST /check", {})
        wait_for(lambda: place.model.calls)
        ask("POST /check/stop")
        wait_for(lambda: not ask.server.get("/check")["running"])
    ask("POST /check/preview", {})
    (place.root / "src/checked.py").unlink()


def _runs(ask, place):
    sweep = ask.server.get("/runs")["runs"][-1]["runId"]
    ask("POST /runs/{run_id}/pin", run_id=sweep)
    ask("GET /overview/baselines", note=", with a baseline")
    ask("GET /runs/{run_id}", run_id=sweep)
    ask("GET /runs/{run_id}/compare", run_id=sweep)
    ask("DELETE /baselines/{kind}", kind="code")
    with unanswered(place):
        run_id = ask("POST /runs", {}).json()["runId"]
        wait_for(lambda: place.model.calls)
        for step in ("pause", "unpause", "pause", "estimate", "resume", "cancel"):
            ask(f"POST /runs/{{run_id}}/{step}", run_id=run_id)
