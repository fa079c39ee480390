"""Makes every polite request to end act like Ctrl-C, which stops the children and keeps what is finished."""

import signal


def end_like_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # as under nohup
            signal.signal(getattr(signal, name), lambda *_: signal.raise_signal(signal.SIGINT))
