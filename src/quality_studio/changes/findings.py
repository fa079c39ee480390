"""New, resolved and persisting findings, by fingerprint."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from msgspec.structs import replace

from quality_studio.changes.commit_pair import CommitPair, Held, Pair
from quality_studio.changes.units import covers, naming, shown, why_lost
from quality_studio.formats import layout
from quality_studio.formats.change import ChangedFinding, FindingsDelta
from quality_studio.formats.finding import Finding
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import SEVERITIES, Kind
from quality_studio.review.identity import carry_forward
from quality_studio.source.secrets import mask
from quality_studio.state.committed import CommitState
from quality_studio.system.text import printable
from quality_studio.units.source_file import SourceFile

_Key = tuple[Kind, str]


def _findings(held: Held | None) -> list[Finding]:
    return [*held.review.findings, *held.review.sensor_findings] if held else []


def _excuse(side: CommitState, held: Held, finding: Finding) -> str | None:
    """Why a finding does not count, if it does not."""
    mark = held.review.mark(finding)
    if side.triage.dismisses(finding.fingerprint, finding.severity):
        return side.triage.state(finding.fingerprint, finding.severity)
    return "refuted" if mark.verdict == "refuted" else "unverified" if mark.unverified else None


class Findings:
    def __init__(self, change: CommitPair) -> None:
        self._change = change
        self._page = cache(self._read_page)
        self._placed: dict[tuple[str, bool], dict[str, Finding]] = {}

    def delta(self) -> FindingsDelta:
        pairs = self._change.pairs
        before = {(p.kind, found.fingerprint): (p.old, found) for p in pairs if p.old for found in _findings(p.old)}
        after = {(pair.kind, found.fingerprint) for pair in pairs for found in _findings(pair.new)}
        new: list[ChangedFinding] = []
        resolved: list[ChangedFinding] = []
        persisting: list[ChangedFinding] = []
        for pair in pairs:
            for found in _findings(pair.new):
                if earlier := before.get((pair.kind, found.fingerprint)):
                    persisting += self._kept(pair, found, *earlier)
                else:
                    new.append(self._new(pair, found))
            for found in _findings(pair.old):
                if (pair.kind, found.fingerprint) not in after:
                    is_resolved, item = self._dropped(pair, found)
                    (resolved if is_resolved else persisting).append(item)
        standing = {_key(item) for item in persisting}
        return FindingsDelta(_once(new), _once(i for i in resolved if _key(i) not in standing), _once(persisting))

    def _new(self, pair: Pair, finding: Finding) -> ChangedFinding:
        assert pair.new
        item, excuse = self._listed(pair, pair.new, finding), _excuse(self._change.after, pair.new, finding)
        baseline = pair.old is None and not self._is_changed(pair.unit, item.path)
        return replace(item, baseline=baseline, gates=not baseline and not excuse, note=excuse or item.note)

    def _is_changed(self, unit: Unit, path: str) -> bool:
        change = self._change
        if unit.is_aggregate:
            return any(layout.is_within(changed, path) for changed in change.changed_code)
        if unit.path not in change.changed_code or not unit.symbol or not change.before:
            return unit.path in change.changed_code
        was = change.before.hierarchy.functions(change.former(unit.path)).get(unit.symbol)
        now = change.after.hierarchy.functions(unit.path).get(unit.symbol)
        return not was or not now or was.content_hash != now.content_hash

    @cached_property
    def _touched(self) -> set[str]:
        return {item.path for item in self._change.files}

    def _kept(self, pair: Pair, finding: Finding, held: Held, earlier: Finding) -> Iterator[ChangedFinding]:
        """Nothing for a finding that the change had no part in."""
        change = self._change
        assert pair.new and change.before
        was, now = _excuse(change.before, held, earlier), _excuse(change.after, pair.new, finding)
        note = now or (was and f"reopened: it was {was}")
        if earlier.severity != finding.severity:
            note = note or f"it was {earlier.severity}"
        if was != now or pair.new.file in change.new.sidecars or self._path(pair.unit, finding) in self._touched:
            item = self._listed(pair, pair.new, finding)
            yield replace(item, note=note or item.note)

    def _dropped(self, pair: Pair, finding: Finding) -> tuple[bool, ChangedFinding]:
        """It has left the sidecars. It is resolved if its code is gone, or a review of today's text let it go."""
        change, new = self._change, pair.new
        assert pair.old
        path = self._path(pair.unit, finding)
        placed = self._place(pair.unit, pair.old).get(finding.fingerprint)
        gone = placed.range is None if placed else path != "." and not change.after.tree.entry(path)
        if gone:
            return True, _item(pair, finding, path, finding)
        item = _item(pair, finding, path, placed or finding)
        if new is None:
            return False, replace(item, note=f"no longer tracked ({why_lost(change, pair)}), but not resolved")
        if not pair.unit.is_aggregate and not covers(change.after, pair.unit, new):
            return False, replace(item, note="dropped by a stale statement, but not resolved")
        security = new.review.security
        if finding.source and not any(
            sensor.id == finding.source.sensor_id and sensor.verdict != "unavailable"
            for sensor in (security.sensors if security else ())
        ):
            return False, replace(item, note=shown(f"{finding.source.sensor_id} did not check it again"))
        return True, replace(item, note="withdrawn by the reviewer; its code is still there" if placed else None)

    def _path(self, unit: Unit, finding: Finding) -> str:
        return self._change.later(finding.locations[0].path) if finding.locations else unit.path

    def _listed(self, pair: Pair, held: Held, finding: Finding) -> ChangedFinding:
        """At its line in the later commit."""
        path = self._path(pair.unit, finding)
        if pair.unit.level == "file" and covers(self._change.after, pair.unit, held):
            return _item(pair, finding, path, finding)
        placed = self._place(pair.unit, held).get(finding.fingerprint)
        item = _item(pair, finding, path, placed)
        return replace(item, note="its code is gone; a review will tell") if placed and not placed.range else item

    def _place(self, unit: Unit, held: Held) -> dict[str, Finding]:
        """The findings whose code is known, in the later commit: with no range where it is gone."""
        key = held.file, held.review is self._change.after.reviews.get(held.file)
        if key not in self._placed:
            function = self._change.after.hierarchy.functions(unit.path).get(unit.symbol) if unit.symbol else None
            span = (function.start, function.end) if function else None
            moved = carry_forward(held.review, self._page, span, self._reviewed_page(held))
            self._placed[key] = {finding.fingerprint: finding for finding, _ in moved}
        return self._placed[key]

    def _read_page(self, path: str) -> SourceFile | None:
        path = self._change.later(path)
        text = self._change.after.text(path)
        return None if text is None else SourceFile(path, mask(text))

    def _reviewed_page(self, held: Held) -> SourceFile | None:
        """Upstream's findings may tell their code only through the text that was reviewed."""
        before, path = self._change.before, held.summary.path
        if before and not held.review.reading and before.hash_of(path) == held.review.own_hash:
            return SourceFile(path, mask(before.text(path) or ""))
        return None


def _item(pair: Pair, finding: Finding, path: str, placed: Finding | None) -> ChangedFinding:
    return ChangedFinding(
        **naming(pair.unit, pair.kind),
        fingerprint=finding.fingerprint,
        path=printable(path),
        line=placed.range.start.line if placed and placed.range else None,
        severity=finding.severity,
        title=shown(finding.title),
    )


def _key(item: ChangedFinding) -> _Key:
    return item.kind, item.fingerprint


def _once(items: Iterable[ChangedFinding]) -> list[ChangedFinding]:
    """Worst first. A function and its file may both have reported it."""
    ranked = sorted(items, key=lambda item: (item.gates, item.line is not None, item.level == "file"))
    once = {_key(item): item for item in ranked}.values()
    return sorted(once, key=lambda item: (SEVERITIES.index(item.severity), item.path, item.line or 0, _key(item)))
