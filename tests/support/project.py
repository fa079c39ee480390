"""A real git repository, and the `quality` command run on it."""

import contextlib
import io
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from quality_studio.cli.main import main
from tests.support.programs import empty_environment

MODEL = "gpt-5"


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


class Project:
    def __init__(self, folder, model, *agents, origin=None, clone_options=()):
        self.folder, self.model, self.root = Path(folder), model, Path(folder) / "project"
        self.env = empty_environment(folder, *agents) | {
            "QUALITY_AGENT": "api",
            "QUALITY_MODEL": MODEL,
            "QUALITY_BASE_URL": model.url,
            "GIT_CONFIG_NOSYSTEM": "1",
            "LANG": "C.UTF-8",
        }
        identity = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        (Path(self.env["HOME"]) / ".gitconfig").write_text(identity)
        self.root.mkdir()
        self.git(*(["clone", "-q", *clone_options, origin.as_uri(), "."] if origin else ["init", "-q"]))

    def clone(self, *options):
        """A fresh clone on a machine of its own: no cache and no journal."""
        folder = self.folder / f"clone-{len(list(self.folder.glob('clone-*')))}"
        return Project(folder, self.model, origin=self.root, clone_options=options)

    def remove_key(self):
        """Leaves the agent unusable, as in a fork. With the dummy key and no stand-in, it would call its vendor."""
        del self.env["OPENAI_API_KEY"], self.env["QUALITY_BASE_URL"]

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.root, env=self.env, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr + done.stdout
        return done.stdout.strip()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new, 1)})

    def quality(self, *arguments, cwd=None):
        """Runs the command in this process, which spares a second of imports each time."""
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        code = 0
        with (
            mock.patch.dict(os.environ, self.env, clear=True),
            mock.patch.multiple(
                sys, argv=["quality", *map(str, arguments)], stdout=out, stderr=err, stdin=io.StringIO()
            ),
            contextlib.chdir(cwd or self.root),
        ):
            try:
                main()
            except SystemExit as ending:
                code = ending.code or 0
        for number, handler in handlers.items():
            signal.signal(number, handler)
        result = Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert "Traceback" not in result.err, result.err
        return result

    def spawn(self, *arguments, **options):
        """Starts the command in a process of its own."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, "-m", "quality_studio", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.root, env=self.env, text=True, **(pipes | options))

    def ask(self, *arguments, code=0):
        result = self.quality(*arguments, "--json")
        assert result.code == code, result.err + result.out[:2000]
        return result.json

    def review(self, *arguments, code=0):
        return self.ask("review", "--yes", *arguments, code=code)

    def states(self, *arguments):
        """By path, or by path#symbol."""
        units = self.ask("status", *arguments)["units"]
        return {unit["path"] + (f"#{unit['symbol']}" if unit["symbol"] else ""): unit["state"] for unit in units}

    def findings(self, *arguments):
        return self.ask("findings", *arguments)["findings"]

    def sidecar_files(self, kind="*"):
        return sorted(self.root.rglob(f"*.review-meta.{kind}.json"))

    def sidecars(self, kind="*"):
        return [json.loads(file.read_bytes()) for file in self.sidecar_files(kind)]

    def sidecar(self, path, kind="code", level="file"):
        [found] = [
            item for item in self.sidecars(kind) if (item["unit"]["path"], item["unit"]["level"]) == (path, level)
        ]
        return found

    def ledger(self):
        files = sorted(self.root.glob(".quality/usage/*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
