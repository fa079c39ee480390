"""Measures source files against what the stand-in received, with none of the product's code."""

import re

from tests.support.reviewer import units_in


def characters_in(files):
    return sum(len(content.decode(errors="replace")) for content in files.values())


def lines_of(files):
    """(path, number, text) of each line that is not blank."""
    return {
        (path, number, text)
        for path, content in files.items()
        for number, text in enumerate(re.split(r"\r?\n", content.decode("utf-8-sig")), 1)
        if text.strip()
    }


def lines_shown(calls):
    """(path, number, text) of each numbered line in the product's prompts."""
    return {line for call in calls for unit in units_in(call) for line in unit.lines}


def share_shown(files, calls):
    """A line counts only if it arrived under its own path and number: unchanged, or with a literal masked."""
    lines = lines_of(files)
    shown = lines_shown(calls)
    masked = {(path, number, len(text)) for path, number, text in shown if "[MAS" in text}
    missing = [line for line in lines - shown if (line[0], line[1], len(line[2])) not in masked]
    return 1 - len(missing) / len(lines)


def largest(files):
    return max(files, key=lambda path: len(files[path]))
