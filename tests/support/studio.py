"""The real `quality serve`, and a script's view of it."""

import json
import signal
from urllib.parse import parse_qs, urlsplit

import httpx2

from tests.support.project import wait_for


class Served:
    def __init__(self, project):
        self.project = project

    def __enter__(self):
        self.log = self.project.folder / "serve.log"
        with self.log.open("w") as log:
            self.process = self.project.spawn("serve", "--port", "0", "--no-open", stderr=log)
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:"), self.log.read_text()
        parts = urlsplit(self.address)
        self.origin, [self.token] = f"http://{parts.netloc}", parse_qs(parts.query)["token"]
        bearer = {"authorization": f"Bearer {self.token}"}
        self.client = httpx2.Client(base_url=f"{self.origin}/api", headers=bearer, timeout=60, trust_env=False)
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=30)
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def get(self, route, status=200, **query):
        return self._json(self.client.get(route, params=query), status)

    def post(self, route, body=None, status=200):
        return self._json(self.client.post(route, json=body or {}), status)

    @staticmethod
    def _json(response, status):
        assert response.status_code == status, response.text
        return json.loads(response.content)

    def run_reaches(self, run_id, state):
        return wait_for(lambda: (found := self.get(f"/runs/{run_id}"))["run"]["state"] == state and found)
