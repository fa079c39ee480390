"""Gathers from the working tree what a reviewer is shown of each unit. Everything that leaves here is masked."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import msgspec

from quality_studio.formats.decision import DISMISSED
from quality_studio.formats.finding import Finding, Mark
from quality_studio.formats.hashes import content_hash, reviewed_hash
from quality_studio.formats.layout import Unit
from quality_studio.formats.statement import Reading, Statement
from quality_studio.formats.words import Kind, Level, Tier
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
                yield self._with_related(self._file(task, opened, limits, tier, to_send), opened)
            elif function := opened.functions.get(task.unit.symbol or ""):
                subject = self._start(task, function.content_hash, opened.page, Reading("full", tier))
                subject = self._with_earlier(task, replace(subject, span=(function.start, function.end)))
                yield self._with_related(subject, opened)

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
        return self._with_earlier(task, subject)

    def _page_of(self, statement: Statement, subject: Subject, path: str) -> Page | None:
        """Today's text of the file that a statement knew under `path`."""
        if not subject.aggregate:
            return subject.page
        if path in self.survey.sources.listed or not statement.aggregate:
            return self._digest_pages(path)
        before = {member.path: member for member in statement.aggregate.members}
        for member in subject.aggregate.members if path in before else ():
            if member.path not in before:
                as_it_was = own_input(Unit("file", path), self.survey.hierarchy.hash_of(member.path) or "")
                if before[path].subject_hash.endswith(reviewed_hash(before[path].unit_id, as_it_was)):
                    return self._digest_pages(member.path)
        return None

    @cached_property
    def _with_findings(self) -> dict[tuple[str, Level], list[str]]:
        """The sidecars that hold findings, by path and level."""
        found: dict[tuple[str, Level], list[str]] = {}
        for file, head in self.survey.index.heads.values():
            if head.findings and head.kind == self.kind:
                found.setdefault((head.path, head.level), []).append(file)
        return found

    def _with_related(self, subject: Subject, opened: "_Opened") -> Subject:
        """A file and its functions report the same defects, which must not get two identities."""
        other: Level = "file" if subject.unit.symbol else "function"
        if other not in opened.findings:
            files = self._with_findings.get((opened.path, other), ())
            statements = (statement for file in files for statement in self.survey.sidecars.versions(file))
            moved = (item for statement in statements for item in carry_forward(statement, lambda _: opened.page))
            opened.findings[other] = [self._as_earlier(finding, mark) for finding, mark in moved if finding.range]
        own = {item.finding.fingerprint for item in subject.earlier}
        related = {item.finding.fingerprint: item for item in opened.findings[other]}
        return replace(subject, related=[related[key] for key in related if key not in own]) if related else subject

    def _with_earlier(self, task: Task, subject: Subject) -> Subject:
        versions = self.survey.sidecars.versions(task.earlier_file) if task.earlier_file else []
        if not versions:
            return subject
        earlier: dict[str, Earlier] = {}
        for statement in versions:
            page_of = partial(self._page_of, statement, subject)
            for finding, mark in carry_forward(
                statement, page_of, subject.span, self._reviewed_page(statement, subject)
            ):
                known = earlier.get(finding.fingerprint)
                if not known or not known.finding.range:
                    earlier[finding.fingerprint] = self._as_earlier(finding, mark)
        threads = [thread for statement in versions for thread in statement.threads or ()]
        distinct = [thread for index, thread in enumerate(threads) if thread not in threads[:index]]
        previous = msgspec.structs.replace(versions[0], threads=distinct or None)
        return replace(subject, previous=previous, earlier=list(earlier.values()))

    def _reviewed_page(self, statement: Statement, subject: Subject) -> Page | None:
        if subject.unit.level == "file" and statement.own_hash == subject.inputs[0].content_hash:
            return subject.page
        text = self._reviewed.get(statement.own_hash)
        return None if text is None else Page(subject.unit.path, text)

    def _as_earlier(self, finding: Finding, mark: Mark) -> Earlier:
        decision = self.survey.triage.in_force(finding.fingerprint, finding.severity)
        if decision and decision.state in DISMISSED:
            return Earlier(finding, mark, f"{decision.state}: {decision.reason}")
        return Earlier(finding, mark, f"refuted: {mark.verdict_reason}" if mark.verdict == "refuted" else None)


class _Opened:
    """A file as it was read once, so that what is hashed is what is sent."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.text = decode(data)
        self.page = Page(path, mask(self.text))
        self.findings: dict[Level, list[Earlier]] = {}

    @cached_property
    def functions(self) -> dict[str, Function]:
        return functions_in(self.path, self.text)
