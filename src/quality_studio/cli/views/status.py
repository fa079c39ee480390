"""States, coverage and scope."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from quality_studio.cli.output import Text, bold, dim, say, table, word
from quality_studio.cli.views.figures import bar
from quality_studio.formats.layout import Unit, folder_of, rolled_up
from quality_studio.formats.out_of_scope import OutOfScopeSummary
from quality_studio.formats.words import AGGREGATE_LEVELS, LEVELS, STATES
from quality_studio.source.out_of_scope import describe_out_of_scope
from quality_studio.source.paths import file_name
from quality_studio.state.orphans import Orphan
from quality_studio.state.status import CoverageSummary, Status
from quality_studio.state.tree_state import Coverage, CoverageCounter, UnitStatus
from quality_studio.system.text import count

_MOST_LISTED = 40  # more units than this are summed up by folder
_MOST_NAMED = 20


def show_status(status: Status, *, every_unit: bool) -> None:
    levels = {summary.level for summary in status.summaries if summary.units}
    if len(levels) > 1:
        listed = _show_tree(status, every_unit=every_unit)
    elif every_unit or len(status.units) <= _MOST_LISTED:
        listed = status.units
        _show_units([(unit.unit.name, unit) for unit in listed])
    else:
        listed = []
        _show_folders(status.units)
    if status.units:
        say()
    else:
        say("There is nothing to review here.")
    for summary in status.summaries:
        if summary.units:
            say(*_summary_line(summary), _findings_text(summary, status.units))
    not_fresh = [unit for unit in status.units if unit.state != "fresh"]
    _show_unlisted_reasons(not_fresh, listed)
    _show_footer(status)
    _show_next_step(not_fresh)


def coverage_text(summary: CoverageSummary) -> str:
    fresh = summary.states["fresh"]
    if summary.mean_of_fresh is None:
        return f"no fresh {summary.level} out of {summary.units:,}"
    if summary.units == 1:
        return f"{summary.mean_of_fresh:.0f}"
    return f"{summary.mean_of_fresh:.0f}, mean of {count(fresh, f'fresh {summary.level}')} out of {summary.units:,}"


def _summary_line(summary: CoverageSummary) -> Iterator[Text]:
    yield bold(f"{summary.kind}, {summary.level} level: ")
    yield coverage_text(summary)
    for state in STATES[1:]:
        if summary.states[state]:
            yield "; "
            yield word(state)._replace(text=f"{summary.states[state]:,} {state}")


def _findings_text(summary: CoverageSummary, units: list[UnitStatus]) -> str:
    """Counts the findings of stale reviews too: an edit can lift the mean, and ends no finding."""
    findings = 0
    severe = 0
    for unit in units:
        if unit.findings and unit.kind == summary.kind and unit.level == summary.level:
            findings += unit.findings
            severe += unit.severe_findings
    if not findings:
        return ""
    return f"; {count(findings, 'finding')} ({severe:,} critical or high)"


def _grade(unit: UnitStatus) -> Text:
    if unit.score is None:
        return dim("-")
    text = f"{unit.score} {unit.band}"
    if unit.score != unit.recorded_score:
        text += f" ({unit.recorded_score} as reviewed)"
    if unit.state != "fresh":
        return dim(f"was {text}")
    return text


def _remarks(unit: UnitStatus) -> str:
    remarks = []
    if unit.score_cause:
        remarks.append(f"(grade {unit.score_cause})")
    if unit.reason:
        remarks.append(unit.reason)
    return "; ".join(remarks)


def _show_units(named_units: list[tuple[str, UnitStatus]]) -> None:
    if not named_units:
        return
    has_several_kinds = len({unit.kind for _, unit in named_units}) > 1
    header = ["unit", "state", "grade", ">findings", ""]
    if has_several_kinds:
        header.insert(1, "kind")
    rows = []
    for name, unit in named_units:
        findings = ""
        if unit.findings or unit.score_cause:  # or the remark would seem to stand in this column
            findings = str(unit.findings)
        row: list[Text] = [name, word(unit.state), _grade(unit), findings, dim(_remarks(unit))]
        if has_several_kinds:
            row.insert(1, unit.kind)
        rows.append(row)
    table(header, rows)


def _show_tree(status: Status, *, every_unit: bool) -> list[UnitStatus]:
    """Lists each unit with its own review, and returns them. Levels are left out from the bottom until it is short."""
    counts = Counter(unit.level for unit in status.units)
    depth = len(LEVELS)
    while not every_unit and depth > 2 and sum(counts[level] for level in LEVELS[:depth]) > 5 * _MOST_LISTED:
        depth -= 1
    top = min(LEVELS.index(level) for level in counts)
    depth = max(depth, top + 1)
    modules = {unit.path for unit in status.units if unit.level == "module"}

    def place(unit: UnitStatus) -> tuple[str, ...]:
        folder = unit.unit.folder
        module = folder
        while module != "." and module not in modules:
            module = folder_of(module)
        return (module, folder, unit.path, "")[: LEVELS.index(unit.level)]

    def indented_name(unit: UnitStatus) -> str:
        name = unit.symbol or unit.unit.label
        if unit.level == "file" and "namespace" in counts:
            name = file_name(unit.path)
        return "  " * (LEVELS.index(unit.level) - top) + name

    listed = [unit for unit in status.units if unit.level in LEVELS[:depth]]
    listed.sort(key=place)
    _show_units([(indented_name(unit), unit) for unit in listed])
    if depth < len(LEVELS):
        say(dim(f"Units below {LEVELS[depth - 1]} level are not listed. --files lists them, as does a narrower path."))
    return listed


def _show_folders(units: list[UnitStatus]) -> None:
    """Sums up units of one level by folder, in a table for each kind."""
    if units[0].level in AGGREGATE_LEVELS:
        folders = [unit.path for unit in units]
    else:
        folders = [folder_of(unit.path) for unit in units]
    shown_as = rolled_up(set(folders), _MOST_LISTED)
    counters: dict[str, dict[str, CoverageCounter]] = defaultdict(lambda: defaultdict(CoverageCounter))
    findings: Counter[tuple[str, str]] = Counter()  # of stale reviews too, as in the line below the table
    for unit, folder in zip(units, folders, strict=True):
        counters[unit.kind][shown_as[folder]].add(unit)
        if unit.findings:
            findings[unit.kind, shown_as[folder]] += unit.findings
    for index, (kind, by_folder) in enumerate(counters.items()):
        if index:
            say()
        if len(counters) > 1:
            say(bold(kind))
        rows = [
            _folder_row(folder, by_folder[folder].coverage(), findings[kind, folder]) for folder in sorted(by_folder)
        ]
        table(["folder", "coverage", ">fresh", ">mean", ">findings", "not fresh"], rows)
    say(dim("--files lists each unit, as does a narrower path."))


def _folder_row(folder: str, coverage: Coverage, findings: int) -> list[Text]:
    fresh = coverage.states["fresh"]
    return [
        f"{folder}/",
        bar(fresh / coverage.units),
        f"{fresh:,}/{coverage.units:,}",
        dim("-") if coverage.mean_of_fresh is None else f"{coverage.mean_of_fresh:.0f}",
        str(findings or ""),
        ", ".join(f"{coverage.states[state]:,} {state}" for state in STATES[1:] if coverage.states[state]),
    ]


def _show_unlisted_reasons(units: list[UnitStatus], listed: list[UnitStatus]) -> None:
    """Says why units are invalid or unsupported, where the table had no line for them."""
    shown = set(listed)
    lines: dict[tuple[str, str, str | None], None] = {}  # a file that is unsupported is so in every kind
    for unit in units:
        if unit.state in ("invalid", "unsupported") and unit not in shown:
            lines[unit.state, unit.unit.label, unit.reason] = None
    for state, label, reason in list(lines)[:_MOST_NAMED]:
        say(word(state), f": {label}: {reason}")
    if len(lines) > _MOST_NAMED:
        say(dim(f"{len(lines) - _MOST_NAMED:,} more are invalid or unsupported; --files lists them."))


def show_scope_summary(summary: OutOfScopeSummary, hint: str = "`quality status --out-of-scope` says why.") -> None:
    sentences = list(describe_out_of_scope(summary))
    if sentences:
        say(dim(f"{sentences[0]} {hint}"))
    for sentence in sentences[1:]:
        say(dim(sentence))


def _show_footer(status: Status) -> None:
    show_scope_summary(status.out_of_scope_summary, hint="--out-of-scope says why.")
    if status.orphans:
        say(f"{count(status.orphans, 'sidecar')} without a unit. Reviews follow renames; see `quality prune`.")
    for note in status.notes:
        say(note)


def _show_next_step(not_fresh: list[UnitStatus]) -> None:
    due = [unit for unit in not_fresh if unit.state != "unsupported"]
    if not due:
        return
    first = min(due, key=lambda unit: (unit.state == "missing", unit.level != "file"))
    command = "quality estimate"
    if first.kind != "code":
        command += f" --kind {first.kind}"
    if first.level != "file":
        command += f" --level {first.level}"
    say(f"Next: `{command}` says what a review would cost.")


def show_out_of_scope(status: Status) -> None:
    if status.out_of_scope:
        table(["file", "category", "why"], [[file.path, file.category, file.reason] for file in status.out_of_scope])
    else:
        say("No listed file is out of scope here. Files that git ignores are never listed.")


def show_gate(failing: list[UnitStatus]) -> None:
    say(word("failed"), f": {count(len(failing), 'unit')} in a state that --fail-on names", err=True)
    table(["", ""], [[word(unit.state), unit.unit.label] for unit in failing[:_MOST_NAMED]], err=True)
    if len(failing) > _MOST_NAMED:
        say(dim(f"and {len(failing) - _MOST_NAMED:,} more"), err=True)


def show_orphans(orphans: list[Orphan], removed: int) -> None:
    if not orphans:
        say("Every sidecar has its unit.")
        return
    rows = []
    for orphan in orphans:
        name = Unit(orphan.level, orphan.path, orphan.symbol).name
        rows.append([orphan.level, name, orphan.kind, _fate(orphan, removed)])
    table(["level", "unit", "kind", ""], rows)
    if removed:
        say(f"Removed {count(removed, 'sidecar')}.")
    elif any(not orphan.renamed_to for orphan in orphans):
        say("`quality prune --yes` removes the sidecars that are not kept.")


def _fate(orphan: Orphan, removed: int) -> str:
    if orphan.renamed_to:
        return f"kept: the next review takes it to {orphan.renamed_to}"
    if removed:
        return "removed"
    return "gone, out of scope, or a spare copy"
