"""A pytest plugin: marks that say what a test needs, a check that holds tests to them, and `--quick`.

pyproject.toml explains the marks. A test gets most of them from its fixtures. One that starts a process or opens a
socket without the mark for that fails, so the quick set cannot come to need a program unnoticed.
"""

import os
import sys
import threading

import pytest

MARK_BY_FIXTURE = {
    "project": "git",
    "model": "http",
    "browser": "programs",
    "broker": "programs",
    "gitleaks": "programs",
}
NOT_QUICK = {"programs", "slow"}
_SOCKET_EVENTS = {"socket.bind", "socket.connect", "socket.sendto"}
_PROCESS_EVENTS = {"subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.spawn"}
_WATCHED_EVENTS = _SOCKET_EVENTS | _PROCESS_EVENTS
_watch = None


class Watch:
    """Notes what a test does, under the mark that allows it.

    It stops nothing: an exception from inside a library can leave an event loop running, which breaks later tests.
    """

    def __init__(self):
        self.actions = {}
        # A thread that an earlier test left behind is not this test's doing.
        self._older_threads = set(threading.enumerate()) - {threading.current_thread()}

    def note(self, event, arguments):
        if threading.current_thread() in self._older_threads:
            return
        if event in _SOCKET_EVENTS:
            self.actions["http"] = "opens a socket"
            return
        program = "a process"
        if event == "subprocess.Popen" and arguments[0]:
            program = os.path.basename(os.fsdecode(arguments[0]))
        if program == "git":
            self.actions["git"] = "starts git"
        else:
            self.actions["programs"] = f"starts {program}"


def _audit(event, arguments):
    if event in _WATCHED_EVENTS and (watch := _watch):
        watch.note(event, arguments)


def _marks_of(test):
    return {mark.name for mark in test.iter_markers()}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests marked `programs` or `slow`")


def pytest_configure():
    if os.name != "nt":  # there the event does not name the program, and asyncio itself opens a socket
        sys.addaudithook(_audit)


@pytest.hookimpl(tryfirst=True)  # before `-m` selects by mark
def pytest_collection_modifyitems(config, items):
    for test in items:
        for fixture, mark in MARK_BY_FIXTURE.items():
            if fixture in test.fixturenames:
                test.add_marker(mark)
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[test for test in items if _marks_of(test) & NOT_QUICK])
        items[:] = [test for test in items if not _marks_of(test) & NOT_QUICK]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    return (yield from _watched(item))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    return (yield from _watched(item))


def _watched(test):
    global _watch
    marks = _marks_of(test)
    if "programs" in marks:  # it may do anything
        return (yield)
    watch = _watch = Watch()
    try:
        result = yield
    finally:
        _watch = None
    for mark in ("programs", "git", "http"):
        if mark in watch.actions and mark not in marks:
            pytest.fail(f"This test {watch.actions[mark]}, so it needs @pytest.mark.{mark}.", pytrace=False)
    return result
