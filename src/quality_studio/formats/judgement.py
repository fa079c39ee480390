"""An agent's opinion of one change, and what it took to get it."""

from typing import Literal

from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage

Rating = Literal["good", "mixed", "poor"]  # for the change, whatever the aspect: a risky change is poor in `risk`


class Rated(Record, frozen=True):
    rating: Rating
    rationale: str


class LeftOut(Record, frozen=True):
    """A touched file whose text the agent did not see."""

    path: str
    reason: str


class Judge(Record, frozen=True, kw_only=True):
    """The agent that judged a change, and what that cost."""

    agent: str
    model: str
    thinking: str | None
    run_id: str  # the `reviewRunId` of its ledger lines
    judged_at: str
    calls: int
    usage: Usage
    cost: float | None  # US dollars at list price; None where unknown


class Judgement(Record, frozen=True, kw_only=True):
    """An agent's ratings of a change. One that was not run has a reason and no ratings, and is never a pass."""

    status: Literal["judged", "not-run"]
    reason: str | None = None
    summary: str | None = None
    risk: Rated | None = None
    test_evidence: Rated | None = None
    scope_discipline: Rated | None = None
    architecture_drift: Rated | None = None
    parts: int | None = None  # how many calls read the diff
    left_out: list[LeftOut] = []
    judge: Judge | None = None

    @classmethod
    def not_run(cls, reason: str) -> "Judgement":
        return cls(status="not-run", reason=reason)

    @property
    def ratings(self) -> dict[str, Rated]:
        """The ratings that were given, by the aspect's name in prose."""
        aspects = {
            "risk": self.risk,
            "test evidence": self.test_evidence,
            "scope discipline": self.scope_discipline,
            "architecture drift": self.architecture_drift,
        }
        return {name: rated for name, rated in aspects.items() if rated}


class Economy(Record, frozen=True):
    """How much text a judgement took. It tells of this repository on that day, and is no benchmark of a model."""

    measured_on: str  # YYYY-MM-DD, in UTC
    characters_sent: int  # all prompts and schemas; 0 where no agent judged
    touched_characters: int  # the touched text files after the change, or before it where they were deleted
