"""A number for each file that changes whenever the file does."""

import os
import threading
from array import array
from contextlib import suppress

ABSENT = -1  # Python's `hash` never returns it
_WORTH_A_PROCESS = 5000  # files


def signature_of(status: os.stat_result) -> int:
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def signatures_of(prefix: str, paths: list[str]) -> list[int]:
    """Returns the signature of the file at `prefix + path` for each path, or `ABSENT`.

    Asking the file system is half of a warm `quality status`. So, as git does, it uses a second core for many files.
    Threads would only contend for Python's lock, and forking is safe only in a process that has no other thread.
    """
    can_fork = hasattr(os, "fork") and threading.active_count() == 1 and (os.cpu_count() or 1) > 1
    if can_fork and len(paths) >= _WORTH_A_PROCESS:
        with suppress(OSError):  # the system may allow no further process
            return _in_two_processes(prefix, paths)
    return _in_this_process(prefix, paths)


def _in_this_process(prefix: str, paths: list[str]) -> list[int]:
    signatures = []
    for path in paths:
        try:
            signatures.append(signature_of(os.lstat(prefix + path)))
        except OSError:
            signatures.append(ABSENT)
    return signatures


def _in_two_processes(prefix: str, paths: list[str]) -> list[int]:
    middle = len(paths) // 2
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as from_child, open(write_end, "wb") as to_parent:
        child = os.fork()
        if child == 0:
            try:
                from_child.close()
                to_parent.write(array("q", _in_this_process(prefix, paths[middle:])))
                to_parent.flush()
            finally:
                os._exit(0)
        to_parent.close()
        first_half = _in_this_process(prefix, paths[:middle])
        data = from_child.read()
    _, ending = os.waitpid(child, 0)
    second_half = array("q")
    if ending != 0 or len(data) != second_half.itemsize * (len(paths) - middle):
        raise ChildProcessError
    second_half.frombytes(data)
    return first_half + second_half.tolist()
