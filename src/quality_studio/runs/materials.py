"""Gathers from the working tree what a reviewer is shown of each unit. Everything that leaves here is masked."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

from quality_studio.formats.hashes import content_hash
from quality_studio.formats.layout import Unit
from quality_studio.formats.statement import Reading, Statement
from quality_studio.formats.words import Kind, Tier
from quality_studio.repo.secrets import mask
from quality_studio.repo.stat_cache import StatCache
from quality_studio.repo.text import decode
from quality_studio.review.change_view import view_change
from quality_studio.review.digest import Graph, build_digest
from quality_studio.review.identity import carry_forward
from quality_studio.review.page import Page
from quality_studio.review.sizes import Limits
from quality_studio.review.subject import Earlier, Subject
from quality_studio.standing.findings import page_reader
from quality_studio.standing.reviewed_texts import ReviewedTexts
from quality_studio.standing.survey import Survey
from quality_studio.units.functions import Function, functions_in
from quality_studio.units.hierarchy import own_input
from quality_studio.units.imports import FileImports, file_imports, import_graph
from quality_studio.units.syntax.grammars import language_of

_MOST_NEIGHBOURS = 40


@dataclass(frozen=True, slots=True)
class Task:
    """A unit that needs a reading."""

    unit: Unit
    earlier_file: str | None = None  # the sidecar of its last statement, perhaps under an old name
    may_be_incremental: bool = False


class Materials:
    def __init__(self, survey: Survey, kind: Kind) -> None:
        self.survey = survey
        self.kind = kind
        self.texts = ReviewedTexts(survey.repository)
        self._reviewed: dict[str, str] = {}
        self._digest_pages = page_reader(survey, remembered=400)

    def fetch_reviewed_texts(self, tasks: Iterable[Task]) -> None:
        """Asks git once, for all the files that need it."""
        wanted = (
            statement
            for task in tasks
            if task.earlier_file and task.unit.level == "file"
            for statement in self.survey.sidecars.versions(task.earlier_file)
            if task.may_be_incremental or not statement.reading
        )
        self._reviewed |= self.texts.find(wanted)

    @cached_property
    def graph(self) -> Graph:
        sources = self.survey.sources

        def learn(files: list[tuple[str, os.stat_result]]) -> Iterator[FileImports | None]:
            return (file_imports(path, mask(sources.text(path) or "")) for path, _ in files)

        paths = [path for path, source in self.survey.hierarchy.files.items() if source.content_hash]
        cache = StatCache[FileImports | None](self.survey.repository, "imports", FileImports | None)
        return Graph.of(import_graph(paths, sources.text, cache.look_up(filter(language_of, paths), learn).get))

    def neighbours(self, path: str) -> list[str]:
        """The files that a file imports, and those that they pass on."""
        direct = sorted(self.graph.imports.get(path, ()))
        further = (other for near in direct for other in sorted(self.graph.imports.get(near, ())))
        return [other for other in dict.fromkeys([*direct, *further]) if other != path][:_MOST_NEIGHBOURS]

    def in_todays_text(self, statement: Statement, page_of: Callable[[str], Page | None]) -> Statement:
        """The statement with its findings at today's lines, and without those whose code is gone."""
        moved = [finding for finding, _ in carry_forward(statement, page_of) if finding.range]
        return msgspec.structs.replace(statement, findings=moved)

    def subjects(self, tasks: Iterable[Task], limits: Limits, tier: Tier | None, *, to_send: bool) -> Iterator[Subject]:
        """Reads each unit as it is now, leaving out one that is gone. A text `to_send` is kept for the next time."""
        opened: _Opened | None = None
        for task in tasks:
            if task.unit.is_aggregate:
                yield self._aggregate(task, limits, tier)
                continue
            if opened is None or opened.path != task.unit.path:
                opened = _Opened(task.unit.path, self.survey.sources.data(task.unit.path) or b"")
            if "\0" in opened.text or not opened.text.strip():
                continue
            if task.unit.level == "file":
                yield self._file(task, opened, limits, tier, to_send)
            elif function := opened.functions.get(task.unit.symbol or ""):
                subject = self._start(task, function.content_hash, opened.page, Reading("full", tier))
                yield self._with_earlier(task, replace(subject, span=(function.start, function.end)))

    def _start(self, task: Task, text_hash: str, page: Page, reading: Reading) -> Subject:
        unit = task.unit
        guidelines = self.survey.guidelines_for(unit, self.kind)
        unit_id = self.survey.hierarchy.id_of(unit)
        return Subject(unit, unit_id, own_input(unit, text_hash), {unit.path: page}, reading, guidelines=guidelines)

    def _file(self, task: Task, opened: "_Opened", limits: Limits, tier: Tier | None, to_send: bool) -> Subject:
        text_hash = content_hash(opened.text)
        blobs = self.texts.blob_ids(opened.data, opened.text) if to_send else []
        if to_send:
            self.texts.keep(text_hash, opened.page.text)
        subject = self._with_earlier(
            task, self._start(task, text_hash, opened.page, Reading("full", tier, blobs=blobs))
        )
        previous = subject.previous
        if not (task.may_be_incremental and previous and previous.own_hash in self._reviewed):
            return subject
        before = previous.reading or Reading("full")
        old = Page(task.unit.path, self._reviewed[previous.own_hash])
        view = view_change(old, opened.page, before.changed_lines, limits)
        if view is None:
            return subject
        changed = before.changed_lines + view.changed_lines
        reading = Reading("incremental", before.tier, from_hash=previous.own_hash, changed_lines=changed, blobs=blobs)
        return replace(subject, view=view.text, reading=reading)

    def _aggregate(self, task: Task, limits: Limits, tier: Tier | None) -> Subject:
        unit, hierarchy = task.unit, self.survey.hierarchy
        members = {path: hierarchy.files[path].characters for path in hierarchy.files_of(unit)}
        manifests = [path for path in hierarchy.manifests_of(unit) if hierarchy.listed[path].category != "scope"]
        digest = build_digest(members, manifests, self.graph, self._digest_pages, limits.digest)
        subject = Subject(
            unit,
            hierarchy.id_of(unit),
            hierarchy.inputs(unit),
            digest.pages,
            Reading("digest", tier, share_seen=digest.share_seen),
            view=mask(digest.text),
            aggregate=hierarchy.aggregate(unit),
            guidelines=self.survey.guidelines_for(unit, self.kind),
        )
        return self._with_earlier(task, subject, self._digest_pages)

    def _with_earlier(
        self, task: Task, subject: Subject, page_of: Callable[[str], Page | None] | None = None
    ) -> Subject:
        versions = self.survey.sidecars.versions(task.earlier_file) if task.earlier_file else []
        if not versions:
            return subject
        earlier: dict[str, Earlier] = {}
        for statement in versions:
            for item in self._earlier(statement, subject, page_of or (lambda _: subject.page)):
                known = earlier.get(item.finding.fingerprint)
                if not known or not known.finding.range:
                    earlier[item.finding.fingerprint] = item
        threads = [thread for statement in versions for thread in statement.threads or ()]
        distinct = [thread for index, thread in enumerate(threads) if thread not in threads[:index]]
        previous = msgspec.structs.replace(versions[0], threads=distinct or None)
        return replace(subject, previous=previous, earlier=list(earlier.values()))

    def _earlier(
        self, statement: Statement, subject: Subject, page_of: Callable[[str], Page | None]
    ) -> Iterator[Earlier]:
        old = self._reviewed.get(statement.own_hash)
        unchanged = subject.unit.level == "file" and statement.own_hash == subject.inputs[0].content_hash
        reviewed = subject.page if unchanged else None if old is None else Page(subject.unit.path, old)
        for finding, mark in carry_forward(statement, page_of, subject.span, reviewed):
            decision = self.survey.triage.in_force(finding.fingerprint, finding.severity)
            if decision and self.survey.triage.dismisses(finding.fingerprint, finding.severity):
                yield Earlier(finding, mark, f"{decision.state}: {decision.reason}")
            else:
                yield Earlier(finding, mark, f"refuted: {mark.verdict_reason}" if mark.verdict == "refuted" else None)


class _Opened:
    """A file as it was read once, so that what is hashed is what is sent."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.text = decode(data)
        self.page = Page(path, mask(self.text))

    @cached_property
    def functions(self) -> dict[str, Function]:
        return functions_in(self.path, self.text)
