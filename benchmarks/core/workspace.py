"""A scratch repository in an empty environment, on which `quality` runs as a process of its own."""

import contextlib
import os
import tempfile
import time
from dataclasses import dataclass

from tests.support.project import Project, Result
from tests.support.reviewer import review
from tests.support.stand_in import StandIn


@dataclass(frozen=True)
class Spent:
    """What reached the stand-in while something ran."""

    calls: list
    seconds: float
    cpu_seconds: float  # of child processes; 0 on Windows

    @property
    def characters(self):
        return sum(call.characters for call in self.calls)

    @property
    def input_tokens(self):
        return sum(call.input_tokens for call in self.calls)

    @property
    def output_tokens(self):
        return sum(call.output_tokens for call in self.calls)


class Workspace(Project):
    def quality(self, *arguments):
        process = self.spawn(*arguments)
        out, err = process.communicate()
        return Result(process.returncode, out, err)

    def clone(self, *options):
        """A fresh clone on a machine of its own: no cache and no journal."""
        return Workspace(tempfile.mkdtemp(dir=self.folder), self.model, origin=self.root, clone_options=options)

    def measure(self, action):
        before, start, cpu = len(self.model.calls), time.perf_counter(), _children_cpu()
        action()
        return Spent(self.model.calls[before:], time.perf_counter() - start, _children_cpu() - cpu)

    def measure_review(self, *arguments):
        return self.measure(lambda: self.review(*arguments))


def _children_cpu():
    times = os.times()
    return times.children_user + times.children_system


def find_nothing(call):
    return review(call, find=lambda unit: [])


@contextlib.contextmanager
def workspace(files, *agents, model=None):
    """A repository with `files` committed. `model` is a StandIn that has not started; the default finds nothing."""
    with model or StandIn(find_nothing) as running, tempfile.TemporaryDirectory(prefix="quality-bench-") as folder:
        made = Workspace(folder, running, *agents)
        made.write(files)
        made.commit("Start")
        yield made
