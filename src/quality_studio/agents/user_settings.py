"""Reads an agent program's own settings, to learn where the user wants code to go."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from quality_studio.errors import QualityError
from quality_studio.system.text import decode

T = TypeVar("T")


@dataclass(frozen=True)
class Provider:
    destination: str
    login: str  # how to log in
    env: dict[str, str]
    settings: dict[str, Any]  # in the program's own terms
    uses_home: bool = True  # whether the program may see the user's home folder, and so their login


def path_from(variable: str, default: Path) -> Path:
    path = Path(os.environ.get(variable) or default).expanduser()
    if not path.is_absolute():
        # It would be looked up in the current folder, which is the reviewed repository.
        raise refusal(f"{variable} is a relative path.", "Make it absolute.")
    return path


def read_settings(path: Path, parse: Callable[[str], Any], shape: type[T]) -> T:
    """An absent file is empty. An unreadable one is refused, because it may name a gateway."""
    try:
        text = decode(path.read_bytes()) if os.path.lexists(path) else ""
        return msgspec.convert(parse(text) if text.strip() else {}, shape)
    except (OSError, ValueError, RecursionError) as error:
        raise refusal(f"{path} cannot be read ({error}).", "Repair the file.") from error


def refusal(cause: str, next_step: str) -> QualityError:
    return QualityError("agent-settings", f"{cause} Nothing is sent while the endpoint is in doubt.", next_step)
