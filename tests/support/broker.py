"""A real Redis or Valkey on a loopback port, and real workers on it."""

import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
import redis

from tests.support.programs import TOOLS, empty_environment
from tests.support.project import wait_for

PASSWORD = "open;sesame/7"


def _server_program():
    for name in ("valkey-server", "redis-server"):
        if path := shutil.which(name, path=TOOLS / "broker" / "bin") or shutil.which(name):
            return path
    pytest.skip("neither valkey-server nor redis-server is installed")


def lasting_sidecars(project):
    """The text of each sidecar, without what differs between any two runs: times, run ids and the stamp."""
    passing = r'"(\w+At|\w*[rR]unId|x-stamp)":"[^"]*"|\d+(?=\],\n"x-stamp")'  # the last of `x-usage` is a duration
    return {file.relative_to(project.root): re.sub(passing, "", file.read_text()) for file in project.sidecar_files()}


class BrokerServer:
    def __init__(self, folder):
        self.folder, self.workers, self._program = Path(folder), [], _server_program()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"redis://:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        for process in (*self.workers, self._server):
            process.kill()
            process.wait()
        self.client.close()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--requirepass", PASSWORD]
        self._server = subprocess.Popen([self._program, *options], cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_for(self._answers)

    def stop(self):
        self._server.kill()
        self._server.wait()

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            assert self._server.poll() is None, "the broker did not start"
            return False

    def start_workers(self, *models, agent="api", jobs=2):
        """One for each stand-in, each in an empty environment and outside any repository. `log` is its output."""
        started = []
        for model in models:
            folder = self.folder / f"worker-{len(self.workers)}"
            env = empty_environment(folder, *{agent} - {"local"}) | {"QUALITY_BROKER": self.url}
            arguments = ["worker", "--agent", agent, "--jobs", str(jobs)]
            arguments += [] if agent == "local" else ["--base-url", model.url]
            with (folder / "log").open("wb") as log:
                command = [sys.executable, "-m", "quality_studio", *arguments]
                worker = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
            worker.log = (folder / "log").read_text
            self.workers.append(worker)
            started.append(worker)
        wait_for(lambda: all("is ready" in worker.log() or worker.poll() is not None for worker in started))
        assert all(worker.poll() is None for worker in started), [worker.log() for worker in started]
        return started

    def use_in(self, project):
        """The project's machine keeps no agent, no key and no endpoint."""
        for name in ("QUALITY_AGENT", "QUALITY_BASE_URL", "OPENAI_API_KEY"):
            project.env.pop(name, None)
        project.env["QUALITY_BROKER"] = self.url
        return project
