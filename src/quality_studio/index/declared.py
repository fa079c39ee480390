"""The names that a line of code gives a meaning to. It errs towards too many: each only costs its uses."""

import re
from collections.abc import Iterator

NAME = re.compile(r"(?!\d)[\w$]+")
KEYWORDS = frozenset(
    NAME.findall(
        "import from as using use if elif else for while in do then try catch except finally switch case return end "
        "pass public private protected internal static final override async export local my const let var val "
        "func function fun fn def defp cdef cpdef sub proc procedure class struct enum type int void bool self this"
    )
)
_LONGEST_LINE = 300
_INTRODUCED = re.compile(
    r"\s*(?:#\s*define|func|function|fun|fn|def|sub|proc|procedure|class|struct|enum|type)\s+([\w$]+)"
    r"|\s*typedef\b[^(]*\(\s*\*\s*(\w+)"
    r"|\s*(?!(?:return|await|new|throw|else|yield)\b)(?:[\w:<>*&]+\s+)+[*&]*(\w+)\(.*;"
    r"|\s*(?:[\w$<>\[\].*&?]+\s+)*?([\w$]+)\s*(?:[:;,]|$)"
)
_GO = re.compile(r"\s*(?:(?:var|const)\s+)?(\w+)\s+[\w*\[]")  # the name comes before its type
_SUBSCRIPT = re.compile(r"(?<=[\w\]])\[[^\[\]]*\]")
_TARGETS = re.compile(r"[^(\"'#]*(?<![<>!=])=(?![=>])")
_ANNOTATION = re.compile(r"(?<!:):(?!:).*")
_RECEIVER = re.compile(r"([\w$]+)\.[\w$.]+\(")


def assigned(line: str) -> set[str]:
    """Also by unpacking, in a chain, by `+=` and through a subscript."""
    targets = _TARGETS.match(_SUBSCRIPT.sub("", line[:_LONGEST_LINE]))
    names: set[str] = set()
    for target in targets[0].split("=") if targets else ():
        for part in (target if "{" in target else _ANNOTATION.sub("", target)).split(","):
            names.update(NAME.findall(part)[-1:])
    return names


def declared(path: str, line: str) -> Iterator[str]:
    """For a line outside any function."""
    line = line[:_LONGEST_LINE]
    yield from assigned(line)
    for match in (_INTRODUCED.match(line), _GO.match(line) if path.endswith(".go") else None):
        yield from filter(NAME.fullmatch, filter(None, match.groups() if match else ()))


def mutated(line: str) -> list[str]:
    """The object on which a statement at the margin calls a method."""
    match = _RECEIVER.match(line[:_LONGEST_LINE])
    return [match[1]] if match else []


def heading(line: str) -> list[str]:
    """Without a grammar, any word before the parameters or the value may be the name."""
    start = re.split(r"[({=]", line[:_LONGEST_LINE], maxsplit=1)[0]
    return NAME.findall(start) if start.lstrip()[:1].isalnum() or start.lstrip()[:1] in "_$" else []
