"""What earlier statements said about a unit, placed in today's text."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, lru_cache, partial

import msgspec

from quality_studio.formats.decision import DISMISSED
from quality_studio.formats.finding import Finding, Mark
from quality_studio.formats.hashes import reviewed_hash
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind, Level
from quality_studio.review.identity import carry_forward
from quality_studio.review.subject import PriorFinding, Subject
from quality_studio.state.renames import Renames
from quality_studio.state.reviewed_texts import ReviewedTexts
from quality_studio.state.working import WorkingState
from quality_studio.units.hierarchy import own_input
from quality_studio.units.source_file import SourceFile


class PriorFindings:
    def __init__(
        self, state: WorkingState, kind: Kind, read_source: Callable[[str], SourceFile | None], renames: Renames
    ) -> None:
        self._renames = renames
        self._state = state
        self._kind = kind
        self._page_of = read_source
        self._texts: dict[str, str] = {}
        self._findings_at = lru_cache(maxsize=4)(self._placed_findings)
        self._decided = frozenset(state.triage.decisions)
        self._in_this_run: dict[tuple[str, Level, int], dict[str, PriorFinding]] = {}  # by path, level and text

    def fetch_texts(self, reviews: list[Review]) -> None:
        """Asks git, and gitleaks, once for all of them."""
        found = ReviewedTexts(self._state.repository).find(reviews)
        self._state.masker.learn_texts((s.unit.path, found[s.own_hash]) for s in reviews if s.own_hash in found)
        self._texts |= found

    def reviewed_page(self, review: Review, path: str) -> SourceFile | None:
        text = self._texts.get(review.own_hash)
        return None if text is None else SourceFile(path, self._state.masker.mask(text))

    def _versions(self, files: Iterable[str]) -> list[Review]:
        return [self._state.masker.scrubbed(found) for file in files for found in self._state.sidecars.versions(file)]

    def recalled(self, subject: Subject, earlier_file: str | None) -> Subject:
        """The subject with its last statement, that statement's findings, and those of its file or its functions."""
        versions = self._versions([earlier_file] if earlier_file else [])
        earlier: dict[str, PriorFinding] = {}
        for review in versions:
            unchanged = subject.unit.level == "file" and review.own_hash == subject.inputs[0].content_hash
            reviewed = subject.source if unchanged else self.reviewed_page(review, subject.unit.path)
            for finding, mark in carry_forward(review, partial(self._today, review, subject), subject.span, reviewed):
                known = earlier.get(finding.fingerprint)
                if not known or not known.finding.range:
                    earlier[finding.fingerprint] = self._as_earlier(finding, mark)
        if subject.unit.symbol and not versions:
            earlier = self._inherited(subject)
        # A file and its functions report the same defects, which must not get two identities.
        placed = {} if subject.unit.is_aggregate else self._findings_at(subject.source, _other_level(subject), False)
        related = [item for fingerprint, item in placed.items() if fingerprint not in earlier]
        return replace(
            subject, previous=_merged(versions), earlier=list(earlier.values()), related=related, decided=self._decided
        )

    def _inherited(self, subject: Subject) -> dict[str, PriorFinding]:
        """What was found in this function while it, or its class, had another name."""
        change, inherited = msgspec.structs.replace, {}
        for fingerprint, item in self._findings_at(subject.source, "function", True).items():
            if subject.holds(item, subject.span):
                place = change(item.finding.locations[0], symbol_id=subject.unit.symbol)
                inherited[fingerprint] = replace(item, finding=change(item.finding, locations=[place]))
        return inherited

    def remember(self, subject: Subject, review: Review) -> None:
        """A statement of this run, for the calls on the same text at the other level that are still in flight."""
        for finding in () if subject.unit.is_aggregate else review.findings:
            if finding.range:
                found = self._in_this_run.setdefault(_text_key(subject, subject.unit.level), {})
                found[finding.fingerprint] = self._as_earlier(finding, review.mark(finding))

    def caught_up(self, subject: Subject) -> Subject:
        """The subject with what the other level has found since it was recalled."""
        if subject.unit.is_aggregate:
            return subject
        known = {item.finding.fingerprint for item in (*subject.earlier, *subject.related)}
        since = self._in_this_run.get(_text_key(subject, _other_level(subject)), {})
        return replace(subject, related=[*subject.related, *(since[key] for key in since if key not in known)])

    def _today(self, review: Review, subject: Subject, path: str) -> SourceFile | None:
        """Today's text of the file that a statement knew under `path`."""
        if not subject.aggregate:
            return subject.source
        if path in self._state.tree.listed or not review.aggregate:
            return self._page_of(path)
        before = {member.path: member for member in review.aggregate.members}
        for member in subject.aggregate.members if path in before else ():
            if member.path not in before:
                as_it_was = own_input(Unit("file", path), self._state.hierarchy.hash_of(member.path) or "")
                if before[path].subject_hash.endswith(reviewed_hash(before[path].unit_id, as_it_was)):
                    return self._page_of(member.path)
        return None

    @cached_property
    def _with_findings(self) -> dict[tuple[str, Level], list[tuple[str, str | None]]]:
        """The sidecars that hold findings, each with its symbol, by today's path and level."""
        today = {summary.path: unit.path for unit, (_, summary) in self._renames.items()}
        found: dict[tuple[str, Level], list[tuple[str, str | None]]] = {}
        for file, summary in self._state.index.summaries.values():
            if summary.findings and summary.kind == self._kind:
                found.setdefault((today.get(summary.path, summary.path), summary.level), []).append(
                    (file, summary.symbol)
                )
        return found

    def _placed_findings(self, source: SourceFile, level: Level, only_orphans: bool) -> dict[str, PriorFinding]:
        files = self._with_findings.get((source.path, level), ())
        present = self._state.hierarchy.functions(source.path) if only_orphans and files else {}
        reviews = self._versions(file for file, symbol in files if symbol not in present)
        moved = (item for review in reviews for item in carry_forward(review, lambda _: source))
        return {finding.fingerprint: self._as_earlier(finding, mark) for finding, mark in moved if finding.range}

    def _as_earlier(self, finding: Finding, mark: Mark) -> PriorFinding:
        decision = self._state.triage.in_force(finding.fingerprint, finding.severity)
        if decision and decision.state in DISMISSED:
            return PriorFinding(finding, mark, f"{decision.state}: {self._state.masker.mask(decision.reason)}")
        return PriorFinding(
            finding, mark, f"refuted: {mark.verdict_reason or 'no reason given'}" if mark.verdict == "refuted" else None
        )


def _other_level(subject: Subject) -> Level:
    return "file" if subject.unit.symbol else "function"


def _text_key(subject: Subject, level: Level) -> tuple[str, Level, int]:
    return subject.unit.path, level, hash(subject.source.text)


def _merged(versions: list[Review]) -> Review | None:
    """One side of a conflict, with the discussions of both."""
    threads = [thread for review in versions for thread in review.threads or ()]
    distinct = [thread for index, thread in enumerate(threads) if thread not in threads[:index]]
    return msgspec.structs.replace(versions[0], threads=distinct or None) if versions else None
