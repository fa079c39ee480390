"""Makes every polite request to end act like Ctrl-C, which stops the children and keeps what is finished."""

import signal
from types import FrameType


def end_like_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number is None:
            continue
        if signal.getsignal(number) != signal.SIG_IGN:  # an ignored signal, as under nohup, stays ignored
            signal.signal(number, _interrupt)


def _interrupt(number: int, frame: FrameType | None) -> None:
    signal.raise_signal(signal.SIGINT)
