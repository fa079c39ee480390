"""Where the reviews of a job go. A run writes them as sidecars, and a check only keeps them."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import NamedTuple

from quality_studio.catalog.routing import Route
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.review.subject import Subject
from quality_studio.runs.runner import JobHandler
from quality_studio.runs.snapshot import UnitOutcome


class NewReview(NamedTuple):
    review: Review
    subject: Subject
    last_sidecar: str | None


class ReviewStore(ABC):
    run_id: str

    @abstractmethod
    def claim(self, units: list[Unit]) -> bool:
        """Takes all the units or none: another process may be at work on one, or have reviewed it meanwhile."""

    @abstractmethod
    def release(self, units: list[Unit]) -> None:
        """Undoes `claim`."""

    @abstractmethod
    def record(self, outcomes: list[UnitOutcome]) -> None:
        """Notes what became of units that got no new review."""

    @abstractmethod
    def store(self, reviews: list[NewReview], call_ids: Collection[str]) -> list[UnitOutcome]:
        """Stores reviews in place of the answers of these calls. Raises `NotStarted` if they must wait."""

    def jobs_after(self, reviews: list[Review], route: Route) -> list[JobHandler]:
        """Returns the jobs that follow once these reviews are stored."""
        return []
