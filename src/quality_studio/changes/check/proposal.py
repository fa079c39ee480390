"""A check before it starts: the change, the plan for it, and the estimate that the user consents to."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from quality_studio.calls.forecast import Forecast
from quality_studio.catalog.models import load_catalog
from quality_studio.changes.check.change import Change, find_change
from quality_studio.changes.check.resting import files_resting_on
from quality_studio.changes.check.state import CheckState
from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.layout import Unit, selects
from quality_studio.formats.words import Kind
from quality_studio.guidelines.loading import load_guidelines
from quality_studio.index.formatting.same_code import is_same_code
from quality_studio.runs import rechecks
from quality_studio.runs.agent_choice import AgentChoice, choose_agent
from quality_studio.runs.checked_change import BaseText, CheckedChange
from quality_studio.runs.estimate import Estimate, estimate_review, load_forecast
from quality_studio.runs.journal import Journal
from quality_studio.runs.kept_reviews import NEW_FILE
from quality_studio.runs.options import Options, read_options
from quality_studio.runs.paid_work import subtract_paid_work
from quality_studio.runs.planner import PlannedReview, plan_review
from quality_studio.runs.router import ModelRouter
from quality_studio.source.file_info import MAX_BYTES
from quality_studio.source.paths import is_own
from quality_studio.source.working_tree import WorkingTree
from quality_studio.state.commit_edit import touched_paths
from quality_studio.state.committed import CommitState
from quality_studio.system.checkout import CheckoutWatch
from quality_studio.system.git_history import Difference
from quality_studio.system.git_objects import GitObjects, GitTree
from quality_studio.system.repository import Repository
from quality_studio.system.settings import load_settings, with_lower_caps
from quality_studio.system.text import printable
from quality_studio.units.moved_functions import MovedFunction, moved_functions
from quality_studio.units.source_file import SourceFile


@dataclass(frozen=True, kw_only=True)
class CheckProposal:
    change: Change
    checkout: CheckoutWatch  # consent is for the text of what git had checked out
    checked: CheckedChange
    state: CheckState
    planned: PlannedReview
    choice: AgentChoice
    forecast: Forecast
    estimate: Estimate
    notes: list[str]  # for the result; the estimate has them too

    @property
    def spends(self) -> bool:
        return bool(self.planned.plan.jobs)


def propose_check(paths: Sequence[str | os.PathLike[str]], base: str | None, flags: Mapping[str, Any]) -> CheckProposal:
    """Plans and estimates. It calls no model. `flags` are those of `quality review`, by their names in Python."""
    repository, options, _ = read_options(paths, flags)
    checkout = CheckoutWatch(repository.root)
    change, tree = find_change(repository, base)
    options, notes = _with_settings_of_base(repository, change, options, flags)
    choice = choose_agent(options.settings)
    settings = replace(options.settings, agent=choice.name)
    if choice.name is None:  # nothing can be sent, and the embedded model that stands in knows none of these
        settings = replace(settings, model=None, thinking=None, routes={}, max_cost=None, flex=False)
    options = replace(options, settings=settings)
    differences = change.differences(tree)
    touched = touched_paths(differences)
    if touched:
        touched |= files_resting_on(repository, change.base, touched)

    with CommitState(repository, change.base, touched) as at_base:
        state = CheckState(tree, at_base, change)
        checked = _checked_change(state, at_base, change, differences, options)
    notes += [f"In the base, the defaults stand in for a broken file: {problem}" for problem in at_base.problems]
    notes += [*state.triage.problems, *_notes_on_exclusions(state, checked)]
    notes += _notes_on_broken_guidelines(tree, at_base)

    catalog = load_catalog()
    router = ModelRouter(catalog, choice.name_for_estimate, options.settings, options.kind)
    planned = plan_review(state, options, router, blocked={}, change=checked)
    forecast = Forecast(catalog, ())
    if planned.plan.jobs:
        forecast = load_forecast(repository, catalog)
        with closing(Journal(repository)) as journal:
            planned = subtract_paid_work(planned, journal.calls, []).planned
    notes += state.tree.masking_notes
    estimate_notes = [*notes, *choice.notes, *planned.sensors.notes()]
    return CheckProposal(
        change=change,
        checkout=checkout,
        checked=checked,
        state=state,
        planned=planned,
        choice=choice,
        forecast=forecast,
        estimate=estimate_review(planned.plan, options, forecast, choice, estimate_notes),
        notes=notes,
    )


def _with_settings_of_base(
    repository: Repository, change: Change, options: Options, flags: Mapping[str, Any]
) -> tuple[Options, list[str]]:
    """A change can lower a cap. It can neither raise one nor turn a sensor off."""
    with GitObjects(repository.root) as objects:
        file = GitTree(objects, change.base).read_input(layout.CONFIG, MAX_BYTES) or b""
    settings, notes = load_settings(repository, flags, repository_file=file)
    return replace(options, settings=with_lower_caps(settings, options.settings)), notes


def _checked_change(
    state: CheckState, at_base: CommitState, change: Change, differences: list[Difference], options: Options
) -> CheckedChange:
    units = []
    reformatted = set()
    old_paths = {}
    for old, new in differences:
        if new is None or is_own(new.path) or new.path not in state.hierarchy.files:
            continue
        if not selects(options.paths, new.path):
            continue
        unit = Unit("file", new.path)
        units.append(unit)
        if old and at_base.hierarchy.is_reviewable(old.path):
            before = at_base.tree.unmasked_text(old.path) or ""
            if is_same_code(new.path, before, state.tree.unmasked_text(new.path) or ""):
                reformatted.add(unit)
            else:
                old_paths[new.path] = old.path

    texts = [(old_path, at_base.tree.unmasked_text(old_path) or "") for old_path in old_paths.values()]
    base_texts = {}
    for (path, old_path), text in zip(old_paths.items(), state.tree.mask_versions(texts), strict=True):
        base_texts[path] = BaseText(at_base.tree.hash_of(old_path) or "", text)
    for path, moved in _moved_functions(state, at_base, differences, reformatted).items():
        known = base_texts.get(path, BaseText(NEW_FILE, ""))
        base_texts[path] = BaseText(known.content_hash, known.text, moved)

    touched = [Unit("file", path) for path in sorted(touched_paths(differences)) if selects(options.paths, path)]
    units += rechecks.resting_on(state, options.kind, touched)
    checked = CheckedChange(units=units, reformatted=reformatted, base_texts=base_texts, last_checks={})
    if not options.force:
        _add_last_checks(checked, state.repository, options.kind, change.branch)
    return checked


def _moved_functions(
    state: CheckState, at_base: CommitState, differences: list[Difference], reformatted: set[Unit]
) -> dict[str, list[MovedFunction]]:
    before = []
    after = []
    for old, new in differences:
        if new and Unit("file", new.path) in reformatted:
            continue
        if old and at_base.hierarchy.is_reviewable(old.path):
            before.append(SourceFile(old.path, at_base.tree.unmasked_text(old.path) or ""))
        if new and state.hierarchy.is_reviewable(new.path):
            after.append(SourceFile(new.path, state.tree.unmasked_text(new.path) or ""))
    return moved_functions(before, after)


def _add_last_checks(checked: CheckedChange, repository: Repository, kind: Kind, branch: str) -> None:
    """A detached HEAD, as in CI, may be another change each time."""
    if not branch or not checked.units:
        return
    with closing(Journal(repository)) as journal:
        for unit in checked.units:
            if review := journal.kept.last_check(kind, unit.path, checked.base_hash(unit), branch):
                checked.last_checks[unit] = review


def _notes_on_broken_guidelines(tree: WorkingTree, at_base: CommitState) -> list[str]:
    """The check goes by the base's guidelines, so nothing else would tell before the writer stops."""
    try:
        load_guidelines(tree)
    except QualityError as error:
        if error.cause not in at_base.problems:
            return [f"This change breaks a guideline, which will stop `quality review`: {error.cause}"]
    return []


def _notes_on_exclusions(state: CheckState, checked: CheckedChange) -> list[str]:
    notes = []
    for unit in checked.units:
        if unit.path in state.excluded_by_change and unit not in checked.reformatted:
            notes.append(f"{printable(unit.path)} is reviewed although this branch excludes it: scope is the base's.")
    return notes
