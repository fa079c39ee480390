"""The process behind one estimate or run of the Studio."""

from pathlib import Path

import msgspec

from quality_studio.errors import QualityError
from quality_studio.formats.run import Run
from quality_studio.formats.words import LEVELS
from quality_studio.runs.proposal import Proposal, propose, propose_to_run, read_run_options, with_packaging
from quality_studio.runs.review_run import run_review
from quality_studio.runs.signals import end_like_ctrl_c
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.runs.steering import stored_options, to_resume
from quality_studio.server import child_process
from quality_studio.server.launch import Limits, Quote, RunOrder
from quality_studio.system.repository import Repository


class _Answer:
    def __init__(self) -> None:
        self._given = False

    def give(self, value: Run | Quote | QualityError) -> None:
        if not self._given:
            self._given = True
            child_process.send_result(value)

    def progress(self, run: Run, running: list[UnitOutcome]) -> None:
        self.give(run)

    def finished(self, outcome: UnitOutcome) -> None:
        """The server reads outcomes from the journal."""


def _proposal(order: RunOrder) -> Proposal | Run:
    """Or the run, if it was still at work and only had its pause lifted."""
    root, request = Path(order.root), msgspec.structs.asdict(order.request)
    if order.resume:
        repository, limits = Repository(root), {name: request[name] for name in Limits.__struct_fields__}
        if not order.start:
            run, options = stored_options(repository, order.resume, limits)
            return with_packaging(propose(repository, options, resumes=run))
        run, stored = to_resume(repository, order.resume, limits)
        return propose_to_run(repository, stored, resumes=run) if stored else run
    levels = LEVELS if order.request.level == "all" else (order.request.level,)
    flags = order.flags | {name: value for name, value in request.items() if value is not None} | {"levels": levels}
    if order.request.agent not in (None, order.flags.get("agent") or order.request.agent):
        flags |= {"model": order.request.model, "thinking": order.request.thinking}  # the others are another agent's
    asked = read_run_options([root / path for path in order.request.paths] or [root], flags)
    return propose_to_run(*asked) if order.start else with_packaging(propose(*asked))


def _quote(proposal: Proposal) -> Quote:
    estimate = proposal.estimate
    obstacle = str(proposal.agent) if proposal.spends and isinstance(proposal.agent, QualityError) else None
    has_work = proposal.needs_consent or bool(proposal.planned.plan.carried or proposal.planned.plan.renewed)
    return Quote(
        estimate, proposal.packaging, obstacle, has_work, proposal.spends and estimate.exceeds_cap(proposal.resumes)
    )


def main() -> None:
    order, answer = child_process.read_request(RunOrder), _Answer()
    end_like_ctrl_c()
    try:
        proposal = _proposal(order)
        if isinstance(proposal, Run):
            answer.give(proposal)
        elif order.start:
            run_review(proposal, answer)
        else:
            answer.give(_quote(proposal))
    except QualityError as error:
        answer.give(error)


if __name__ == "__main__":
    main()
