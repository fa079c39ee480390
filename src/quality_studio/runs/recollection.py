"""What earlier statements said about a unit, placed in today's text."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, lru_cache, partial

import msgspec

from quality_studio.formats.decision import DISMISSED
from quality_studio.formats.finding import Finding, Mark
from quality_studio.formats.hashes import reviewed_hash
from quality_studio.formats.layout import Unit
from quality_studio.formats.statement import Statement
from quality_studio.formats.words import Kind, Level
from quality_studio.review.identity import carry_forward
from quality_studio.review.page import Page
from quality_studio.review.subject import Earlier, Subject
from quality_studio.standing.renames import Renames
from quality_studio.standing.reviewed_texts import ReviewedTexts
from quality_studio.standing.survey import Survey
from quality_studio.units.hierarchy import own_input


class Recollection:
    def __init__(self, survey: Survey, kind: Kind, page_of: Callable[[str], Page | None], renames: Renames) -> None:
        self._renames = renames
        self._survey = survey
        self._kind = kind
        self._page_of = page_of
        self._texts: dict[str, str] = {}
        self._findings_at = lru_cache(maxsize=4)(self._placed_findings)
        self._decided = frozenset(survey.triage.decisions)
        self._in_this_run: dict[tuple[str, Level, int], dict[str, Earlier]] = {}  # by path, level and text

    def fetch_texts(self, statements: list[Statement]) -> None:
        """Asks git, and gitleaks, once for all of them."""
        found = ReviewedTexts(self._survey.repository).find(statements)
        self._survey.masker.learn_texts((s.unit.path, found[s.own_hash]) for s in statements if s.own_hash in found)
        self._texts |= found

    def reviewed_page(self, statement: Statement, path: str) -> Page | None:
        text = self._texts.get(statement.own_hash)
        return None if text is None else Page(path, self._survey.masker.mask(text))

    def _versions(self, files: Iterable[str]) -> list[Statement]:
        return [self._survey.masker.scrubbed(found) for file in files for found in self._survey.sidecars.versions(file)]

    def recalled(self, subject: Subject, earlier_file: str | None) -> Subject:
        """The subject with its last statement, that statement's findings, and those of its file or its functions."""
        versions = self._versions([earlier_file] if earlier_file else [])
        earlier: dict[str, Earlier] = {}
        for statement in versions:
            unchanged = subject.unit.level == "file" and statement.own_hash == subject.inputs[0].content_hash
            reviewed = subject.page if unchanged else self.reviewed_page(statement, subject.unit.path)
            for finding, mark in carry_forward(
                statement, partial(self._today, statement, subject), subject.span, reviewed
            ):
                known = earlier.get(finding.fingerprint)
                if not known or not known.finding.range:
                    earlier[finding.fingerprint] = self._as_earlier(finding, mark)
        if subject.unit.symbol and not versions:
            earlier = self._inherited(subject)
        # A file and its functions report the same defects, which must not get two identities.
        placed = {} if subject.unit.is_aggregate else self._findings_at(subject.page, _other_level(subject), False)
        related = [item for fingerprint, item in placed.items() if fingerprint not in earlier]
        return replace(
            subject, previous=_merged(versions), earlier=list(earlier.values()), related=related, decided=self._decided
        )

    def _inherited(self, subject: Subject) -> dict[str, Earlier]:
        """What was found in this function while it, or its class, had another name."""
        change, inherited = msgspec.structs.replace, {}
        for fingerprint, item in self._findings_at(subject.page, "function", True).items():
            if subject.holds(item, subject.span):
                place = change(item.finding.locations[0], symbol_id=subject.unit.symbol)
                inherited[fingerprint] = replace(item, finding=change(item.finding, locations=[place]))
        return inherited

    def remember(self, subject: Subject, statement: Statement) -> None:
        """A statement of this run, for the calls on the same text at the other level that are still in flight."""
        for finding in () if subject.unit.is_aggregate else statement.findings:
            if finding.range:
                found = self._in_this_run.setdefault(_text_key(subject, subject.unit.level), {})
                found[finding.fingerprint] = self._as_earlier(finding, statement.mark(finding))

    def caught_up(self, subject: Subject) -> Subject:
        """The subject with what the other level has found since it was recalled."""
        if subject.unit.is_aggregate:
            return subject
        known = {item.finding.fingerprint for item in (*subject.earlier, *subject.related)}
        since = self._in_this_run.get(_text_key(subject, _other_level(subject)), {})
        return replace(subject, related=[*subject.related, *(since[key] for key in since if key not in known)])

    def _today(self, statement: Statement, subject: Subject, path: str) -> Page | None:
        """Today's text of the file that a statement knew under `path`."""
        if not subject.aggregate:
            return subject.page
        if path in self._survey.sources.listed or not statement.aggregate:
            return self._page_of(path)
        before = {member.path: member for member in statement.aggregate.members}
        for member in subject.aggregate.members if path in before else ():
            if member.path not in before:
                as_it_was = own_input(Unit("file", path), self._survey.hierarchy.hash_of(member.path) or "")
                if before[path].subject_hash.endswith(reviewed_hash(before[path].unit_id, as_it_was)):
                    return self._page_of(member.path)
        return None

    @cached_property
    def _with_findings(self) -> dict[tuple[str, Level], list[tuple[str, str | None]]]:
        """The sidecars that hold findings, each with its symbol, by today's path and level."""
        today = {head.path: unit.path for unit, (_, head) in self._renames.items()}
        found: dict[tuple[str, Level], list[tuple[str, str | None]]] = {}
        for file, head in self._survey.index.heads.values():
            if head.findings and head.kind == self._kind:
                found.setdefault((today.get(head.path, head.path), head.level), []).append((file, head.symbol))
        return found

    def _placed_findings(self, page: Page, level: Level, only_orphans: bool) -> dict[str, Earlier]:
        files = self._with_findings.get((page.path, level), ())
        present = self._survey.hierarchy.functions(page.path) if only_orphans and files else {}
        statements = self._versions(file for file, symbol in files if symbol not in present)
        moved = (item for statement in statements for item in carry_forward(statement, lambda _: page))
        return {finding.fingerprint: self._as_earlier(finding, mark) for finding, mark in moved if finding.range}

    def _as_earlier(self, finding: Finding, mark: Mark) -> Earlier:
        decision = self._survey.triage.in_force(finding.fingerprint, finding.severity)
        if decision and decision.state in DISMISSED:
            return Earlier(finding, mark, f"{decision.state}: {self._survey.masker.mask(decision.reason)}")
        return Earlier(
            finding, mark, f"refuted: {mark.verdict_reason or 'no reason given'}" if mark.verdict == "refuted" else None
        )


def _other_level(subject: Subject) -> Level:
    return "file" if subject.unit.symbol else "function"


def _text_key(subject: Subject, level: Level) -> tuple[str, Level, int]:
    return subject.unit.path, level, hash(subject.page.text)


def _merged(versions: list[Statement]) -> Statement | None:
    """One side of a conflict, with the discussions of both."""
    threads = [thread for statement in versions for thread in statement.threads or ()]
    distinct = [thread for index, thread in enumerate(threads) if thread not in threads[:index]]
    return msgspec.structs.replace(versions[0], threads=distinct or None) if versions else None
