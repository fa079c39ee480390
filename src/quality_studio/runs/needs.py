"""Decides what each unit in scope needs: nothing, a rewrite with no call, or a review."""

from collections.abc import Callable, Collection, Mapping

from quality_studio.catalog.routing import Route
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.review_updates import renamed
from quality_studio.formats.words import TIERS
from quality_studio.runs import rechecks
from quality_studio.runs.options import Options
from quality_studio.runs.plan import ReviewTask, Rewrite
from quality_studio.runs.renewal import Renewal
from quality_studio.runs.sensor_results import SensorResults
from quality_studio.state.summaries import ReviewSummary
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
    ) -> None:
        """A run that has begun does not force or upgrade a review that was written after `begun_at`."""
        self._state = state
        self._options = options
        self._kind = options.kind
        self._sensors = sensors
        self._renewal = Renewal(sensors, options.kind, state.triage)
        self._route_of = route_of
        self._begun_at = begun_at
        self.tasks: list[ReviewTask] = []
        self.fresh: list[Unit] = []
        self.carried: list[Rewrite] = []
        self.renewed: list[Rewrite] = []
        self.unsupported: dict[Unit, str] = {}
        self.blocked: dict[Unit, str] = {}

    def sort(self, units: Collection[Unit], blocked: Mapping[Unit, str]) -> None:
        """`blocked` units are known not to be writable, and get no call."""
        for unit in units:
            if unit in blocked:
                self.blocked[unit] = blocked[unit]
            else:
                self._sort_unit(unit)
        self._carry_other_level(units)
        for task in self.tasks:
            self._sensors.scans.remember_evidence(task.unit, self._sensors.evidence(task.unit))
        self._sensors.scans.save()

    def _sort_unit(self, unit: Unit) -> None:
        state = self._state
        status = state.status(unit, self._kind)
        if status.state == "unsupported":
            self.unsupported[status.unit] = status.reason or ""
            return
        sidecar = state.last_sidecar(unit, self._kind)
        usable = None
        if isinstance(sidecar, ReviewSummary) and self._is_usable(unit, sidecar):
            usable = sidecar
        needs_recheck = usable is not None and rechecks.is_due(state, usable)
        if usable and status.state == "fresh" and not needs_recheck and not self._renewal.may_be_needed(unit, usable):
            self.fresh.append(unit)
        elif obstacle := state.obstacle(unit, self._kind):
            self.blocked[unit] = obstacle
        elif usable and state.covers(unit, usable) and not needs_recheck:
            self._keep_or_review(unit, usable)
        else:
            may_be_incremental = usable is not None and unit.level == "file" and not self._options.full
            self.tasks.append(ReviewTask(unit, sidecar.file if sidecar else None, may_be_incremental))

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

    def _keep_or_review(self, unit: Unit, summary: ReviewSummary) -> None:
        """Lets a review of today's text stand, unless the sensors have found what its reviewer must see."""
        review = self._review_for(unit, summary)
        renewal = self._renewal.renewed(review) if review else None
        if review is None or (renewal and self._renewal.needs_reviewer(review, renewal)):
            self.tasks.append(ReviewTask(unit, summary.file))
            return
        if summary.path != unit.path:
            self.carried.append(Rewrite(summary.file, renewal or review))
        elif renewal:
            self.renewed.append(Rewrite(summary.file, renewal))
        else:
            self.fresh.append(unit)

    def _review_for(self, unit: Unit, summary: ReviewSummary) -> Review | None:
        """Returns the stored review, under the unit's new name if it has one; None if it has just gone."""
        hierarchy = self._state.hierarchy
        for review in self._state.sidecars.unmasked_reviews(summary.file):
            if summary.path == unit.path:
                return review
            return renamed(review, unit, hierarchy.id_of(unit), hierarchy.inputs(unit))
        return None

    def _carry_other_level(self, units: Collection[Unit]) -> None:
        """A renamed file takes its reviews along at both levels, whichever was asked for."""
        state = self._state
        renames = state.renames.of_kind(self._kind)
        if not renames:
            return
        selected = set(units)
        paths = {unit.path for unit in units if not unit.is_aggregate}
        for unit, summary in renames.items():
            if unit.path not in paths or unit in selected or state.obstacle(unit, self._kind):
                continue
            review = self._review_for(unit, summary) if state.covers(unit, summary) else None
            if review:
                self.carried.append(Rewrite(summary.file, review))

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
        self.carried = [Rewrite(one.last_sidecar, masker.mask_review(one.review)) for one in self.carried]
        self.renewed = [Rewrite(one.last_sidecar, masker.mask_review(one.review)) for one in self.renewed]
        for unit in with_findings:
            summary = state.reviews.summaries[unit, self._kind]
            stored = self._review_for(unit, summary)
            if stored and masker.mask_review(stored) != stored and not state.obstacle(unit, self._kind):
                self.fresh.remove(unit)
                self.renewed.append(Rewrite(summary.file, masker.mask_review(stored)))
