"""What the planner needs to know of the change that a check is about. A run has no such thing."""

from dataclasses import dataclass

from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.runs.kept_reviews import NEW_FILE


@dataclass(frozen=True)
class BaseText:
    """A file as the base has it."""

    content_hash: str
    text: str  # masked


@dataclass(frozen=True, kw_only=True)
class CheckedChange:
    units: list[Unit]
    reformatted: set[Unit]  # those of `units` that get no call, since their code is as it was
    base_texts: dict[str, BaseText]  # by today's path; an added file has none
    last_checks: dict[Unit, Review]  # of earlier texts on this branch

    def base_hash(self, unit: Unit) -> str:
        if unit.path in self.base_texts:
            return self.base_texts[unit.path].content_hash
        return NEW_FILE
