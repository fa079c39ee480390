"""States, coverage and scope."""

from collections import Counter
from collections.abc import Iterator

from quality_studio.cli.output import Text, bar, bold, count, dim, say, table, word
from quality_studio.formats.layout import folder_of
from quality_studio.formats.words import LEVELS, STATES, State
from quality_studio.standing.overview import Orphan, Status, Summary
from quality_studio.standing.states import UnitStatus, coverage_of

_LISTED = 40  # more units than this are summed up by folder
_NAMED_IN_GATE = 20


def show_status(status: Status, *, every_unit: bool) -> None:
    if len({unit.level for unit in status.units}) > 1:
        _tree(status, every_unit=every_unit)
    elif every_unit or len(status.units) <= _LISTED:
        _units([(unit.unit.name, unit) for unit in status.units])
    else:
        _folders(status.units)
    if status.units:
        say()
    for summary in status.summaries:
        say(*_summary(summary))
    _footer(status)


def coverage_text(summary: Summary) -> str:
    fresh = summary.states["fresh"]
    if summary.mean_of_fresh is None:
        return f"no fresh {summary.level} out of {summary.units:,}"
    if summary.units == 1:
        return f"{summary.mean_of_fresh:.0f}"
    return f"{summary.mean_of_fresh:.0f}, mean of {count(fresh, f'fresh {summary.level}')} out of {summary.units:,}"


def _summary(summary: Summary) -> Iterator[Text]:
    yield bold(f"{summary.kind}, {summary.level} level: ")
    yield coverage_text(summary)
    for state in STATES[1:]:
        if summary.states[state]:
            yield from (f"; {summary.states[state]:,} ", word(state))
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


def _tree(status: Status, *, every_unit: bool) -> None:
    """Each line shows that unit's own statement. Levels are left out from the bottom until the tree is short."""
    counts = Counter(unit.level for unit in status.units)
    depth = len(LEVELS)
    while not every_unit and depth > 2 and sum(counts[level] for level in LEVELS[:depth]) > 5 * _LISTED:
        depth -= 1
    modules = {unit.path for unit in status.units if unit.level == "module"}

    def place(unit: UnitStatus) -> tuple[str, ...]:
        module = folder = unit.unit.folder
        while module != "." and module not in modules:
            module = folder_of(module)
        return (module, folder, unit.path, "")[: LEVELS.index(unit.level)]

    def name(unit: UnitStatus) -> str:
        own = unit.symbol or (unit.path.rpartition("/")[2] if unit.level == "file" else unit.unit.label)
        return "  " * LEVELS.index(unit.level) + own

    _units([(name(unit), unit) for unit in sorted(status.units, key=place) if unit.level in LEVELS[:depth]])
    if depth < len(LEVELS):
        say(dim(f"Units below {LEVELS[depth - 1]} level are not listed. --files lists them, as does a narrower path."))


def _folders(units: list[UnitStatus]) -> None:
    by_folder: dict[str, list[UnitStatus]] = {}
    for unit in units:
        by_folder.setdefault(folder_of(unit.path), []).append(unit)

    def cut(folder: str, depth: int) -> str:
        return "/".join(folder.split("/")[:depth])

    depth = 1
    deepest = max(folder.count("/") for folder in by_folder) + 1
    while depth < deepest and (
        len({cut(folder, depth + 1) for folder in by_folder}) <= _LISTED or len({cut(f, depth) for f in by_folder}) == 1
    ):
        depth += 1
    groups: dict[tuple[str, str], list[UnitStatus]] = {}
    for folder, members in by_folder.items():
        name = cut(folder, depth)
        for unit in members:
            groups.setdefault((name, unit.kind), []).append(unit)
    kinds = len({kind for _, kind in groups}) > 1
    present = {unit.state for unit in units}
    states: list[State] = [state for state in STATES if state in present or state in ("fresh", "stale", "missing")]
    rows: list[list[Text]] = []
    for folder, kind in sorted(groups):
        found = coverage_of(groups[folder, kind])
        share = found.states["fresh"] / found.units
        mean = dim("-") if found.mean_of_fresh is None else f"{found.mean_of_fresh:.0f}"
        counts = (f"{found.states[state]:,}" if found.states[state] else dim("·") for state in states)
        rows.append(
            [
                f"{folder}/",
                *[kind] * kinds,
                f"{bar(share)} {int(share * 100):3}%",
                *counts,
                mean,
                str(found.findings or ""),
            ]
        )
    table(
        ["folder", *["kind"] * kinds, "coverage", *(f">{state}" for state in states), ">mean of fresh", ">findings"],
        rows,
    )


def _footer(status: Status) -> None:
    troubled = [unit for unit in status.units if unit.state in ("invalid", "unsupported")]
    if len(status.units) > _LISTED:
        for unit in troubled[:10]:
            say(word(unit.state), f": {unit.unit.name}: {unit.reason}")
    if status.out_of_scope:
        categories = Counter(item.category for item in status.out_of_scope).most_common()
        listed = ", ".join(f"{number:,} {category}" for category, number in categories)
        say(dim(f"Out of scope: {listed}. --out-of-scope says why."))
    if status.orphans:
        say(f"{count(status.orphans, 'sidecar')} without a unit. Reviews follow renames; see `quality prune`.")
    for note in status.notes:
        say(note)
    due = next((unit for unit in status.units if unit.state not in ("fresh", "unsupported")), None)
    if due:
        flags = f" --kind {due.kind}" * (due.kind != "code") + f" --level {due.level}" * (due.level != "file")
        say(f"Next: `quality estimate{flags}` says what a review would cost.")


def show_out_of_scope(status: Status) -> None:
    table(["file", "category", "why"], [[item.path, item.category, item.reason] for item in status.out_of_scope])


def show_gate(failing: list[UnitStatus]) -> None:
    say(word("failed"), f": {count(len(failing), 'unit')} in a state that --fail-on names", err=True)
    table(["", ""], [[word(unit.state), unit.unit.label] for unit in failing[:_NAMED_IN_GATE]], err=True)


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
        say("`quality prune --yes` removes those that are gone.")


def _fate(orphan: Orphan, removed: int) -> str:
    if orphan.renamed_to:
        return f"kept: the next review takes it to {orphan.renamed_to}"
    return "removed" if removed else "gone, out of scope, or a spare copy"
