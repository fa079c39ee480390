"""Keeps a process that lives for hours as small as one that has just started."""

import gc


def free_earlier_states() -> None:
    """Frees the states of the repository that nothing uses any more.

    Their caches refer back to them, so only the collector can. It goes by the number of objects, and would wait for
    gigabytes, since a state is a few very large ones.
    """
    gc.collect()
