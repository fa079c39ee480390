"""Guidelines, and where they apply."""

from itertools import groupby

from quality_studio.cli.output import Text, bold, count, dim, say, table
from quality_studio.formats.layout import GUIDELINES, Unit
from quality_studio.formats.words import KINDS, LEVELS
from quality_studio.standing.policy import Application, GuidelineEntry


def show_guidelines(entries: list[GuidelineEntry], applications: list[Application]) -> None:
    if not entries:
        say(f"There are no guidelines. Each Markdown file under {GUIDELINES}/ is one.")
    elif not applications:
        table(["id", "kinds", "levels", "paths", ">priority", "file"], map(_row, entries))
    for unit, group in groupby(applications, lambda item: Unit(item.level, item.path, item.symbol)):
        say(bold(unit.label))
        rows: list[list[Text]] = [
            ["", item.guideline, "applies" if item.applies else dim("does not apply"), dim(item.why)] for item in group
        ]
        table(["", "", "", ""], rows)


def _row(entry: GuidelineEntry) -> list[Text]:
    return [
        entry.id if entry.enabled else dim(f"{entry.id} (not enabled)"),
        "all" if set(entry.kinds) == set(KINDS) else ", ".join(entry.kinds),
        "all" if set(entry.levels) == set(LEVELS) else ", ".join(entry.levels),
        f"{', '.join(entry.paths) or 'all'} ({count(entry.files, 'file')})",
        str(entry.priority),
        dim(entry.file),
    ]
