"""Which guidelines apply where, and why."""

from collections.abc import Sequence

from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.formats.words import Kind, Level
from quality_studio.guidelines.guideline import Guideline
from quality_studio.source.secrets import mask
from quality_studio.state.tree_state import TreeState
from quality_studio.system.text import printable


class GuidelineEntry(Record, frozen=True):
    id: str
    file: str
    enabled: bool
    kinds: tuple[Kind, ...]
    levels: tuple[Level, ...]
    paths: tuple[str, ...]
    priority: int
    text: str
    files: int  # the source files that its paths match


class Application(Record, frozen=True):
    level: Level
    path: str
    symbol: str | None
    kind: Kind
    guideline: str
    applies: bool
    why: str


def list_guidelines(states: TreeState) -> list[GuidelineEntry]:
    files = states.hierarchy.files
    return [
        GuidelineEntry(
            *(item.id, item.file, item.enabled, item.kinds, item.levels, item.paths, item.priority, mask(item.text)),
            files=sum(map(item.matches, files)) if item.paths else len(files),
        )
        for item in states.guidelines
    ]


def drift_under(states: TreeState, guidelines: list[Guideline]) -> int:
    """How many fresh statements would go into drift if these were the guidelines."""
    after = TreeState(states.hierarchy, states.index, guidelines, states.triage)
    states.hierarchy.load_functions({unit.path for unit, _ in states.index.summaries if unit.symbol})
    keys = [(unit, kind) for unit, kind in states.index.summaries if unit in states.hierarchy]
    moved = (key for key in keys if after.guidelines_for(*key) != states.guidelines_for(*key))
    return sum(states.status(*key).state == "fresh" and after.status(*key).state != "fresh" for key in moved)


def explain(states: TreeState, units: Sequence[Unit], kind: Kind) -> list[Application]:
    return [_application(states, guideline, unit, kind) for unit in units for guideline in states.guidelines]


def _application(states: TreeState, guideline: Guideline, unit: Unit, kind: Kind) -> Application:
    why_not = guideline.why_not(kind, unit.level, states.hierarchy.files_of(unit))
    where = f"its paths ({', '.join(guideline.paths)}) match" if guideline.paths else "it is for every path"
    why = why_not or f"it is for {kind} reviews at {unit.level} level, and {where}"
    return Application(unit.level, printable(unit.path), unit.symbol, kind, guideline.id, not why_not, why)
