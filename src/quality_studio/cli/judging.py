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


def judged(
    repository: Repository, reviews: Sequence[ChangeReview], flags: Mapping[str, Any], *, yes: bool, write: bool
) -> tuple[list[ChangeReview], bool]:
    """The reviews with their judgements, and whether a judgement that the user agreed to left work undone."""
    settings, notes = load_settings(repository, flags)
    proposal = propose_judgement(repository, reviews, settings, write=write)
    spending = proposal.spending
    if spending is None:
        return proposal.reviews, False
    spending.estimate.notes.extend(notes)
    show_judgement_estimate(spending.estimate, len(spending.tasks), spending.packaging)
    if not yes and not sys.stdin.isatty():
        return proposal.declined("There was no terminal to ask for consent. Pass --yes to go ahead."), False
    if not yes and not agrees("Send the diff?"):
        return proposal.declined("Consent was not given."), False
    say("Waiting for the judgement…", err=True)
    end_like_ctrl_c()
    done = judge(proposal, force=bool(flags.get("force")))
    return done, any(done[index].judgement.status != "judged" for index in spending.tasks)
