"""Work that must not keep the process alive."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from quality_studio.formats.record import T


def in_background(work: Callable[[], T]) -> Future[T]:
    """Starts the work in a daemon thread. Python would wait at its exit for the threads of an executor."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=run, daemon=True).start()
    return future
