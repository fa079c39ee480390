import sys
import threading

import pytest

from quality_studio.cli.views import progress


@pytest.mark.parametrize("is_terminal", [True, False])
def test_slow_planning_is_announced_only_at_a_terminal(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    earlier = set(threading.enumerate())
    with progress.planning():
        for thread in set(threading.enumerate()) - earlier:
            thread.join()
    printed = capsys.readouterr()
    assert ("Nothing is sent yet" in printed.err) == is_terminal
    assert printed.out == ""


def test_quick_planning_says_nothing(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 60)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    earlier = set(threading.enumerate())
    with progress.planning():
        [timer] = set(threading.enumerate()) - earlier
    timer.join()
    assert capsys.readouterr().err == ""
