"""The contexts that runs have found to be smaller than expected, kept in the user's cache by endpoint and model."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from quality_studio.formats.hashes import hex_of
from quality_studio.formats.record import Record
from quality_studio.review.sizes import SMALLEST_CONTEXT
from quality_studio.system.atomic import write_atomically
from quality_studio.system.user_dirs import cache_dir

# Small prompts cannot show that a server has been given a larger context, so what was learned has to lapse.
_SECONDS_KEPT = 24 * 3600


class LearnedContext(Record, frozen=True, kw_only=True):
    tokens: Annotated[int, msgspec.Meta(ge=SMALLEST_CONTEXT)]
    cuts: bool  # the server cuts what does not fit, where others refuse it
    learned_at: float  # epoch seconds


def has_learned_context(model: str) -> bool:
    """Whether a context was ever kept for this model, at any endpoint."""
    return os.path.isdir(_folder(model))


def read_context(destination: str, model: str) -> LearnedContext | None:
    try:
        learned = msgspec.json.decode(_file(destination, model).read_bytes(), type=LearnedContext)
    except (OSError, ValueError):
        return None
    if abs(time.time() - learned.learned_at) > _SECONDS_KEPT:
        return None
    return learned


def keep_context(destination: str, model: str, learned: LearnedContext) -> None:
    """A context too small to work in is not kept: the user has to raise it, and the next run should then use it all."""
    if learned.tokens < SMALLEST_CONTEXT:
        forget_context(destination, model)
        return
    with suppress(OSError):
        write_atomically(_file(destination, model), msgspec.json.encode(learned))


def forget_context(destination: str, model: str) -> None:
    with suppress(OSError):
        _file(destination, model).unlink()


def _folder(model: str) -> Path:
    return cache_dir() / "contexts" / hex_of(model)[:16]


def _file(destination: str, model: str) -> Path:
    return _folder(model) / f"{hex_of(destination)[:16]}.json"
