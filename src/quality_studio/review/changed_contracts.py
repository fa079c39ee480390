"""The definitions whose signature, results or errors a change may have altered. Their callers may break."""

from quality_studio.index.declared import KEYWORDS, NAME, assigned_names, mutated_name
from quality_studio.index.definitions import Definition
from quality_studio.review.change_view import ChangeView
from quality_studio.review.snippets import EXIT, signature_lines
from quality_studio.units.source_file import SourceFile

_COMMENT_STARTS = ("#", "//", "/*", "*")


def changed_contracts(change: ChangeView, new: SourceFile) -> list[Definition]:
    """Returns them in the order of the edits. One that the change deleted or renamed comes from the old text."""
    changed: dict[str, Definition] = {}
    for edit in change.edits:
        if _code_in(change.old, edit.removed) == _code_in(new, edit.added):
            continue  # layout or comments
        for source, lines in ((new, edit.added), (change.old, edit.removed)):
            for line in lines:
                if definition := _contract_at(source, line):
                    changed.setdefault(definition.symbol_id, definition)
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


def _contract_at(source: SourceFile, line: int) -> Definition | None:
    enclosing = source.enclosing(line)
    if not enclosing or not _is_code(source.lines[line - 1]):
        return None
    innermost = enclosing[-1]
    if innermost.role == "type" or _shapes_the_result(source, innermost, line):
        return innermost
    return None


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
