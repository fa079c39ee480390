"""What the user should know of the files that cannot be read as they are meant."""

from collections.abc import Sequence

from quality_studio.formats.layout import selects
from quality_studio.state.working import WorkingState
from quality_studio.system.text import count, printable


def reading_notes(state: WorkingState, paths: Sequence[str]) -> list[str]:
    """Returns the notes on the files at or below `paths`, for a status, a report or an estimate."""
    notes = []
    absent = [path for path in state.tree.absent_sources if selects(paths, path)]
    if absent:
        notes.append(f"This sparse checkout leaves out {count(len(absent), 'source file')}, not counted here.")
    misread = [path for path, info in state.hierarchy.files.items() if info.has_invalid_bytes and selects(paths, path)]
    if misread:
        notes.append(
            f"Not valid as UTF-8 or in a declared encoding: {_some_of(misread)}. A reviewer sees such bytes as \\xNN. "
            "Declare the encoding in .gitattributes, as in `*.java working-tree-encoding=Shift_JIS`, "
            "and run `git add --renormalize .`."
        )
    return notes


def _some_of(paths: list[str]) -> str:
    if len(paths) == 1:
        return printable(paths[0])
    return f"{printable(paths[0])} and {count(len(paths) - 1, 'more file')}"
