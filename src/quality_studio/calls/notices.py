"""What a run tells the user while it goes on: why it waits, and what it does about a failure."""

import logging
from datetime import datetime, timedelta

from quality_studio.system.text import printable

LOGGER = logging.getLogger("quality_studio.calls")  # with no handler, Python prints its warnings to stderr

_MOST_SERVER_ERRORS = 3


class Notices:
    """Says each thing once, however many calls run into it."""

    def __init__(self) -> None:
        self._told: set[str] = set()
        self._server_errors: set[str] = set()

    def tell(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            LOGGER.warning(printable(text))

    def tell_server_error(self, message: str) -> None:
        """Shows only the first few, since their words may differ by nothing but a request's id."""
        if len(self._server_errors) < _MOST_SERVER_ERRORS:
            self._server_errors.add(message)
            self.tell(f"A call failed, and is tried again. {message}")


def clock_time(seconds_from_now: float) -> str:
    """Returns a time by the user's clock, with its date unless that is today."""
    now = datetime.now().astimezone()
    then = (now + timedelta(seconds=seconds_from_now)).astimezone()
    if then.date() == now.date():
        return f"{then:%H:%M:%S %Z}"
    return f"{then:%Y-%m-%d %H:%M:%S %Z}"
