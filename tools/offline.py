"""Runs Python with the given arguments in a network namespace that has only loopback, where one can be made.

So the agent programs under test can reach nothing but the stand-in. The one thing that the tests download comes first.
"""

import os
import shutil
import socket
import struct
import subprocess
import sys
from contextlib import suppress

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_INSIDE = "--inside"
_SET_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41


def _unshare():
    for options in (["--net"], ["--net", "--map-root-user"]) if shutil.which("unshare") else ():
        if subprocess.run(["unshare", *options, "true"], stderr=subprocess.DEVNULL).returncode == 0:
            return ["unshare", *options]
    return None


def _fetch_the_model():
    from quality_studio.agents.local_weights import find_weights
    from quality_studio.errors import QualityError

    with suppress(QualityError):  # its tests then skip, and say why
        find_weights(SMALL_MODEL, print)


def main(arguments):
    if arguments[0] == _INSIDE:
        import fcntl

        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH14x", b"lo", _UP_AND_RUNNING))
        os.execve(sys.executable, [sys.executable, *arguments[1:]], os.environ | {"HF_HUB_OFFLINE": "1"})
    if unshare := _unshare():
        if "--quick" not in arguments:
            _fetch_the_model()
        os.execvp("unshare", [*unshare, sys.executable, __file__, _INSIDE, *arguments])
    sys.exit(subprocess.call([sys.executable, *arguments]))


if __name__ == "__main__":
    main(sys.argv[1:])
