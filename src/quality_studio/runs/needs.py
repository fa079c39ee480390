"""Decides what each unit in scope needs: nothing, a rewrite with no call, or a review."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from quality_studio.catalog.routing import Route
from quality_studio.formats.layout import Unit, sidecar_path
from quality_studio.formats.review import Review
from quality_studio.formats.words import TIERS
from quality_studio.runs import rechecks
from quality_studio.runs.checked_change import CheckedChange
from quality_studio.runs.earlier_reviews import Basis, EarlierReviews
from quality_studio.runs.kept_findings import in_place_of, kept_reviews_of
from quality_studio.runs.kept_reviews import KeptReview
from quality_studio.runs.options import Options
from quality_studio.runs.plan import ReviewTask, Rewrite
from quality_studio.runs.renewal import Renewal
from quality_studio.runs.sensor_results import SensorResults
from quality_studio.state.carrying import ReviewCarrier
from quality_studio.state.summaries import ReviewSummary, summary_of
from quality_studio.state.working import WorkingState


class UnitNeeds:
    """Sorts units into the lists that a `Plan` is made from."""

    def __init__(
        self,
        state: WorkingState,
        options: Options,
        sensors: SensorResults,
        route_of: Callable[[Unit], Route],
        begun_at: str | None,
        change: CheckedChange | None = None,
    ) -> None:
        """A run that has begun does not force or upgrade a review that was written after `begun_at`."""
        self._state = state
        self._options = options
        self._kind = options.kind
        self._sensors = sensors
        self._renewal = Renewal(sensors, options.kind, state.triage)
        self._carrier = ReviewCarrier(state)
        self._route_of = route_of
        self._begun_at = begun_at
        self._change = change
        self.tasks: list[ReviewTask] = []
        self.fresh: list[Unit] = []
        self.carried: list[Rewrite] = []
        self.renewed: list[Rewrite] = []
        self.unsupported: dict[Unit, str] = {}
        self.blocked: dict[Unit, str] = {}

    def sort(self, units: Collection[Unit], blocked: Mapping[Unit, str]) -> None:
        """`blocked` units are known not to be writable, and get no call."""
        unsettled = {}
        for unit in units:
            if unit in blocked:
                self.blocked[unit] = blocked[unit]
            elif not self._is_settled(unit):
                unsettled[unit] = self._state.last_sidecar(unit, self._kind)
        earlier = EarlierReviews(
            self._state, self._carrier, unsettled, self._is_usable, in_history=self._change is None
        )
        for unit, sidecar in unsettled.items():
            if sidecar:
                self._keep_or_review(unit, sidecar.file, earlier.basis(unit, sidecar.file))
            else:
                self.tasks.append(ReviewTask(unit))
        if self._change is None:
            self._carry_other_levels(units)
        self._take_kept_reviews()
        for task in self.tasks:
            self._sensors.scans.remember_evidence(task.unit, self._sensors.evidence(task.unit))
        self._sensors.scans.save()

    def _is_settled(self, unit: Unit) -> bool:
        """Sorts a unit, and returns True, if that takes no look into its sidecar."""
        state = self._state
        status = state.status(unit, self._kind)
        if status.state == "unsupported":
            self.unsupported[status.unit] = status.reason or ""
        elif status.state == "fresh" and self._stands(unit, state.reviews.summaries[unit, self._kind]):
            self.fresh.append(unit)
        elif obstacle := state.obstacle(unit, self._kind):
            self.blocked[unit] = obstacle
        else:
            return False
        return True

    def _stands(self, unit: Unit, summary: ReviewSummary) -> bool:
        if not self._is_usable(unit, summary) or rechecks.is_due(self._state, summary):
            return False
        return not self._renewal.may_be_needed(unit, summary) and not self._carrier.rests_on_old_layout(summary)

    def _is_usable(self, unit: Unit, summary: ReviewSummary) -> bool:
        """Whether a review may stand, or be built on: its guidelines are today's, and nobody asked to redo it."""
        if self._state.drift_of(unit, summary):
            return False
        if self._begun_at and summary.reviewed_at >= self._begun_at:
            return True
        return not (self._options.force or (self._options.upgrade and self._is_weaker(unit, summary)))

    def _is_weaker(self, unit: Unit, summary: ReviewSummary) -> bool:
        """A review by a model of unknown tier counts as weaker than any known one."""
        wanted = self._route_of(unit).tier
        if wanted is None:
            return False
        return summary.tier is None or TIERS.index(summary.tier) < TIERS.index(wanted)

    def _keep_or_review(self, unit: Unit, file: str, basis: Basis) -> None:
        """Lets a review of today's text stand, unless a recheck is due or the sensors have news for its reviewer."""
        review = basis.current
        may_be_incremental = basis.can_build_on and unit.level == "file" and not self._options.full
        if review is None:
            self.tasks.append(ReviewTask(unit, file, may_be_incremental, basis.sides))
            return
        in_place_of_sidecar = (review,) if basis.is_carried else ()
        if rechecks.is_due(self._state, summary_of(file, review)):
            self.tasks.append(ReviewTask(unit, file, may_be_incremental, in_place_of_sidecar))
            return
        renewal = self._renewal.renewed(review)
        if renewal and self._renewal.needs_reviewer(review, renewal):
            self.tasks.append(ReviewTask(unit, file, reviews=in_place_of_sidecar))
        elif basis.is_carried:
            self.carried.append(Rewrite(file, renewal or review))
        elif renewal:
            self.renewed.append(Rewrite(file, renewal))
        else:
            self.fresh.append(unit)

    def _carry_other_levels(self, units: Collection[Unit]) -> None:
        """A file that was renamed or reformatted takes its reviews along at all levels, whichever was asked for."""
        state = self._state
        paths = {unit.path for unit in units if not unit.is_aggregate}
        others = {unit: one for unit, one in state.renames.of_kind(self._kind).items() if unit.path in paths}
        if carried := {rewrite.review.unit.path for rewrite in self.carried} & paths:
            above: set[Unit] = set()
            for path in carried:
                above.update(state.hierarchy.above(path))
            for (unit, kind), summary in state.reviews.summaries.items():
                if kind == self._kind and (unit.path in carried or unit in above) and unit in state.hierarchy:
                    others[unit] = summary
        selected = set(units)
        for unit in sorted(others.keys() - selected, key=lambda unit: unit.path):
            if state.obstacle(unit, self._kind) or state.status(unit, self._kind).state in ("unsupported", "invalid"):
                continue
            for stored in state.sidecars.unmasked_reviews(others[unit].file):
                review = self._carrier.carried(unit, stored)
                if review and review != stored:
                    self.carried.append(Rewrite(others[unit].file, review))

    def _take_kept_reviews(self) -> None:
        """Takes the tasks away whose text this machine has paid for already."""
        change = self._change
        tasks = [task for task in self.tasks if not (change and task.unit in change.reformatted)]
        if not tasks or self._options.force:
            self.tasks = tasks
            return
        units = [task.unit for task in tasks]
        kept_reviews = kept_reviews_of(self._state, self._kind, units, of_runs_too=change is not None)
        self.tasks = []
        for task in tasks:
            kept = kept_reviews.get(task.unit) or self._last_check_of_same_code(task.unit)
            if kept and (review := self._in_place_of_a_call(task, kept.review)):
                self.carried.append(Rewrite(task.last_sidecar, review, kept))
            elif kept and kept.is_of_check:
                self.tasks.append(replace(task, last_check=kept.review))
            elif change:
                self.tasks.append(replace(task, last_check=change.last_checks.get(task.unit)))
            else:
                self.tasks.append(task)

    def _last_check_of_same_code(self, unit: Unit) -> KeptReview | None:
        """Returns the last check's review as one of today's text, if only the layout has changed since."""
        change = self._change
        if change is None or unit not in change.last_checks:
            return None
        review = self._carrier.carried(unit, change.last_checks[unit])
        if review is None:
            return None
        return KeptReview(review, change.base_hash(unit))

    def _in_place_of_a_call(self, task: ReviewTask, kept: Review) -> Review | None:
        """Returns a kept review as it can stand today, or None if a reviewer must look again."""
        summary = summary_of(sidecar_path(task.unit, self._kind), kept)
        if not self._is_usable(task.unit, summary) or rechecks.is_due(self._state, summary):
            return None
        if self._options.full and kept.reading and kept.reading.mode != "full":
            return None
        standing = list(task.reviews)
        if task.last_sidecar and not standing:
            standing = self._state.sidecars.unmasked_reviews(task.last_sidecar)
        review = in_place_of(self._state, kept, standing)
        if review is None:
            return None
        renewal = self._renewal.renewed(review)
        if renewal and self._renewal.needs_reviewer(review, renewal):
            return None
        return renewal or review

    def mask_stored_secrets(self) -> None:
        """A review from before gitleaks was installed may quote a secret, which this run must not copy.

        Call it once the texts of the tasks are scanned, since the secret may be known from one of those alone.
        """
        state = self._state
        with_findings = [unit for unit in self.fresh if state.reviews.summaries[unit, self._kind].findings]
        rewritten = [rewrite.review.subject for rewrite in (*self.carried, *self.renewed) if rewrite.review.findings]
        paths: set[str] = set()
        for unit in with_findings + rewritten:
            paths.update(state.hierarchy.files_of(unit))
        masker = state.tree.masker(paths)
        if not masker.knows_secrets:
            return
        self.carried = [replace(one, review=masker.mask_review(one.review)) for one in self.carried]
        self.renewed = [Rewrite(one.last_sidecar, masker.mask_review(one.review)) for one in self.renewed]
        for unit in with_findings:
            summary = state.reviews.summaries[unit, self._kind]
            for stored in state.sidecars.unmasked_reviews(summary.file)[:1]:
                if masker.mask_review(stored) != stored and not state.obstacle(unit, self._kind):
                    self.fresh.remove(unit)
                    self.renewed.append(Rewrite(summary.file, masker.mask_review(stored)))
