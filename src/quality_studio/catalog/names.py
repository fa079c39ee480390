"""The many ways to spell a model's name."""

import re
from pathlib import Path

_VERSION = re.compile(r"(?:[-@]20\d\d-?\d\d-?\d\d|-latest)?(?:\[1m\])?$")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def undated(model: str) -> str:
    """Drops a release date, `-latest` and Claude Code's `[1m]`."""
    return _VERSION.sub("", model, count=1)


def key_of(model: str) -> str:
    """What the spellings of one model share: no provider, date or letter case, and dashes for dots."""
    return undated(model.lower().rpartition("/")[2]).replace(".", "-")


def split_provider(model: str) -> tuple[str | None, str]:
    """The provider prefix, if there is one, and the rest, in lower case. Google's `models/` names no provider."""
    first, slash, rest = model.lower().removeprefix("models/").partition("/")
    return (first, rest) if slash else (None, first)


def model_folder(model: str) -> Path | None:
    """The folder that a local model's name stands for, or None for a hub name.

    The spelling alone decides. Otherwise a reviewed repository could replace a model with a folder of that name.
    """
    return None if _HUB_NAME.fullmatch(model) else Path(model).expanduser().absolute()
