"""How a change moved grades and states."""

from collections.abc import Iterator
from typing import Any

from quality_studio.changes import reach
from quality_studio.changes.aggregates import Aggregates
from quality_studio.changes.commit_pair import CommitPair, Held, Pair, exists, is_source
from quality_studio.formats.change import GradeMove, UnitState
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import KINDS, Kind, State
from quality_studio.source.secrets import mask
from quality_studio.state.committed import CommitState
from quality_studio.state.summaries import BrokenSidecar
from quality_studio.system.text import one_line, printable


def shown(text: str) -> str:
    """Text from a commit, fit to be stored."""
    return printable(one_line(mask(text), 500))


def naming(unit: Unit, kind: Kind) -> dict[str, Any]:
    return {"level": unit.level, "unit_path": printable(unit.path), "symbol": unit.symbol, "kind": kind}


def grade_moves(change: CommitPair) -> Iterator[GradeMove]:
    for pair in change.pairs:
        before = change.before.score(pair.old.summary).score if change.before and pair.old else None
        after = change.after.score(pair.new.summary).score if pair.new else None
        if before != after:
            lower = before is not None and after is not None and after < before
            note = _grade_note(change, pair)
            yield GradeMove(**naming(pair.unit, pair.kind), before=before, after=after, regression=lower, note=note)


def _grade_note(change: CommitPair, pair: Pair) -> str | None:
    if pair.old is None:
        return "first review"
    if pair.new is None:
        return why_lost(change, pair)
    return "by triage" if pair.old.summary.score == pair.new.summary.score else None


def why_lost(change: CommitPair, pair: Pair) -> str:
    """Why nothing speaks for the unit any more."""
    if not exists(change.after, pair.unit):
        source = change.after.listed.get(pair.unit.path)
        return (
            shown(f"out of scope: {source.reason}") if source and source.category else f"the {pair.unit.level} is gone"
        )
    found = change.after.index.find(pair.unit, pair.kind)
    return shown(found[1].reason) if found and isinstance(found[1], BrokenSidecar) else "its sidecar was deleted"


def covers(side: CommitState, unit: Unit, held: Held) -> bool:
    """Whether a statement on a file or function is on this commit's text, under whatever name."""
    if held.summary.unit == unit:
        return side.hierarchy.holds(unit, held.summary.inputs)
    now = side.hierarchy.inputs(unit)[0].content_hash if unit.symbol else side.hash_of(unit.path)
    return now == held.review.own_hash


def _state(side: CommitState, unit: Unit, held: Held) -> tuple[State, str | None]:
    if held.summary.unit == unit and unit in side.hierarchy:
        status = side.status(unit, held.summary.kind)
        return status.state, status.reason
    return "fresh" if covers(side, unit, held) else "stale", None


def newly_stale(change: CommitPair) -> Iterator[UnitState]:
    before = change.before
    if before is None:
        return
    aggregates = Aggregates(change, before)
    for unit, kind, old, new in change.pairs:
        if not old or not new:
            continue
        if unit.is_aggregate:
            state, reason = aggregates.state_after(old, new)
        elif exists(before, old.summary.unit) and _state(before, old.summary.unit, old)[0] == "fresh":
            state, reason = _state(change.after, unit, new)
        else:
            continue
        if state != "fresh":
            yield UnitState(**naming(unit, kind), state=state, reason=reason and shown(reason))


def unreviewed(change: CommitPair) -> Iterator[UnitState]:
    """Changed code needs a fresh file statement on code, and in each kind in which the file had one before."""
    paths = sorted(change.changed_code & change.after.listed.keys())
    hidden = _hidden(change, paths)
    for path in paths:
        unit, source = Unit("file", path), change.after.listed[path]
        if path in hidden:
            reason = shown(f"this change also takes it out of scope: {source.reason}")
            yield UnitState(**naming(unit, "code"), state="unsupported", reason=reason)
        for kind in KINDS if is_source(source) else ():
            if kind == "code" or (change.before and change.before.index.find(Unit("file", change.former(path)), kind)):
                status = change.after.status(unit, kind)
                if status.state != "fresh":
                    yield UnitState(
                        **naming(unit, kind), state=status.state, reason=status.reason and shown(status.reason)
                    )


def _hidden(change: CommitPair, paths: list[str]) -> set[str]:
    """The changed files that would be source, had the same change not excused them. None may pass its own gate."""
    listed = change.after.listed
    excused = [path for path in paths if listed[path].category not in (None, "empty", "link", "submodule")]
    hidden = {path for path in excused if is_source(change.source_before(path))}
    added = change.after.tree.entries(path for path in excused if change.source_before(path) is None)
    if change.before and added:
        earlier, later = reach.verdicts_by(change.before, added), reach.verdicts_by(change.after, added)
        hidden |= {path for path in added if earlier[path] in ("source", "forced") and not isinstance(later[path], str)}
    return hidden
