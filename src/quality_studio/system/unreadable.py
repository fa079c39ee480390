"""Why a file cannot be read, in the same words for a working tree and for a commit."""

from quality_studio.errors import QualityError
from quality_studio.formats.record import Unreadable


def not_regular() -> Unreadable:
    return Unreadable("is a link or a folder, not a regular file", replaceable=False)


def too_large(limit: int) -> Unreadable:
    if limit >= 1_000_000:
        return Unreadable(f"is larger than the limit of {limit // 1_000_000} MB")
    return Unreadable(f"is larger than the limit of {limit // 1000} kB")


def unreadable_input(path: str, error: Unreadable) -> QualityError:
    return QualityError("unreadable-input", f"{path} {error}.", "Mend or remove it.")
