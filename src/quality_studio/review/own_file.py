"""The links between a piece of a file and the rest of that file, for a call that does not show all of it."""

from collections import Counter
from collections.abc import Container

from quality_studio.index.references import called_names
from quality_studio.units.cross_references import Target
from quality_studio.units.source_file import SourceFile

_MOST_NAMESAKES = 2  # with more definitions of a name, a call does not tell which is meant


def callees_elsewhere(source: SourceFile, lines: list[int], shown: Container[int]) -> list[Target]:
    """Returns the definitions of the file that these lines call by name, and that are not shown."""
    if not lines:
        return []
    names = set(called_names(source.path, source.text, min(lines), max(lines)))
    namesakes = Counter(definition.name for definition in source.definitions)
    targets = []
    for definition in source.definitions:
        name = definition.name
        if name not in names or namesakes[name] > _MOST_NAMESAKES or definition.end_line in shown:
            continue
        target = Target(
            path=source.path,
            line=definition.line,
            end_line=definition.end_line,
            name=name,
            role=definition.role,
            relation="called",
            used_at=tuple(line for line in lines if f"{name}(" in source.lines[line - 1]),
            is_certain=True,
        )
        targets.append(target)
    return targets
