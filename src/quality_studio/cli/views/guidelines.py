"""Guidelines, and where they apply."""

from itertools import groupby

from quality_studio.cli.output import Text, bold, dim, paragraph, say, table
from quality_studio.formats.layout import GUIDELINES, Unit
from quality_studio.formats.words import KINDS, LEVELS
from quality_studio.state.guidelines import Application, GuidelineEntry
from quality_studio.system.text import count


def show_guidelines(entries: list[GuidelineEntry], applications: list[Application]) -> None:
    if not entries:
        say(f"There are no guidelines. Each Markdown file under {GUIDELINES}/ is one.")
    elif not applications:
        for entry in entries:
            say(bold(entry.id), "  ", dim(entry.file))
            paragraph(_reach(entry), "  ")
        say(dim("`quality guidelines PATH` says which apply to the source files there, and why."))
    for unit, group in groupby(applications, lambda item: Unit(item.level, item.path, item.symbol)):
        say(bold(unit.label))
        rows: list[list[Text]] = [
            ["", item.guideline, "applies" if item.applies else dim("does not apply"), dim(item.why)] for item in group
        ]
        table(["", "", "", ""], rows)


def _reach(entry: GuidelineEntry) -> str:
    if not entry.enabled or not entry.text:
        return "applies nowhere: it " + ("has no text" if entry.enabled else "is not enabled")
    parts = [
        "kinds: " + ("all" if set(entry.kinds) == set(KINDS) else ", ".join(entry.kinds)),
        "levels: " + ("all" if set(entry.levels) == set(LEVELS) else ", ".join(entry.levels)),
        f"paths: {', '.join(entry.paths) or 'all'} ({count(entry.files, 'file') if entry.files else 'no match'})",
    ]
    return "; ".join(parts + [f"priority: {entry.priority}"] * bool(entry.priority))
