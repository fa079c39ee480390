"""What a reviewer sees of a file that changed little: the changed definitions, the change, and who is affected."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, takewhile

from quality_studio.index.declared import KEYWORDS, NAME, assigned, declared, heading, mutated
from quality_studio.index.languages import language_of
from quality_studio.index.references import lines_mentioning
from quality_studio.review.sizes import PromptLimits, tokens_in
from quality_studio.units.source_file import GAP, SourceFile

_WHOLE_DEFINITION = 150  # lines; of a longer one, only the surroundings of the change are shown
_AROUND_IN_CODE = 25
_AROUND_ELSEWHERE = 3
_LONGEST_STATEMENT = 8
_WORTH_IT = 0.7  # of the whole file's length

_ATTRIBUTE_SET = re.compile(r"(?:\b(?:self|this)(?:\.|->)|@)(\w+)\s*(?::[^=]+)?=(?!=)")
_IMPORT = re.compile(r"\s*(?:import|from|using|use)\b")
_CONSTRUCTORS = frozenset({"__init__", "__new__", "constructor", "initialize", "__construct"})

Edit = tuple[range, range]  # the numbers of the lines removed and added


@dataclass(frozen=True)
class ChangeView:
    text: str
    changed_lines: int
    shown: set[int]


def view_change(old: SourceFile, new: SourceFile, changed_before: int, limits: PromptLimits) -> ChangeView | None:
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
    if not language_of(new.path):
        names |= {f"${name}" for name in names}  # as a shell reads a variable
    for line in (*lines_mentioning(new.path, new.text, names), *_uses_of_variables(old, new, edits)):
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


def _around(source: SourceFile, added: range) -> Iterator[int]:
    """The added lines, or the place of a removal, with the definitions that they are in."""
    yield from range(added.start - _AROUND_ELSEWHERE, added.stop + _AROUND_ELSEWHERE)
    for line in {added.start, added.stop - 1} & set(range(1, len(source.lines) + 1)):
        yield from source.headers(line)
        function = next((found for found in source.enclosing(line) if found.role == "function"), None)
        if function and function.end_line - function.line < _WHOLE_DEFINITION:
            yield from range(function.line, function.end_line + 1)
        elif function or not source.definitions:
            yield from range(line - _AROUND_IN_CODE, line + _AROUND_IN_CODE + 1)
            yield from _header(source, line)


def _changed_names(old: SourceFile, removed: range, new: SourceFile, added: range) -> set[str]:
    names: set[str] = set()
    imported: set[str] = set()
    for source, lines in ((old, removed), (new, added)):
        words: set[str] = set()
        for line in lines:
            text = source.lines[line - 1]
            if any(_IMPORT.match(source.lines[number - 1]) for number in (line, *source.headers(line))):
                words.update(NAME.findall(text))
            elif text.strip():
                names.update(_names_at(source, line), _ATTRIBUTE_SET.findall(text))
        imported ^= words
    return (names | imported) - KEYWORDS


def _names_at(source: SourceFile, line: int) -> Iterator[str]:
    """The names whose meaning depends on a line."""
    around = source.enclosing(line)
    if around and around[-1].role == "function":
        yield around[-1].name
        if around[-1].name in _CONSTRUCTORS:
            yield from (found.name for found in around[-2:-1])
        return
    inside = around[-1].line if around else 0
    if around and not any(number >= inside for number in source.headers(line)):
        yield around[-1].name  # its own header or decorators changed
    yield from mutated(source.lines[line - 1])
    for number in (line, *source.headers(line)):
        text = source.lines[number - 1]
        if number == line or number > inside + _LONGEST_STATEMENT * bool(around):
            yield from declared(source.path, text)
        if not language_of(source.path) and (number != line or "=" in text or _opens_a_block(source, line)):
            yield from heading(text)


def _opens_a_block(source: SourceFile, line: int) -> bool:
    return any(line in source.headers(number) for number in range(line + 1, min(line + 3, len(source.lines)) + 1))


def _uses_of_variables(old: SourceFile, new: SourceFile, edits: list[Edit]) -> Iterator[int]:
    """Of those that a function now sets otherwise: in that function, or everywhere if the file declares them."""
    scopes: dict[str, set[range]] = {}
    for removed, added in edits:
        functions = (found for line in {added.start, added.stop - 1} for found in new.enclosing(line))
        if spans := {range(found.line, found.end_line + 1) for found in functions if found.role == "function"}:
            for text in (*(old.lines[line - 1] for line in removed), *(new.lines[line - 1] for line in added)):
                for name in assigned(text) - KEYWORDS:
                    scopes.setdefault(name, set()).update(spans)
    outer = (text for text in new.lines if scopes and (not text[:1].isspace() or text.lstrip().startswith("global ")))
    shared = {name for text in outer for name in declared(new.path, text) if name in scopes}
    yield from lines_mentioning(new.path, new.text, shared)
    for span in {span for spans in scopes.values() for span in spans if len(span) > _WHOLE_DEFINITION}:
        names = [name for name, spans in scopes.items() if span in spans]
        yield from (line for line in lines_mentioning(new.path, new.text, names) if line in span)


def _statement(source: SourceFile, line: int) -> Iterator[int]:
    """A line, and those that finish the brackets that it opens."""
    depth = 0
    for number in range(line, min(line + _LONGEST_STATEMENT, len(source.lines) + 1)):
        yield number
        text = source.lines[number - 1]
        depth += text.count("(") + text.count("[") - text.count(")") - text.count("]")
        if depth <= 0:
            return


def _header(source: SourceFile, line: int) -> Iterator[int]:
    """The line that names the innermost definition around a line."""
    for found in source.enclosing(line)[-1:]:
        yield from islice((n for n in range(found.line, line + 1) if _names(source.lines[n - 1], found.name)), 1)


def _names(text: str, name: str) -> bool:
    return name in text and not text.lstrip().startswith(("/", "*", "@", "#", "["))


def _lines(old: SourceFile, new: SourceFile, edits: list[Edit], shown: set[int]) -> Iterator[str]:
    added = {line for _, lines in edits for line in lines}
    removed = {lines.start: [f"-|{old.lines[line - 1]}" for line in gone] for gone, lines in edits}
    for number in new.with_gaps(shown):
        yield from removed.pop(number, ())
        text = new.lines[number - 1]
        yield GAP if not number else f"+{number}|{text}" if number in added else f"{number}|{text}" if text else ""
    for lines in removed.values():  # from the very end of the file
        yield from lines
