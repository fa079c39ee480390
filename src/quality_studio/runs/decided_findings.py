"""The decisions whose finding no review holds, placed in the texts that a run shows."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache

from quality_studio.findings.decided import in_other_file, in_own_file
from quality_studio.findings.holders import line_hash, unwrapped
from quality_studio.findings.identity import PriorFinding
from quality_studio.findings.placement import ReadSource
from quality_studio.formats.decision import Decision
from quality_studio.formats.words import Kind, Level
from quality_studio.runs.prior_findings import OTHER_LEVEL, as_prior
from quality_studio.state.working import WorkingState
from quality_studio.units.source_file import SourceFile

_NO_SKETCH = ""


class DecidedFindings:
    def __init__(self, state: WorkingState, kind: Kind, read_source: ReadSource) -> None:
        """`read_source` gives no text for a file that is out of scope."""
        self._state = state
        self._kind = kind
        self._read_source = read_source
        self._has_left: Callable[[Decision], bool] = lru_cache(maxsize=None)(self._has_left_its_file)
        self.in_file = lru_cache(maxsize=16)(self._place_in_file)

    @cached_property
    def _by_path(self) -> dict[str, list[Decision]]:
        triage = self._state.triage
        matched = {decision.fingerprint for decision in triage.matches.values()}
        by_path: dict[str, list[Decision]] = {}
        for decision in self._state.unheld_decisions:
            if decision.kind == self._kind and decision.fingerprint not in matched:
                by_path.setdefault(decision.path, []).append(decision)
        return by_path

    @cached_property
    def _by_line_hash(self) -> dict[str, list[Decision]]:
        """By the hashes of the lines around their code, which tell without parsing where it may have moved."""
        by_hash: dict[str, list[Decision]] = {}
        for decisions in self._by_path.values():
            for decision in decisions:
                if decision.code and decision.code.holder:
                    for short_hash in decision.code.holder.sketch.split():
                        by_hash.setdefault(short_hash, []).append(decision)
                elif decision.code and self._has_left(decision):
                    by_hash.setdefault(_NO_SKETCH, []).append(decision)
        return by_hash

    def _place_in_file(self, source: SourceFile, level: Level) -> list[PriorFinding]:
        """Returns the findings whose code is in this text, for a review at this level."""
        levels = (level, OTHER_LEVEL.get(level, level))
        findings = []
        for decision in self._by_path.get(source.path, ()):
            if decision.level in levels and (prior := in_own_file(decision, source)):
                findings.append(prior)
        for decision in self._may_have_moved_to(source):
            if decision.level in levels and (prior := in_other_file(decision, source)) and self._has_left(decision):
                findings.append(prior)
        return [self._with_reason(prior) for prior in findings]

    def _with_reason(self, prior: PriorFinding) -> PriorFinding:
        return replace(prior, dismissed=as_prior(self._state, prior.finding, prior.mark).dismissed)

    def _may_have_moved_to(self, source: SourceFile) -> list[Decision]:
        if not self._by_line_hash:
            return []
        hashes = {line_hash(statement) for statement in unwrapped(enumerate(source.lines, 1)).values()}
        decisions = {}
        for short_hash in self._by_line_hash.keys() & {*hashes, _NO_SKETCH}:
            for decision in self._by_line_hash[short_hash or _NO_SKETCH]:
                if decision.path != source.path:
                    decisions[decision.fingerprint] = decision
        return [decisions[fingerprint] for fingerprint in sorted(decisions)]

    def _has_left_its_file(self, decision: Decision) -> bool:
        """Code that is still there was copied, and a decision on a file that is out of scope stays with it."""
        if source := self._read_source(decision.path):
            return in_own_file(decision, source) is None
        return self._state.tree.is_gone(decision.path)
