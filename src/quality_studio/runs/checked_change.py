"""What the planner needs to know of the change that a check is about. A run has no such thing."""

from collections.abc import Sequence
from dataclasses import dataclass

from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.runs.kept_reviews import NEW_FILE
from quality_studio.units.moved_functions import MovedFunction


@dataclass(frozen=True)
class BaseText:
    """A file as the base has it."""

    content_hash: str
    text: str  # masked
    moved: Sequence[MovedFunction] = ()  # the functions of today's text that the base has here or elsewhere


@dataclass(frozen=True, kw_only=True)
class CheckedChange:
    units: list[Unit]
    reformatted: set[Unit]  # those of `units` that get no call, since their code is as it was
    base_texts: dict[str, BaseText]  # by today's path; an added file has an empty one if code moved into it, else none
    last_checks: dict[Unit, Review]  # of earlier texts on this branch

    def base_hash(self, unit: Unit) -> str:
        if unit.path in self.base_texts:
            return self.base_texts[unit.path].content_hash
        return NEW_FILE
