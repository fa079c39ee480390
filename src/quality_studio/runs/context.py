"""Gathers from the working tree what a reviewer is shown of each unit."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from quality_studio.formats.hashes import content_hash
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Reading, Review
from quality_studio.formats.words import Kind, Tier
from quality_studio.review.change_view import ChangeView, view_all_with_change, view_change, view_unchanged
from quality_studio.review.sizes import PromptLimits
from quality_studio.review.subject import Subject
from quality_studio.runs import rechecks
from quality_studio.runs.checked_change import BaseText
from quality_studio.runs.digests import DigestBuilder
from quality_studio.runs.kept_findings import with_kept_findings
from quality_studio.runs.plan import ReviewTask
from quality_studio.runs.prior_findings import PriorFindings
from quality_studio.runs.sensor_results import SensorResults
from quality_studio.source.tree import FileContent
from quality_studio.state.earlier_texts import latest_layout_of
from quality_studio.state.locator import FindingLocator
from quality_studio.state.reviewed_texts import ReviewedTexts
from quality_studio.state.working import WorkingState
from quality_studio.system.line_diff import line_edits
from quality_studio.units.cross_references import CrossReferences
from quality_studio.units.functions import Function, functions_in
from quality_studio.units.hierarchy import own_input
from quality_studio.units.source_file import SourceFile

_FILES_REMEMBERED_FOR_DIGESTS = 400


class _OpenFile:
    """A file as one read gave it, so that what is hashed is what is sent."""

    def __init__(self, path: str, content: FileContent) -> None:
        self.content = content
        self.source = SourceFile(path, content.text)

    @cached_property
    def functions(self) -> dict[str, Function]:
        return functions_in(self.source.path, self.content.unmasked_text)


class ContextBuilder:
    def __init__(
        self,
        state: WorkingState,
        kind: Kind,
        sensors: SensorResults,
        tasks: list[ReviewTask],
        base_texts: Mapping[str, BaseText],
    ) -> None:
        """Scans for secrets all that the `tasks` may show, before any of it is used.

        A secret that gitleaks knows in one text is masked in all others, so nothing may be taken before the last scan.
        """
        self._state = state
        self._kind = kind
        self._sensors = sensors
        self._base_texts = base_texts
        self._reviewed_texts = ReviewedTexts(state.tree)
        self._digests = DigestBuilder(state)
        paths: set[str] = set()
        for task in tasks:
            paths.update(state.hierarchy.files_of(task.unit), state.hierarchy.manifests_of(task.unit))
            if readme := self._digests.readme_of(task.unit):
                paths.add(readme)
        state.tree.prefetch(paths)
        if tasks:
            state.tree.mask_versions([(guideline.file, guideline.text) for guideline in state.guidelines])
        self._earlier_texts = self._reviewed_texts.find(self._earlier_file_reviews(tasks))
        self._locator = FindingLocator(state, remembered_files=_FILES_REMEMBERED_FOR_DIGESTS)
        self._prior_findings = PriorFindings(state, kind, self._locator, {task.unit.level for task in tasks})

    @cached_property
    def references(self) -> CrossReferences:
        return CrossReferences(self._state.hierarchy)

    def read_context(self, path: str) -> SourceFile | None:
        """Returns a file from which code may be shown beside a unit, or None if it is out of scope or gone."""
        if not self._state.hierarchy.is_reviewable(path):
            return None
        return self._locator.source(path)

    def _earlier_file_reviews(self, tasks: list[ReviewTask]) -> list[Review]:
        reviews: list[Review] = []
        for task in tasks:
            if task.last_sidecar and task.unit.level == "file":
                reviews += task.reviews or self._state.sidecars.unmasked_reviews(task.last_sidecar)
        return reviews

    def _last_reviews(self, task: ReviewTask) -> list[Review]:
        if task.reviews:
            return [self._state.tree.masker(review.quoted_paths).mask_review(review) for review in task.reviews]
        return self._state.reviews_in(task.last_sidecar) if task.last_sidecar else []

    def _earlier_text(self, review: Review) -> str | None:
        text = self._earlier_texts.get(review.own_hash)
        if text is None:
            return None
        return self._mask(text)

    def _mask(self, scanned_text: str) -> str:
        """Masks with all that is known by now: files read since the plan was made may have taught more secrets."""
        return self._state.tree.masker([]).mask(scanned_text)

    def subjects(
        self, tasks: Iterable[ReviewTask], limits: PromptLimits, tier: Tier | None, *, to_send: bool
    ) -> Iterator[Subject]:
        """Reads each unit as it is now, leaving out one that is gone. A text `to_send` is kept for the next time."""
        file = None
        for task in tasks:
            unit = task.unit
            if unit.is_aggregate:
                yield self._with_context(self._aggregate_subject(unit, limits, tier), task)
                continue
            if file is None or file.source.path != unit.path:
                file = self._open(unit.path)
            if file is None:
                continue
            if unit.level == "file":
                subject = self._with_context(self._file_subject(unit, file, tier, to_send), task)
                yield self._with_change(subject, task, limits)
            elif function := file.functions.get(unit.symbol or ""):
                if to_send:
                    self._reviewed_texts.cache(function.content_hash, file.source.text[function.start : function.end])
                subject = self._subject(unit, function.content_hash, file.source, Reading("full", tier))
                yield self._with_context(replace(subject, span=function.span), task)

    def _open(self, path: str) -> _OpenFile | None:
        """Returns None for a file that is gone, or has become empty or binary."""
        content = self._state.tree.content(path)
        if content is None or "\0" in content.text or not content.text.strip():
            return None
        return _OpenFile(path, content)

    def _subject(self, unit: Unit, text_hash: str, source: SourceFile, reading: Reading) -> Subject:
        return Subject(
            unit=unit,
            unit_id=self._state.hierarchy.id_of(unit),
            inputs=own_input(unit, text_hash),
            sources={unit.path: source},
            reading=reading,
        )

    def _file_subject(self, unit: Unit, file: _OpenFile, tier: Tier | None, to_send: bool) -> Subject:
        text_hash = content_hash(file.content.unmasked_text)
        blobs = []
        if to_send:
            blobs = self._reviewed_texts.keep(text_hash, file.content)
        return self._subject(unit, text_hash, file.source, Reading("full", tier, blobs=blobs))

    def _aggregate_subject(self, unit: Unit, limits: PromptLimits, tier: Tier | None) -> Subject:
        hierarchy = self._state.hierarchy
        digest = self._digests.digest(unit, self._locator.source, limits.digest)
        return Subject(
            unit=unit,
            unit_id=hierarchy.id_of(unit),
            inputs=hierarchy.inputs(unit),
            sources=digest.sources,
            reading=Reading("digest", tier, share_seen=digest.share_seen),
            view=digest.text,
            aggregate=hierarchy.aggregate(unit),
        )

    def _with_context(self, subject: Subject, task: ReviewTask) -> Subject:
        """Adds prior findings, guidelines and what the sensors have established."""
        guidelines = self._state.guidelines_for(task.unit, self._kind)
        evidence = self._sensors.evidence(task.unit, subject.inputs)
        subject = self._prior_findings.add_to(subject, self._last_reviews(task))
        if task.last_check:
            subject = with_kept_findings(self._state, self._locator, subject, task.last_check)
        return replace(
            subject,
            rested_on=rechecks.changed_code(self._state.tree, subject.prior, self.references, self.read_context),
            guidelines=[replace(guideline, text=self._mask(guideline.text)) for guideline in guidelines],
            evidence=evidence,
            facts=self._sensors.facts(task.unit, evidence),
        )

    def _with_change(self, subject: Subject, task: ReviewTask, limits: PromptLimits) -> Subject:
        """Returns the subject as what changed since its last review where that is enough, else with that marked."""
        previous = subject.previous
        base = self._base_texts.get(subject.unit.path)
        if base:
            subject = replace(subject, moved=base.moved)
        if base and (previous is None or previous.own_hash != base.content_hash):
            return self._against_base(subject, task, SourceFile(subject.unit.path, self._mask(base.text)), limits)
        if previous is None:
            return subject
        if previous.own_hash == subject.inputs[0].content_hash:
            return self._as_recheck(subject, previous, task, limits)
        earlier_text = self._earlier_text(previous)
        if earlier_text is None:
            return subject
        earlier = SourceFile(subject.unit.path, earlier_text)
        subject = replace(subject, earlier=earlier)
        if task.may_be_incremental and (as_change := self._as_change(subject, previous, earlier, limits)):
            return as_change
        if task.may_be_incremental and (reformatted := self._in_later_layout(previous)):
            as_change = self._as_change(replace(subject, earlier=reformatted), previous, reformatted, limits)
            if as_change:
                return as_change
        return _with_change_marked(subject, earlier, limits)

    def _against_base(self, subject: Subject, task: ReviewTask, base: SourceFile, limits: PromptLimits) -> Subject:
        """A check asks what its own change did, also where the standing review has not caught up with the base."""
        previous = subject.previous
        if previous and task.may_be_incremental:
            reformatted = self._in_later_layout(previous)
            if reformatted and reformatted.text == base.text:
                as_change = self._as_change(replace(subject, earlier=base), previous, base, limits)
                return as_change or _with_change_marked(subject, base, limits)
        return _with_change_marked(subject, base, limits)

    def _in_later_layout(self, review: Review) -> SourceFile | None:
        """Returns the reviewed code as a formatter left it, if one ran before the edit."""
        tree = self._state.tree
        text = latest_layout_of(tree, review)
        if text is None:
            return None
        [masked] = tree.mask_versions([(review.unit.path, text)])
        return SourceFile(review.unit.path, masked)

    def _as_recheck(self, subject: Subject, previous: Review, task: ReviewTask, limits: PromptLimits) -> Subject:
        """Returns an unchanged file as the code around its findings in doubt, if those are all that it is read for."""
        if not task.may_be_incremental or not subject.rested_on:  # they have ended, and the grade is to be made anew
            return subject
        view = view_unchanged(subject.source, rechecks.lines_to_recheck(subject), limits)
        return self._shown_as(view, subject, previous) or subject

    def _as_change(
        self, subject: Subject, previous: Review, earlier: SourceFile, limits: PromptLimits
    ) -> Subject | None:
        last_reading = previous.reading or Reading("full")
        view = view_change(earlier, subject.source, last_reading.changed_lines, limits)
        return self._shown_as(view, subject, previous)

    def _shown_as(self, view: ChangeView | None, subject: Subject, previous: Review) -> Subject | None:
        """Returns the subject as an incremental reading, or None if the view is not enough."""
        if view is None:
            return None
        last_reading = previous.reading or Reading("full")
        if KIND_SPECS[self._kind].graded_by_sensors and _hides_new_evidence(subject, previous, view.shown):
            return None
        reading = Reading(
            mode="incremental",
            tier=last_reading.tier,
            from_hash=previous.own_hash,
            changed_lines=last_reading.changed_lines + view.changed_lines,
            blobs=subject.reading.blobs,
        )
        facts = [fact for fact in subject.facts if fact.line is None or fact.line in view.shown]
        return replace(subject, view=view.text, change=view, edits=view.edits, reading=reading, facts=facts)


def _with_change_marked(subject: Subject, earlier: SourceFile, limits: PromptLimits) -> Subject:
    """Returns the subject to be read in full. One that is too long for a call has its parts marked when it is cut."""
    if view := view_all_with_change(earlier, subject.source, limits):
        return replace(subject, earlier=earlier, view=view.text, change=view, edits=view.edits)
    return replace(subject, earlier=earlier, edits=line_edits(earlier.lines, subject.source.lines))


def _hides_new_evidence(subject: Subject, previous: Review, shown_lines: set[int]) -> bool:
    """A sensor finding that a review holds counts as seen by its reviewer, so its line must have been shown."""
    seen = {finding.fingerprint for finding in previous.sensor_findings}
    for evidence in subject.evidence:
        for finding in evidence.findings:
            if finding.fingerprint not in seen and finding.range and finding.range.start.line not in shown_lines:
                return True
    return False
