"""Finds a value that has no quotes of its own: in YAML, a shell script, a Dockerfile or a connection string.

In most languages a bare word is a variable, which the reviewer needs to see. So the place must show that it is text.
"""

import re
from typing import Literal

from quality_studio.source.literals import Span, line_before, open_quote
from quality_studio.source.secret_values import is_random, is_scrambled, is_unreadable

Dialect = Literal["yaml", "shell", "code"]

_REACH = 4000
_YAML_START = re.compile(r"\ufeff?(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*(?:---|(?:- +)?[\w\"'.-]+:(?: .*)?\r?\n)")
_YAML_NESTING = re.compile(r"^ *+(?:---|- |[\w-]+:[ |>-]*\r?\n[ #-])", re.MULTILINE)
_SHEBANG = re.compile(r"\ufeff?#!.{0,40}sh\b")

_WORD = r"""([^\s"'`;&|<>\\]{1,1000}+)"""
_EQUALS_WORD = re.compile(rf"={_WORD}")
# Outside a shell, `&` and `;` belong to the value. Code would end in a bracket or a separator.
_EQUALS_REST_OF_LINE = re.compile(r"""=([^\s"'`]{1,1000}+)(?<![,;(){}\[\]\\])(?=[ \t]*(?:\r?\n|\Z)|[ \t]+#)""")
_EQUALS_WHOLE_LINE = re.compile(r"""=([^\s"'`]{1,1000}+)(?<!\\)(?=[ \t]*(?:\r?\n|\Z))""")
_BLANK_WORD = re.compile(rf"[ \t]+(?!-){_WORD}")
_SPACED_EQUALS_WORD = re.compile(r"""[ \t]*[:?]?=[ \t]*([^\s"'`]{1,1000}+)[ \t]*(?:\r?\n|\Z)""")
_UP_TO_SEMICOLON = re.compile(r"""= ?([^\s;"'`<\\][^\r\n;"'`<\\]{0,200}+)""")
_SHELL_DEFAULT = re.compile(r"""(?::[-=]?|=)([^\s"'`{}$?+#%/:=-][^\n"'`{}]{0,200}+)\}""")
_HEADER_VALUE = re.compile(rf""": ?{_WORD}["']""")
_PROSE_VALUE = re.compile(r"(?::\*\*|\*\*:|:) +`?([^\s`'\"]{1,200}+)`?[ \t]*(?:\r?\n|\Z)")
_YAML_PLAIN = r"""(?:&\w+ +)?([^\s"'|>&*!{\[#](?:[^\s]|[ \t]++(?=[^\s#])){0,1000}+)"""
_YAML_VALUE = re.compile(rf"""["']?:[ \t]+{_YAML_PLAIN}(?<![,;])""")
_YAML_ENTRY_VALUE = re.compile(rf"""["']?\r?\n[ \t]+value:[ \t]+{_YAML_PLAIN}""")
_YAML_BELOW = re.compile(r"""["']?:[ \t]*(?:[|>][+-]?[ \t]*)?(?=\r?\n)""")
_YAML_LINE = re.compile(r"""\r?\n([ \t]+)([^\s"'#{\[-]\S*+)(?<!:)[ \t]*(?=\r?\n|\Z)""")
_YAML_FLOW_VALUE = re.compile(r""": +([^\s"'|>&*!{}\[\],#]{1,200}+) *[,}]""")
_YAML_KEY_START = re.compile(r"""[ \t#-]*["']?""")

_SHELL_KEYWORD = r"\b(?:env|local|readonly|declare)(?: -\w+)?"
_DECLARES_VARIABLE = re.compile(rf"(?:\b(?:export|ENV|ARG|set)|{_SHELL_KEYWORD}|\s-e|--env|--build-arg) +\Z")
_DECLARES_IN_A_SHELL = re.compile(rf"{_SHELL_KEYWORD} +\Z")
_ONLY_IN_A_SHELL = re.compile(r"(?:\b(?:export|ENV|ARG)|\s-e|--env|--build-arg) +\Z")
_IN_SQL = re.compile(r"\b(?:set|where|and|or)\b", re.IGNORECASE)
_STARTS_A_SENTENCE = re.compile(r"[ \t#>*/-]*+(?:[A-Z][a-z]+ (?:[\w,]+ )*)?\**")
_STARTS_OPTION = re.compile(r"--[\w-]+|-[DP][\w.-]+")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*(?:\.\w+)*")
_EXPRESSION = re.compile(
    r"[!&*@]?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*(?:[(\[<].*|[,;)])|.*[,;({\[]|[({\[=].*|![01].*"
)
_LINE_END = re.compile(r"[ \t]*(?:\r?\n|\Z)|[ \t]+#")
_MEMBER = re.compile(r"[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+")


def dialect_of(text: str) -> Dialect:
    """Tells YAML and shell scripts by how they start. Lines of `name: type` with no nesting are as likely code."""
    if _SHEBANG.match(text):
        return "shell"
    if _YAML_START.match(text, 0, _REACH) and _YAML_NESTING.search(text, 0, _REACH):
        return "yaml"
    return "code"


def unquoted_value(text: str, name: Span, dialect: Dialect) -> list[Span]:
    """Returns the lines of the bare text that is given to the name in this span, if there is any."""
    start, end = name
    if not text.startswith((":", "=", " ", "\t", '"', "'", "\r", "\n", "?", "**"), end):
        return []
    before = line_before(text, start)
    spelling = text[start:end]
    if before.endswith("${"):
        return _value(_SHELL_DEFAULT, text, end)
    if dialect == "yaml" and (spans := _yaml_value(text, end, before)):
        return spans
    if _STARTS_OPTION.fullmatch(spelling):
        return _value(_EQUALS_WORD, text, end) or _unreadable(text, _value(_BLANK_WORD, text, end))
    if _DECLARES_VARIABLE.search(before[-20:]):
        if before.strip() == "ENV":
            return _generated_line(text, end) or _after_equals(text, end) or _value(_BLANK_WORD, text, end)
        if _ONLY_IN_A_SHELL.search(before[-20:]) or (dialect == "shell" and _DECLARES_IN_A_SHELL.search(before[-20:])):
            return _without_prefixes(text, _value(_EQUALS_WORD, text, end))
        return _literal_words(text, _value(_EQUALS_WORD, text, end))
    if text.startswith(("=", ":"), end) and (spans := _inside_a_string(text, name, before)):
        return spans
    return _setting(text, name, before, dialect)


def _yaml_value(text: str, position: int, before: str) -> list[Span]:
    if before.rstrip(" \"'").endswith("name:"):
        return _value(_YAML_ENTRY_VALUE, text, position)
    if before.rstrip().endswith(("{", ",")):
        return _value(_YAML_FLOW_VALUE, text, position)
    if not _YAML_KEY_START.fullmatch(before):
        return []
    below = _YAML_BELOW.match(text, position, position + _REACH)
    if below is None:
        return _value(_YAML_VALUE, text, position)
    lines = []
    position = below.end()
    while (line := _YAML_LINE.match(text, position, below.end() + _REACH)) and len(line[1]) > len(before):
        lines.append(line.span(2))
        position = line.end()
    return lines


def _inside_a_string(text: str, name: Span, before: str) -> list[Span]:
    """Reads a part of a URL, a connection string or a header."""
    start, end = name
    if before.endswith(("?", "&", "&amp;")):
        return _value(_EQUALS_WORD, text, end)
    is_quoted = open_quote(text, start) is not None
    follows_a_setting = before.rstrip().endswith(";") and "=" in before
    if follows_a_setting and is_quoted:
        return _value(_UP_TO_SEMICOLON, text, end)
    if follows_a_setting and before.endswith(";"):
        return _literal_words(text, _value(_UP_TO_SEMICOLON, text, end))
    if is_quoted and text.startswith(":", end):
        return _unreadable(text, _value(_HEADER_VALUE, text, end))
    if is_quoted and not (text.startswith("=@", end) and _IN_SQL.search(before)):  # there `@pw` is a parameter
        return _literal_words(text, _value(_EQUALS_WORD, text, end))
    return []


def _setting(text: str, name: Span, before: str, dialect: Dialect) -> list[Span]:
    """Reads `NAME=value`, `name = value` and `name: value` where the value cannot be taken for a variable."""
    start, end = name
    is_constant = text[start:end].isupper()
    starts_line = not before.strip(" \t#-")
    may_be_an_argument = dialect == "code" and before != ""
    if starts_line and dialect != "shell":
        if not may_be_an_argument and (spans := _generated_line(text, end)):
            return spans
        spans = _after_equals(text, end)
    else:
        spans = _value(_EQUALS_WORD, text, end)
    if starts_line and (dialect == "shell" or (dialect == "yaml" and "-" in before)):
        spans = _without_prefixes(text, spans)
    else:
        spans = _literal_words(text, spans) or _literal_words(text, _value(_EQUALS_WORD, text, end))
    if spans:
        if dialect != "code" or (is_constant and not before.endswith(("(", ", ", "$"))):
            return spans
        if not before.strip():
            return _no_variable(text, spans)
        return []
    if not before:
        spans = _value(_SPACED_EQUALS_WORD, text, end)
    if not spans and (_YAML_KEY_START.fullmatch(before) or before.lstrip().startswith(("# ", "// "))):
        spans = _value(_YAML_VALUE, text, end)
    if not spans and before.strip() and _STARTS_A_SENTENCE.fullmatch(before):  # as in a README
        spans = _value(_PROSE_VALUE, text, end)
    return _no_variable(text, _literal_words(text, spans))


def _generated_line(text: str, position: int) -> list[Span]:
    """A generated password may end in a bracket or a separator, as code does."""
    return [(start, end) for start, end in _value(_EQUALS_WHOLE_LINE, text, position) if is_scrambled(text[start:end])]


def _after_equals(text: str, position: int) -> list[Span]:
    return _value(_EQUALS_REST_OF_LINE, text, position) or _value(_EQUALS_WORD, text, position)


def _value(pattern: re.Pattern[str], text: str, position: int) -> list[Span]:
    match = pattern.match(text, position, position + _REACH)
    if match is None:
        return []
    return [match.span(1)]


def _without_prefixes(text: str, spans: list[Span]) -> list[Span]:
    """Drops what only opens a literal, as the `b` of `b"..."` does."""
    return [(start, end) for start, end in spans if end - start > 2 or not text.startswith(("'", '"'), end)]


def _literal_words(text: str, spans: list[Span]) -> list[Span]:
    """Drops what reads as a call, a member or an argument of a call."""
    kept = []
    for start, end in _without_prefixes(text, spans):
        value = text[start:end]
        is_code = _EXPRESSION.fullmatch(value) or _MEMBER.fullmatch(value)
        if not is_code or (_LINE_END.match(text, end) and is_unreadable(value) and _has_stray_bracket(value)):
            kept.append((start, end))
    return kept


def _has_stray_bracket(value: str) -> bool:
    """No expression has a word right after a closing bracket, or ends its line on a word inside an open one."""
    if value.endswith(tuple(",;(){}[]<\\")):
        return False
    opened = sum(value.count(bracket) for bracket in "([<")
    closed = sum(value.count(bracket) for bracket in ")]>")
    return opened > closed or re.search(r"[)\]]\w", value) is not None


def _unreadable(text: str, spans: list[Span]) -> list[Span]:
    return [(start, end) for start, end in spans if is_unreadable(text[start:end]) or text[end - 1].isdigit()]


def _no_variable(text: str, spans: list[Span]) -> list[Span]:
    kept = []
    for start, end in spans:
        value = text[start:end]
        may_be_code = value.startswith("0x") or ("_" in value and _IDENTIFIER.fullmatch(value) is not None)
        if is_unreadable(value) and (is_random(value) or not may_be_code):
            kept.append((start, end))
    return kept
