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
    description: str = ""
    text_from: str | None = None  # the file that it refers to


class Application(Record, frozen=True):
    level: Level
    path: str
    symbol: str | None
    kind: Kind
    guideline: str
    applies: bool
    why: str


def list_guidelines(state: TreeState) -> list[GuidelineEntry]:
    entries = []
    for guideline in state.guidelines:
        entry = GuidelineEntry(
            id=guideline.id,
            file=guideline.file,
            enabled=guideline.enabled,
            kinds=guideline.kinds,
            levels=guideline.levels,
            paths=guideline.paths,
            priority=guideline.priority,
            text=mask(guideline.text),
            files=count_matches(state, guideline),
            description=mask(guideline.description),
            text_from=printable(guideline.referenced[0]) if guideline.referenced else None,
        )
        entries.append(entry)
    return entries


def count_matches(state: TreeState, guideline: Guideline) -> int:
    """Returns how many source files the guideline's paths match."""
    if not guideline.paths:
        return len(state.hierarchy.files)
    return sum(1 for path in state.hierarchy.files if guideline.matches(path))


def drift_under(state: TreeState, guidelines: list[Guideline]) -> int:
    """Returns how many fresh reviews would go into drift if these were the guidelines."""
    after = state.with_guidelines(guidelines)
    state.hierarchy.load_functions({unit.path for unit, _ in state.reviews.summaries if unit.symbol})
    drifting = 0
    for unit, kind in state.reviews.summaries:
        if unit not in state.hierarchy or after.guidelines_for(unit, kind) == state.guidelines_for(unit, kind):
            continue
        if state.status(unit, kind).state == "fresh" and after.status(unit, kind).state != "fresh":
            drifting += 1
    return drifting


def explain(state: TreeState, units: Sequence[Unit], kind: Kind) -> list[Application]:
    """Says of each unit and each guideline whether it applies, and why."""
    applications = []
    for unit in units:
        for guideline in state.guidelines:
            why_not = guideline.why_not(kind, unit.level, state.hierarchy.files_of(unit))
            application = Application(
                level=unit.level,
                path=printable(unit.path),
                symbol=unit.symbol,
                kind=kind,
                guideline=guideline.id,
                applies=why_not is None,
                why=why_not or _why_it_applies(guideline, unit, kind),
            )
            applications.append(application)
    return applications


def _why_it_applies(guideline: Guideline, unit: Unit, kind: Kind) -> str:
    where = "it is for every path"
    if guideline.paths:
        where = f"its paths ({', '.join(guideline.paths)}) match"
    return f"it is for {kind} reviews at {unit.level} level, and {where}"
