"""The one exception that reaches users."""

from pathlib import Path


class QualityError(Exception):
    """An expected failure: a stable `code` (listed in docs/errors.md), its cause and the next step."""

    def __init__(self, code: str, cause: str, next_step: str) -> None:
        super().__init__(f"{cause} {next_step}")
        self.code = code
        self.cause = cause
        self.next_step = next_step


def system_error(error: OSError) -> QualityError:
    cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    return QualityError("system", cause, "Mend that, then try again.")


def linked_path(path: str | Path) -> QualityError:
    return QualityError(
        "linked-path",
        f"{path} is a symbolic link, or has a link or a file where a folder belongs.",
        "Links are never followed: remove it, or put the real thing in its place.",
    )
