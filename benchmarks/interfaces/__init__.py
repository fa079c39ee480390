"""What the scale benchmark asks of each interface. Each function yields a name and what that took."""

import contextlib
import time

from benchmarks.core.reviewed import path_of
from benchmarks.core.timing import Taken
from tests.support.stand_in import Fault

EDITED = path_of(0)  # it has a finding


def edit(place):
    place.write({EDITED: place.read(EDITED) + "edited = True\n"})


def clocked(action):
    start = time.perf_counter()
    action()
    return Taken(time.perf_counter() - start)


@contextlib.contextmanager
def unanswered(place):
    """Calls stay in flight, so that a run is still there to be steered."""
    answer, place.model.answer = place.model.answer, lambda _: Fault(hang=True)
    place.model.calls.clear()
    yield
    place.model.answer = answer
