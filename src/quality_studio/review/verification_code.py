"""Chooses the code that a verifier is shown: the findings' own, what that calls, its callers and its tests."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from quality_studio.formats.finding import Finding
from quality_studio.index.declared import is_constructor, is_import
from quality_studio.index.definitions import Definition
from quality_studio.index.references import called_names, lines_mentioning
from quality_studio.review import snippets
from quality_studio.review.context_choice import ReadSource
from quality_studio.review.sizes import tokens_in
from quality_studio.review.snippets import Snippet
from quality_studio.source.roles import Role, role_of
from quality_studio.system.text import count
from quality_studio.units.cross_references import CrossReferences, Use
from quality_studio.units.source_file import SourceFile

_LINES_AROUND = 40  # on each side of a finding whose function is not shown whole
_MOST_FUNCTION_LINES = 160
_MOST_TYPE_LINES = 40
_SHORT_CALLER = 25  # lines. It is shown whole.
_BEFORE_A_CALL = 10  # lines of a longer one, where it checks what it passes
_FIRST_CALLERS = 3  # of each finding, which come before its callees
_MOST_CALLERS = 10
_MOST_TESTS = 2
_MOST_CALLEES = 30
_TOKENS_PER_FILE = 25


class ShownCode:
    """The lines that the verifier will see, by path, and the tokens that are left for more."""

    def __init__(self, tokens: int) -> None:
        self.sources: dict[str, SourceFile] = {}
        self.lines: dict[str, set[int]] = {}
        self.caller_notes: dict[str, str] = {}  # by fingerprint
        self._tokens_left = tokens

    def add(self, source: SourceFile, lines: Iterable[int], *, only_if_it_fits: bool = True) -> bool:
        """Adds the lines, and returns whether they are shown."""
        new_lines = _with_blank_lines(source, lines) - self.lines.get(source.path, set())
        if not new_lines:
            return True
        tokens = tokens_in(source.excerpt(new_lines))
        if source.path not in self.sources:
            tokens += _TOKENS_PER_FILE
        if only_if_it_fits and tokens > self._tokens_left:
            return False
        self.sources.setdefault(source.path, source)
        self.lines.setdefault(source.path, set()).update(new_lines)
        self._tokens_left -= tokens
        return True

    def shows(self, use: Use) -> bool:
        return use.line in self.lines.get(use.path, ())


@dataclass(frozen=True)
class _Site:
    """Where a finding stands, and what leads there."""

    fingerprint: str
    source: SourceFile
    lines: range  # its function, or the lines near it
    called: Definition | None  # what other code calls to get there
    callers: list[Use]  # the most telling first
    tests: list[Use]


class CodeChooser:
    def __init__(self, references: CrossReferences, read_source: ReadSource) -> None:
        self._references = references
        self._read_source = read_source

    def choose(self, findings: list[Finding], rested_on: Mapping[str, list[Snippet]], tokens: int) -> ShownCode:
        """Chooses the findings' own lines and then, while there is room, what decides most.

        `rested_on` has, by fingerprint, the code in other files that a finding rests on.
        """
        shown = ShownCode(tokens)
        sites = []
        for finding in findings:
            source = self._read_source(finding.locations[0].path)
            if source and finding.range:
                own_lines = range(finding.range.start.line, finding.range.end.line + 1)
                shown.add(source, _with_headers(source, own_lines), only_if_it_fits=False)
                sites.append(self._site(finding.fingerprint, source, own_lines.start))
        for site in sites:
            shown.add(site.source, _with_headers(site.source, site.lines))
        for site in sites:
            for snippet in rested_on.get(site.fingerprint, ()):
                shown.add(snippet.source, snippet.lines)

        for position in range(_FIRST_CALLERS):
            for site in sites:
                self._add_uses(shown, site.callers[position : position + 1])
        for site in sites:
            self._add_uses(shown, site.tests[:1])
        for site in sites:
            self._add_callees(shown, site)
        for site in sites:
            self._add_uses(shown, site.callers[_FIRST_CALLERS:_MOST_CALLERS] + site.tests[1:_MOST_TESTS])
        for site in sites:
            shown.caller_notes[site.fingerprint] = _note_on_callers(site, shown)
        return shown

    def _site(self, fingerprint: str, source: SourceFile, line: int) -> _Site:
        called = _called_definition(source, line)
        callers = []
        tests = []
        if called:
            for use in self._uses(source, called):
                if role_of(use.path) == Role.TEST:
                    tests.append(use)
                else:
                    callers.append(use)
        return _Site(
            fingerprint=fingerprint,
            source=source,
            lines=_lines_around(source, line),
            called=called,
            callers=callers,
            tests=tests,
        )

    def _uses(self, source: SourceFile, definition: Definition) -> list[Use]:
        """Returns the uses in this file and in others: product code and calls first, and one of each file in turn."""
        seen: Counter[str] = Counter()
        ranked = []
        for use in (*_uses_in_own_file(source, definition), *self._references.uses(source.path, [definition])):
            ranked.append(((role_of(use.path), not use.is_call, not use.is_certain, seen[use.path]), use))
            seen[use.path] += 1
        return [use for _, use in sorted(ranked)]

    def _add_uses(self, shown: ShownCode, uses: list[Use]) -> None:
        for use in uses:
            source = self._read_source(use.path)
            if source is None or use.line > len(source.lines):
                continue
            window = snippets.use_at(source, use.name, use.line).lines
            if not shown.add(source, [*window, *_lines_of_caller(source, use.line)]):
                shown.add(source, window)

    def _add_callees(self, shown: ShownCode, site: _Site) -> None:
        for source, name, lines in self._callees(site):
            if not shown.add(source, snippets.whole(source, name, lines).lines):
                shown.add(source, snippets.outline(source, name, lines).lines)

    def _callees(self, site: _Site) -> Iterator[tuple[SourceFile, str, range]]:
        """Yields the file, name and lines of each definition that a site leads to, from its own file first."""
        own = site.source
        names = called_names(own.path, own.text, site.lines.start, site.lines.stop - 1)
        for definition in own.definitions:
            if definition.name in names:
                yield own, definition.name, _first_lines(definition.role, definition.line, definition.end_line)

        targets = [one for one in self._references.targets(own.path) if not set(one.used_at).isdisjoint(site.lines)]
        targets.sort(key=lambda target: (role_of(target.path), not target.is_certain, target.relation != "called"))
        for target in targets[:_MOST_CALLEES]:
            source = self._read_source(target.path)
            if source and target.end_line <= len(source.lines):
                yield source, target.name, _first_lines(target.role, target.line, target.end_line)


def _with_headers(source: SourceFile, lines: range) -> list[int]:
    return [*lines, *source.headers(lines.start)]


def _with_blank_lines(source: SourceFile, lines: Iterable[int]) -> set[int]:
    """Adds the blank lines between two of these, so that no gap is marked where no code is left out."""
    chosen = set(lines)
    previous = min(chosen, default=0)
    for line in sorted(chosen):
        if not any(skipped.strip() for skipped in source.lines[previous : line - 1]):
            chosen.update(range(previous, line))
        previous = line
    return chosen


def _first_lines(role: str, first: int, last: int) -> range:
    most_lines = _MOST_FUNCTION_LINES if role == "function" else _MOST_TYPE_LINES
    return range(first, min(last, first + most_lines) + 1)


def _lines_around(source: SourceFile, line: int) -> range:
    """Returns the function around a line, or the lines near it if there is none or it is too long."""
    for definition in source.enclosing(line):
        if definition.role == "function" and definition.end_line - definition.line < _MOST_FUNCTION_LINES:
            return range(definition.line, definition.end_line + 1)
    return range(max(1, line - _LINES_AROUND), min(len(source.lines), line + _LINES_AROUND) + 1)


def _called_definition(source: SourceFile, line: int) -> Definition | None:
    """Returns the outermost function around a line. A constructor or a field is reached by the name of its type."""
    holder = None
    for definition in source.enclosing(line):
        if definition.role == "function":
            if holder and is_constructor(definition.name):
                return holder
            return definition
        holder = definition
    return holder


def _uses_in_own_file(source: SourceFile, definition: Definition) -> Iterator[Use]:
    name = definition.name
    declarations = set()
    for namesake in source.definitions:
        if namesake.name == name:
            declarations.add(snippets.signature_lines(source, name, range(namesake.line, namesake.end_line + 1)).start)
    for line in lines_mentioning(source.path, source.text, [name]):
        text = source.lines[line - 1]
        if not (definition.line <= line <= definition.end_line or line in declarations or is_import(text)):
            yield Use(path=source.path, line=line, name=name, is_call=name + "(" in text, is_certain=True)


def _lines_of_caller(source: SourceFile, line: int) -> range:
    """Returns all of a short function that holds a call, and of a longer one the lines that lead up to the call."""
    first = 1
    for definition in source.enclosing(line):
        if definition.role == "function" and definition.end_line - definition.line < _SHORT_CALLER:
            return range(definition.line, definition.end_line + 1)
        first = definition.line
    return range(max(first, line - _BEFORE_A_CALL), line)


def _note_on_callers(site: _Site, shown: ShownCode) -> str:
    if site.called is None:
        return ""
    if not site.callers and not site.tests:
        return f"No use of {site.called.name} was found in this repository."
    parts = []
    for uses, place in ((site.callers, "outside tests"), (site.tests, "in tests")):
        left_out = len([use for use in uses if not shown.shows(use)])
        parts.append(f"{count(len(uses), 'use')} {place}, {left_out:,} left out")
    return f"Found of {site.called.name} in this repository: {'; '.join(parts)}."
