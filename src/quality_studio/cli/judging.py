"""The judgement of changes in the foreground: the estimate, the question, and the calls."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from quality_studio.changes.judgement import judge
from quality_studio.changes.judgement_proposal import propose_judgement
from quality_studio.cli.output import say
from quality_studio.cli.session import agrees
from quality_studio.cli.views.estimate import show_judgement_estimate
from quality_studio.formats.change import ChangeReview
from quality_studio.runs.signals import end_like_ctrl_c
from quality_studio.system.repository import Repository
from quality_studio.system.settings import load_settings


def judge_with_consent(
    repository: Repository, reviews: Sequence[ChangeReview], flags: Mapping[str, Any], *, yes: bool, write: bool
) -> tuple[list[ChangeReview], int]:
    """Returns the reviews with their judgements, and the exit code: not 0 if what the user agreed to is undone."""
    settings, notes = load_settings(repository, flags)
    proposal = propose_judgement(repository, reviews, settings, write=write)
    spending = proposal.spending
    if spending is None:
        return proposal.reviews, 0
    spending.estimate.notes.extend(notes)
    show_judgement_estimate(spending.estimate, len(spending.jobs), spending.packaging)
    if not yes and not sys.stdin.isatty():
        return proposal.declined("There was no terminal to ask for consent. Pass --yes to go ahead."), 0
    if not yes and not agrees("Send the diff?"):
        return proposal.declined("Consent was not given."), 0
    say("Waiting for the judgement…", err=True)
    end_like_ctrl_c()
    judged = judge(proposal, force=bool(flags.get("force")))
    if judged.interrupted:
        return judged.reviews, 130
    if any(judged.reviews[job.index].judgement.status != "judged" for job in spending.jobs):
        return judged.reviews, 3
    return judged.reviews, 0
