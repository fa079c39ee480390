"""Today's code at a place, with the lines around it."""

from quality_studio.formats.layout import folder_of
from quality_studio.formats.record import Record
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system.text import clip

LINES_AROUND = 8
_MOST_LINES = 60
_WIDTH = 400


class CodeExcerpt(Record, frozen=True, kw_only=True):
    path: str
    first_line: int
    lines: list[str]  # masked
    line: int  # from here to `end_line` is the place itself, which may go on past the last of `lines`
    end_line: int


def shown_text(tree: WorkingTree, path: str) -> str | None:
    """Returns the masked text of a listed file, or None for any other path and for a file that is no text."""
    if path not in tree.listed or not tree.repository.is_real_folder(folder_of(path)):
        return None
    text = tree.text(path)
    if text is None or "\0" in text:
        return None
    return text


def excerpt_of(path: str, text: str, line: int, end_line: int, around: int = LINES_AROUND) -> CodeExcerpt | None:
    """Returns None if the text has no such line."""
    lines = text.removesuffix("\n").split("\n")
    if line > len(lines):
        return None
    first = max(1, line - around)
    shown = lines[first - 1 : end_line + around][:_MOST_LINES]
    clipped = [clip(one, _WIDTH) for one in shown]
    return CodeExcerpt(path=path, first_line=first, lines=clipped, line=line, end_line=min(end_line, len(lines)))
