"""The definitions whose signature, value, results or errors a change may have altered. Their callers may break."""

import re
from collections.abc import Iterable
from functools import cached_property

from quality_studio.index.declared import KEYWORDS, NAME, assigned_names, mutated_name
from quality_studio.index.definitions import Definition
from quality_studio.index.symbols import Declaration, Symbol, file_symbols
from quality_studio.review.snippets import EXIT, signature_lines
from quality_studio.system.line_diff import LineEdit
from quality_studio.units.source_file import SourceFile

Contract = Definition | Declaration

_COMMENT_STARTS = ("#", "//", "/*", "*")
_STATIC = re.compile(r"\b(?:const|static)\b")


class _Contracts:
    """What other files may rely on in one text of a file."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source

    def at(self, line: int) -> list[Contract]:
        """Returns those that depend on this line."""
        source = self._source
        if not _is_code(source.lines[line - 1]):
            return []
        enclosing = source.enclosing(line)
        if enclosing and enclosing[-1].role == "function":
            if _shapes_the_result(source, enclosing[-1], line):
                return [enclosing[-1]]
            return []
        contracts: list[Contract] = []
        for symbol in self._declared.get(line, ()):
            contracts.append(
                Declaration(symbol_id=symbol.qualified, name=symbol.name, role=symbol.role, public=symbol.is_public)
            )
        # Any other member also matters to code that constructs or implements its type.
        is_static_member = bool(contracts) and _STATIC.search(source.lines[line - 1])
        if not is_static_member:
            contracts += enclosing[-1:]
        return contracts

    @cached_property
    def _declared(self) -> dict[int, list[Symbol]]:
        """The symbols that are no definitions, by each of their lines."""
        by_line: dict[int, list[Symbol]] = {}
        for symbols in file_symbols(self._source.path, self._source.text).symbols.values():
            for symbol in symbols:
                if not symbol.symbol_id:
                    for line in range(symbol.line, symbol.end_line + 1):
                        by_line.setdefault(line, []).append(symbol)
        return by_line


def changed_contracts(old: SourceFile, new: SourceFile, edits: Iterable[LineEdit]) -> list[Contract]:
    """Returns them in the order of the edits. One that the change deleted or renamed comes from the old text."""
    changed: dict[str, Contract] = {}
    old_contracts = _Contracts(old)
    new_contracts = _Contracts(new)
    for edit in edits:
        if _code_in(old, edit.removed) == _code_in(new, edit.added):
            continue  # layout or comments
        for contracts, lines in ((new_contracts, edit.added), (old_contracts, edit.removed)):
            for line in lines:
                for contract in contracts.at(line):
                    changed.setdefault(contract.symbol_id, contract)
    # What one function returns, another of the file may hand on.
    names = {definition.name for definition in changed.values()}
    if names:
        for definition in new.definitions:
            if definition.role == "function" and not names.isdisjoint(_names_in_exits(new, definition)):
                changed.setdefault(definition.symbol_id, definition)
    return list(changed.values())


def _code_in(source: SourceFile, lines: range) -> list[str]:
    """Returns the words of these lines. A lone line keeps its indentation, which can move it out of a block."""
    code = [source.lines[line - 1] for line in lines if _is_code(source.lines[line - 1])]
    if len(code) == 1:
        return [code[0].rstrip()]
    return "".join(code).split()


def _is_code(text: str) -> bool:
    return bool(text.strip()) and not text.lstrip().startswith(_COMMENT_STARTS)


def _shapes_the_result(source: SourceFile, function: Definition, line: int) -> bool:
    lines = range(function.line, function.end_line + 1)
    signature = signature_lines(source, function.name, lines)
    if line < signature.stop:  # with its decorators
        return True
    exits = _exits(source, function)
    if not exits:
        return line >= function.end_line - 1  # in Ruby, Rust or Kotlin, the last expression is the result
    for exit_line in exits:
        is_its_condition = line in source.headers(exit_line)
        continues_it = exit_line in source.headers(line)
        if line == exit_line or is_its_condition or continues_it:
            return True
    text = source.lines[line - 1]
    written = assigned_names(text) | {mutated_name(text)}
    return not written.isdisjoint(_names_in_exits(source, function))


def _exits(source: SourceFile, function: Definition) -> list[int]:
    lines = range(function.line, function.end_line + 1)
    return [line for line in lines if EXIT.search(source.lines[line - 1]) and _is_code(source.lines[line - 1])]


def _names_in_exits(source: SourceFile, function: Definition) -> set[str]:
    names: set[str] = set()
    for line in _exits(source, function):
        names.update(NAME.findall(source.lines[line - 1]))
    return names - KEYWORDS - {"self", "this"}
