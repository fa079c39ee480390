"""What a reviewer sees of a file that changed little: the changed definitions, the change, and who is affected."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, takewhile

from quality_studio.review.page import GAP, Page
from quality_studio.review.sizes import Limits, tokens_in
from quality_studio.units.syntax.mentions import lines_mentioning

_WHOLE_DEFINITION = 150  # lines; of a longer one, only the surroundings of the change are shown
_AROUND_IN_CODE = 25
_AROUND_ELSEWHERE = 3
_LONGEST_STATEMENT = 8
_WORTH_IT = 0.7  # of the whole file's length

_NAME = re.compile(r"(?!\d)[\w$]+")
_DECLARED = re.compile(
    r"^\s*(?:#\s*define|func|function|fun|fn|def|sub|proc|procedure|class|struct|enum|type)\s+([\w$]+)"
    r"|^[^=(\"']*?([\w$]+)(?:\[\w*\])?\s*(?::[^=]*)?(?<![<>!=])=(?![=>])"
    r"|^\s*(?:[\w$<>\[\].*&?]+\s+)*?([\w$]+)\s*(?:[:;,]|$)"
)
_ATTRIBUTE_SET = re.compile(r"(?:\b(?:self|this)(?:\.|->)|@)(\w+)\s*(?::[^=]+)?=(?!=)")
_IMPORT = re.compile(r"\s*(?:import|from|using|use)\b")
_CONSTRUCTORS = frozenset({"__init__", "__new__", "constructor", "initialize", "__construct"})
_KEYWORDS = frozenset(
    {"import", "from", "as", "using", "use", "else", "try", "finally", "end", "pass", "public", "private"}
)

Edit = tuple[range, range]  # the numbers of the lines removed and added


@dataclass(frozen=True)
class ChangeView:
    text: str
    changed_lines: int
    shown: set[int]


def view_change(old: Page, new: Page, changed_before: int, limits: Limits) -> ChangeView | None:
    """None where the file should be read in full."""
    allowed = len(new.lines) / 3 - changed_before
    if max((Counter(new.lines) - Counter(old.lines)).total(), len(old.lines) - len(new.lines)) >= allowed:
        return None
    edits = _edits(old.lines, new.lines)
    changed = sum(max(len(removed), len(added)) for removed, added in edits)
    if not edits or changed >= allowed:
        return None
    shown = {line for _, added in edits for line in _around(new, added)}
    names = {name for removed, added in edits for name in _changed_names(old, removed, new, added)}
    for line in lines_mentioning(new.path, new.text, names):
        shown.update(_statement(new, line), _header(new, line))
    text = "\n".join(_lines(old, new, edits, shown))
    worth_it = tokens_in(text) <= min(limits.part, tokens_in(new.text) * _WORTH_IT)
    return ChangeView(text, changed, shown) if worth_it else None


def _edits(old: list[str], new: list[str]) -> list[Edit]:
    def common(pairs: Iterator[tuple[str, str]]) -> int:
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    head = common(zip(old, new, strict=False))
    tail = common(zip(reversed(old[head:]), reversed(new[head:]), strict=False))
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    first = head + 1
    return [
        (range(first + i1, first + i2), range(first + j1, first + j2))
        for tag, i1, i2, j1, j2 in matcher.get_opcodes()
        if tag != "equal"
    ]


def _around(page: Page, added: range) -> Iterator[int]:
    """The added lines, or the place of a removal, with the definitions that they are in."""
    yield from range(added.start - _AROUND_ELSEWHERE, added.stop + _AROUND_ELSEWHERE)
    for line in {added.start, added.stop - 1} & set(range(1, len(page.lines) + 1)):
        yield from page.headers(line)
        function = next((found for found in page.enclosing(line) if found.role == "function"), None)
        if function and function.end_line - function.line < _WHOLE_DEFINITION:
            yield from range(function.line, function.end_line + 1)
        elif function or not page.definitions:
            yield from range(line - _AROUND_IN_CODE, line + _AROUND_IN_CODE + 1)
            yield from _header(page, line)


def _changed_names(old: Page, removed: range, new: Page, added: range) -> set[str]:
    names: set[str] = set()
    imported: set[str] = set()
    for page, lines in ((old, removed), (new, added)):
        words: set[str] = set()
        for line in lines:
            text = page.lines[line - 1]
            if any(_IMPORT.match(page.lines[number - 1]) for number in (line, *page.headers(line))):
                words.update(_NAME.findall(text))
            elif text.strip():
                names.update(_names_at(page, line), _ATTRIBUTE_SET.findall(text))
        imported ^= words
    return (names | imported) - _KEYWORDS


def _names_at(page: Page, line: int) -> Iterator[str]:
    """The names whose meaning depends on a line."""
    around = page.enclosing(line)
    if around and around[-1].role == "function":
        yield around[-1].name
        if around[-1].name in _CONSTRUCTORS:
            yield from (found.name for found in around[-2:-1])
        return
    inside = around[-1].line if around else 0
    if around and not any(number >= inside for number in page.headers(line)):
        yield around[-1].name  # its own header or decorators changed
    for number in (line, *page.headers(line)):
        if (number == line or number > inside + _LONGEST_STATEMENT * bool(around)) and (
            declared := _DECLARED.match(page.lines[number - 1][:300])
        ):
            yield from filter(_NAME.fullmatch, filter(None, declared.groups()))


def _statement(page: Page, line: int) -> Iterator[int]:
    """A line, and those that finish the brackets that it opens."""
    depth = 0
    for number in range(line, min(line + _LONGEST_STATEMENT, len(page.lines) + 1)):
        yield number
        text = page.lines[number - 1]
        depth += text.count("(") + text.count("[") - text.count(")") - text.count("]")
        if depth <= 0:
            return


def _header(page: Page, line: int) -> Iterator[int]:
    """The line that names the innermost definition around a line."""
    for found in page.enclosing(line)[-1:]:
        yield from islice((n for n in range(found.line, line + 1) if _names(page.lines[n - 1], found.name)), 1)


def _names(text: str, name: str) -> bool:
    return name in text and not text.lstrip().startswith(("/", "*", "@", "#", "["))


def _lines(old: Page, new: Page, edits: list[Edit], shown: set[int]) -> Iterator[str]:
    added = {line for _, lines in edits for line in lines}
    removed = {lines.start: [f"-|{old.lines[line - 1]}" for line in gone] for gone, lines in edits}
    for number in new.with_gaps(shown):
        yield from removed.pop(number, ())
        text = new.lines[number - 1]
        yield GAP if not number else f"+{number}|{text}" if number in added else f"{number}|{text}" if text else ""
    for lines in removed.values():  # from the very end of the file
        yield from lines
