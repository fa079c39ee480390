"""States, coverage and scope."""

from collections import Counter
from collections.abc import Iterator

from quality_studio.cli.output import Text, bold, dim, say, table, word
from quality_studio.cli.views.figures import bar
from quality_studio.formats.layout import folder_of, rolled_up
from quality_studio.formats.words import AGGREGATE_LEVELS, LEVELS, STATES
from quality_studio.state.orphans import Orphan
from quality_studio.state.status import CoverageSummary, Status
from quality_studio.state.tree_state import Coverage, UnitStatus, coverage_of
from quality_studio.system.text import count

_LISTED = 40  # more units than this are summed up by folder
_NAMED = 20


def show_status(status: Status, *, every_unit: bool) -> None:
    listed = status.units
    if len({unit.level for unit in status.units}) > 1:
        listed = _tree(status, every_unit=every_unit)
    elif every_unit or len(status.units) <= _LISTED:
        _units([(unit.unit.name, unit) for unit in status.units])
    else:
        listed = []
        _folders(status.units)
    if status.units:
        say()
    else:
        say("There is nothing to review here.")
    for summary in status.summaries:
        if summary.units:
            say(*_summary(summary))
    _troubled(status.units, listed)
    _footer(status)


def coverage_text(summary: CoverageSummary) -> str:
    fresh = summary.states["fresh"]
    if summary.mean_of_fresh is None:
        return f"no fresh {summary.level} out of {summary.units:,}"
    if summary.units == 1:
        return f"{summary.mean_of_fresh:.0f}"
    return f"{summary.mean_of_fresh:.0f}, mean of {count(fresh, f'fresh {summary.level}')} out of {summary.units:,}"


def _summary(summary: CoverageSummary) -> Iterator[Text]:
    yield bold(f"{summary.kind}, {summary.level} level: ")
    yield coverage_text(summary)
    for state in STATES[1:]:
        if summary.states[state]:
            yield from ("; ", word(state)._replace(text=f"{summary.states[state]:,} {state}"))
    if summary.findings:
        yield f"; {count(summary.findings, 'finding')}"


def _grade(unit: UnitStatus) -> Text:
    if unit.score is None:
        return dim("-")
    text = f"{unit.score} {unit.band}" + f" ({unit.recorded_score} before triage)" * (unit.score != unit.recorded_score)
    return text if unit.state == "fresh" else dim(f"was {text}")


def _units(units: list[tuple[str, UnitStatus]]) -> None:
    kinds = len({unit.kind for _, unit in units}) > 1
    rows = [
        [name, *[unit.kind] * kinds, word(unit.state), _grade(unit), str(unit.findings or ""), dim(unit.reason or "")]
        for name, unit in units
    ]
    if rows:
        table(["unit", *["kind"] * kinds, "state", "grade", ">findings", ""], rows)


def _tree(status: Status, *, every_unit: bool) -> list[UnitStatus]:
    """Each line shows that unit's own statement. Levels are left out from the bottom until the tree is short."""
    counts = Counter(unit.level for unit in status.units)
    depth = len(LEVELS)
    while not every_unit and depth > 2 and sum(counts[level] for level in LEVELS[:depth]) > 5 * _LISTED:
        depth -= 1
    top = min(map(LEVELS.index, counts))
    depth = max(depth, top + 1)
    modules = {unit.path for unit in status.units if unit.level == "module"}

    def place(unit: UnitStatus) -> tuple[str, ...]:
        module = folder = unit.unit.folder
        while module != "." and module not in modules:
            module = folder_of(module)
        return (module, folder, unit.path, "")[: LEVELS.index(unit.level)]

    def name(unit: UnitStatus) -> str:
        own = unit.symbol or (
            unit.path.rpartition("/")[2] if unit.level == "file" and "namespace" in counts else unit.unit.label
        )
        return "  " * (LEVELS.index(unit.level) - top) + own

    listed = sorted((unit for unit in status.units if unit.level in LEVELS[:depth]), key=place)
    _units([(name(unit), unit) for unit in listed])
    if depth < len(LEVELS):
        say(dim(f"Units below {LEVELS[depth - 1]} level are not listed. --files lists them, as does a narrower path."))
    return listed


def _folders(units: list[UnitStatus]) -> None:
    by_folder: dict[str, list[UnitStatus]] = {}
    for unit in units:
        by_folder.setdefault(unit.path if unit.level in AGGREGATE_LEVELS else folder_of(unit.path), []).append(unit)
    groups: dict[str, dict[str, list[UnitStatus]]] = {}
    for folder, shown in rolled_up(set(by_folder), _LISTED).items():
        for unit in by_folder[folder]:
            groups.setdefault(unit.kind, {}).setdefault(shown, []).append(unit)
    for index, (kind, folders) in enumerate(groups.items()):
        if len(groups) > 1:
            if index:
                say()
            say(bold(kind))
        rows = (_folder_row(folder, coverage_of(folders[folder])) for folder in sorted(folders))
        table(["folder", "coverage", ">fresh", ">mean", ">findings", "not fresh"], rows)


def _folder_row(folder: str, found: Coverage) -> list[Text]:
    fresh = found.states["fresh"]
    return [
        f"{folder}/",
        bar(fresh / found.units),
        f"{fresh:,}/{found.units:,}",
        dim("-") if found.mean_of_fresh is None else f"{found.mean_of_fresh:.0f}",
        str(found.findings or ""),
        ", ".join(f"{found.states[state]:,} {state}" for state in STATES[1:] if found.states[state]),
    ]


def _troubled(units: list[UnitStatus], listed: list[UnitStatus]) -> None:
    """The reasons that the table had no line for."""
    shown = set(listed)
    bad = (unit for unit in units if unit.state in ("invalid", "unsupported") and unit not in shown)
    troubled = list({(unit.state, unit.unit.label, unit.reason): None for unit in bad})
    for state, label, reason in troubled[:_NAMED]:
        say(word(state), f": {label}: {reason}")
    if len(troubled) > _NAMED:
        say(dim(f"{len(troubled) - _NAMED:,} more are invalid or unsupported; --files lists them."))


def _footer(status: Status) -> None:
    if status.out_of_scope:
        categories = Counter(item.category for item in status.out_of_scope).most_common()
        listed = ", ".join(f"{number:,} {category}" for category, number in categories)
        say(dim(f"Out of scope: {listed}. --out-of-scope says why."))
    if status.orphans:
        say(f"{count(status.orphans, 'sidecar')} without a unit. Reviews follow renames; see `quality prune`.")
    for note in status.notes:
        say(note)
    waiting = (unit for unit in status.units if unit.state not in ("fresh", "unsupported"))
    due = min(waiting, key=lambda unit: (unit.state == "missing", unit.level != "file"), default=None)
    if due:
        flags = f" --kind {due.kind}" * (due.kind != "code") + f" --level {due.level}" * (due.level != "file")
        say(f"Next: `quality estimate{flags}` says what a review would cost.")


def show_out_of_scope(status: Status) -> None:
    if status.out_of_scope:
        table(["file", "category", "why"], [[item.path, item.category, item.reason] for item in status.out_of_scope])
    else:
        say("No listed file is out of scope here. Files that git ignores are never listed.")


def show_gate(failing: list[UnitStatus]) -> None:
    say(word("failed"), f": {count(len(failing), 'unit')} in a state that --fail-on names", err=True)
    table(["", ""], [[word(unit.state), unit.unit.label] for unit in failing[:_NAMED]], err=True)
    if len(failing) > _NAMED:
        say(dim(f"and {len(failing) - _NAMED:,} more"), err=True)


def show_orphans(orphans: list[Orphan], removed: int) -> None:
    if not orphans:
        say("Every sidecar has its unit.")
        return
    rows = [
        [item.level, item.path + f"#{item.symbol}" * bool(item.symbol), item.kind, _fate(item, removed)]
        for item in orphans
    ]
    table(["level", "unit", "kind", ""], rows)
    if removed:
        say(f"Removed {count(removed, 'sidecar')}.")
    elif any(not item.renamed_to for item in orphans):
        say("`quality prune --yes` removes the sidecars that are not kept.")


def _fate(orphan: Orphan, removed: int) -> str:
    if orphan.renamed_to:
        return f"kept: the next review takes it to {orphan.renamed_to}"
    return "removed" if removed else "gone, out of scope, or a spare copy"
