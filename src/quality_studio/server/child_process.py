"""Long work in a process of its own, so that the server stays responsive and small. It answers in one line."""

import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from quality_studio.errors import QualityError
from quality_studio.formats.record import Record, T
from quality_studio.system.problem import Problem, problem_of
from quality_studio.system.repository import Repository


class _Outcome(Record, frozen=True):
    value: msgspec.Raw = msgspec.Raw(b"null")
    error: Problem | None = None


def ask(repository: Repository, module: str, order: object, answer_type: type[T]) -> T:
    """Returns at the module's answer. Its process may go on, and outlive the server."""
    log = repository.cache / "studio.log"
    with log.open("ab") as errors:
        # -P, since a module in the current folder could be the repository's.
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=Path.home(),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
            | getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    assert child.stdin and child.stdout
    with child.stdin:
        child.stdin.write(msgspec.json.encode(order))
    with child.stdout:
        line = child.stdout.readline()
    threading.Thread(target=child.wait, daemon=True).start()
    if not line:
        raise QualityError("system", "A process of the server ended without a word.", f"See {log}.")
    outcome = msgspec.json.decode(line, type=_Outcome)
    if error := outcome.error:
        raise QualityError(error.code, error.cause, error.next_step)
    return msgspec.json.decode(outcome.value, type=answer_type)


def read_order(order_type: type[T]) -> T:
    return msgspec.json.decode(sys.stdin.buffer.read(), type=order_type)


def answer(value: object) -> None:
    outcome = {"error": problem_of(value)} if isinstance(value, QualityError) else {"value": value}
    with suppress(OSError):  # the server may be gone
        sys.stdout.buffer.write(msgspec.json.encode(outcome) + b"\n")
        sys.stdout.buffer.flush()
