"""The one exception that reaches users."""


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
