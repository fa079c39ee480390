"""Finds the scope rules and guideline paths that match no file. A mistyped exclusion keeps nothing back."""

from collections.abc import Iterable

from quality_studio.formats import layout
from quality_studio.formats.record import Record
from quality_studio.guidelines.guideline import Guideline
from quality_studio.source.secrets import mask
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system.text import one_line, printable


class UnmatchedPattern(Record, frozen=True):
    file: str
    pattern: str

    @property
    def note(self) -> str:
        return f"`{self.pattern}` in {self.file} matches no file."


def unmatched_patterns(tree: WorkingTree, guidelines: Iterable[Guideline] = ()) -> list[UnmatchedPattern]:
    paths = [*tree.listed, *tree.not_checked_out]
    by_file = {layout.SCOPE: tree.scope.unmatched_patterns(paths)}
    for guideline in guidelines:
        if guideline.enabled:
            by_file[guideline.file] = guideline.unmatched_patterns(paths)
    unmatched = []
    for file, patterns in by_file.items():
        for pattern in patterns:
            unmatched.append(UnmatchedPattern(printable(file), one_line(printable(mask(pattern)))))
    return unmatched
