"""Gathers from the working tree what a reviewer is shown of each unit. Everything that leaves here is masked."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from quality_studio.formats.hashes import content_hash
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Reading, Review
from quality_studio.formats.words import Kind, Tier
from quality_studio.index.imports import FileImports, ImportGraph, file_imports, import_graph
from quality_studio.index.languages import language_of
from quality_studio.review.change_view import view_change
from quality_studio.review.digest import build_digest
from quality_studio.review.sizes import PromptLimits
from quality_studio.review.subject import Subject
from quality_studio.runs.prior_findings import PriorFindings
from quality_studio.runs.sensor_results import SensorResults
from quality_studio.source.secrets import mask
from quality_studio.state.findings import source_reader
from quality_studio.state.renames import Renames
from quality_studio.state.reviewed_texts import ReviewedTexts
from quality_studio.state.working import WorkingState
from quality_studio.system.stat_cache import StatCache
from quality_studio.system.text import decode
from quality_studio.units.functions import Function, functions_in
from quality_studio.units.hierarchy import own_input
from quality_studio.units.source_file import SourceFile

_MOST_NEIGHBOURS = 40


@dataclass(frozen=True, slots=True)
class ReviewTask:
    """A unit that needs a reading."""

    unit: Unit
    earlier_file: str | None = None  # the sidecar of its last statement, perhaps under an old name
    may_be_incremental: bool = False


class _Opened:
    """A file as it was read once, so that what is hashed is what is sent."""

    def __init__(self, state: WorkingState, path: str) -> None:
        self.data = state.tree.unmasked_bytes(path) or b""
        self.text = decode(self.data)
        self.source = SourceFile(path, state.masker.mask_file(path, self.text))

    @cached_property
    def functions(self) -> dict[str, Function]:
        return functions_in(self.source.path, self.text)


class ContextBuilder:
    def __init__(self, state: WorkingState, kind: Kind, sensed: SensorResults, renames: Renames) -> None:
        self._state = state
        self._kind = kind
        self._sensed = sensed
        self._texts = ReviewedTexts(state.repository)
        self._digest_pages = source_reader(state, remembered=400)
        self.recollection = PriorFindings(state, kind, self._digest_pages, renames)

    def prepare(self, tasks: list[ReviewTask]) -> None:
        """Does at once, for all the tasks, what would otherwise start a process for each."""
        state, hierarchy = self._state, self._state.hierarchy
        units = [task.unit for task in tasks]
        state.masker.learn_files(
            {path for unit in units for path in (*hierarchy.files_of(unit), *hierarchy.manifests_of(unit))}
        )
        state.masker.learn_texts((guideline.file, guideline.text) for guideline in state.guidelines if tasks)
        self.recollection.fetch_texts(
            [
                review
                for task in tasks
                if task.earlier_file and task.unit.level == "file"
                for review in state.sidecars.versions(task.earlier_file)
                if task.may_be_incremental or not review.reading
            ]
        )

    @cached_property
    def graph(self) -> ImportGraph:
        sources = self._state.tree

        def learn(files: list[tuple[str, os.stat_result]]) -> Iterator[FileImports | None]:
            return (file_imports(path, mask(sources.unmasked_text(path) or "")) for path, _ in files)

        paths = [path for path, source in self._state.hierarchy.files.items() if source.content_hash]
        cache = StatCache[FileImports | None](self._state.repository, "imports", FileImports | None)
        return ImportGraph.of(
            import_graph(paths, sources.unmasked_text, cache.look_up(filter(language_of, paths), learn).get)
        )

    def neighbours(self, path: str) -> list[str]:
        """The files that a file imports, and those that they pass on."""
        direct = sorted(self.graph.imports.get(path, ()))
        further = (other for near in direct for other in sorted(self.graph.imports.get(near, ())))
        found = [other for other in dict.fromkeys([*direct, *further]) if other != path][:_MOST_NEIGHBOURS]
        self._state.masker.learn_files(found)
        return found

    def subjects(
        self, tasks: Iterable[ReviewTask], limits: PromptLimits, tier: Tier | None, *, to_send: bool
    ) -> Iterator[Subject]:
        """Reads each unit as it is now, leaving out one that is gone. A text `to_send` is kept for the next time."""
        opened: _Opened | None = None
        for task in tasks:
            if task.unit.is_aggregate:
                yield self._completed(self._aggregate(task.unit, limits, tier), task)
                continue
            if opened is None or opened.source.path != task.unit.path:
                opened = _Opened(self._state, task.unit.path)
            if "\0" in opened.text or not opened.text.strip():
                continue
            if task.unit.level == "file":
                subject = self._completed(self._file(task.unit, opened, tier, to_send), task)
                yield self._by_change(subject, limits) if task.may_be_incremental else subject
            elif function := opened.functions.get(task.unit.symbol or ""):
                subject = self._own(task.unit, function.content_hash, opened.source, Reading("full", tier))
                yield self._completed(replace(subject, span=(function.start, function.end)), task)

    def _own(self, unit: Unit, text_hash: str, source: SourceFile, reading: Reading) -> Subject:
        return Subject(
            unit, self._state.hierarchy.id_of(unit), own_input(unit, text_hash), {unit.path: source}, reading
        )

    def _file(self, unit: Unit, opened: _Opened, tier: Tier | None, to_send: bool) -> Subject:
        text_hash = content_hash(opened.text)
        if to_send:
            self._texts.keep(text_hash, opened.source.text)
        blobs = self._texts.blob_ids(opened.data, opened.text) if to_send else []
        return self._own(unit, text_hash, opened.source, Reading("full", tier, blobs=blobs))

    def _aggregate(self, unit: Unit, limits: PromptLimits, tier: Tier | None) -> Subject:
        hierarchy = self._state.hierarchy
        members = {path: hierarchy.files[path].characters for path in hierarchy.files_of(unit)}
        manifests = [path for path in hierarchy.manifests_of(unit) if hierarchy.listed[path].category != "scope"]
        digest = build_digest(members, manifests, self.graph, self._digest_pages, limits.digest)
        reading = Reading("digest", tier, share_seen=digest.share_seen)
        subject = Subject(unit, hierarchy.id_of(unit), hierarchy.inputs(unit), digest.sources, reading)
        return replace(subject, view=digest.text, aggregate=hierarchy.aggregate(unit))

    def _completed(self, subject: Subject, task: ReviewTask) -> Subject:
        evidence = self._sensed.evidence(task.unit, subject.inputs)
        return replace(
            self.recollection.recalled(subject, task.earlier_file),
            guidelines=self._state.guidelines_for(task.unit, self._kind),
            evidence=evidence,
            facts=self._sensed.facts(task.unit, evidence),
        )

    def _by_change(self, subject: Subject, limits: PromptLimits) -> Subject:
        """The subject as its change, where that is enough."""
        previous = subject.previous
        old = self.recollection.reviewed_page(previous, subject.unit.path) if previous else None
        if previous is None or old is None:
            return subject
        before = previous.reading or Reading("full")
        view = view_change(old, subject.source, before.changed_lines, limits)
        if view is None or (self._kind == "security" and _hides_new_evidence(subject, previous, view.shown)):
            return subject
        reading = Reading(
            "incremental",
            before.tier,
            from_hash=previous.own_hash,
            changed_lines=before.changed_lines + view.changed_lines,
            blobs=subject.reading.blobs,
        )
        facts = [fact for fact in subject.facts if fact.line is None or fact.line in view.shown]
        return replace(subject, view=view.text, reading=reading, facts=facts)


def _hides_new_evidence(subject: Subject, previous: Review, shown: set[int]) -> bool:
    """A sensor finding that a statement holds counts as seen by its reviewer."""
    seen = {finding.fingerprint for finding in previous.sensor_findings}
    new = (finding for item in subject.evidence for finding in item.findings if finding.fingerprint not in seen)
    return any(finding.range and finding.range.start.line not in shown for finding in new)
