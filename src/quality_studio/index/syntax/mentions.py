"""Where names are used in code, as opposed to comments and strings."""

import re
from collections.abc import Collection

from quality_studio.index.syntax.grammars import parse, source_bytes


def lines_mentioning(path: str, text: str, names: Collection[str]) -> list[int]:
    """In a language without a grammar, every mention counts."""
    if not names:
        return []
    source, tree = source_bytes(text), parse(path, text)
    pattern = rb"(?<![\w$])(?:%b)(?![\w$])" % b"|".join(re.escape(source_bytes(name)) for name in names)
    lines: dict[int, None] = {}
    line, counted = 1, 0
    for match in re.finditer(pattern, source):
        line, counted = line + source.count(b"\n", counted, match.start()), match.start()
        node = tree.root_node.descendant_for_byte_range(*match.span()) if tree else None
        if node is None or node.byte_range == match.span() or node.is_error or node.type == "preproc_arg":
            lines[line] = None
    return list(lines)
