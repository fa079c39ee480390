"""Finds the definitions that a file uses, and those that have a name."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from quality_studio.index import chains
from quality_studio.index.linking.links import FamilyLinks, Link
from quality_studio.index.linking.meaning import Located
from quality_studio.index.symbols import Reference
from quality_studio.index.words import FUNCTION_MARK, TYPE_MARK, words_in

# called: the file calls or constructs it
# base: a class or interface that a type of the file extends
# overridden: the method that one of the file's overrides or implements
# override: it overrides or implements a method that the file calls or defines
# mentioned: the file merely names it
Relation = Literal["called", "base", "overridden", "override", "mentioned"]

_CLOSEST_FIRST: tuple[Relation, ...] = ("called", "base", "overridden", "override", "mentioned")
_MOST_OVERRIDES = 8  # of one method
_MOST_FILES = 40  # that are read for the definitions of one name


class Target(NamedTuple):
    """A definition that a file leads to."""

    path: str
    line: int  # the first, with decorators and doc comment
    end_line: int
    name: str
    role: Literal["function", "type", "value"]  # a value is a module-level constant, variable or type alias
    relation: Relation
    used_at: tuple[int, ...]  # the lines of the asking file that lead to it
    is_certain: bool


class _TargetList:
    """Holds each definition once, in the order of adding, with the closest relation that it has."""

    def __init__(self) -> None:
        self.targets: dict[tuple[str, int, str], Target] = {}

    def add(self, symbols: Iterable[Located], relation: Relation, lines: Iterable[int], is_certain: bool) -> None:
        for path, symbol in symbols:
            if symbol.role == "field":
                continue
            target = Target(
                path=path,
                line=symbol.line,
                end_line=symbol.end_line,
                name=symbol.name,
                role=symbol.role,
                relation=relation,
                used_at=tuple(sorted(set(lines))),
                is_certain=is_certain,
            )
            key = (path, symbol.line, symbol.name)
            if known := self.targets.get(key):
                target = target._replace(
                    relation=min(known.relation, relation, key=_CLOSEST_FIRST.index),
                    used_at=tuple(sorted({*known.used_at, *target.used_at})),
                    is_certain=is_certain or known.is_certain,
                )
            self.targets[key] = target


def targets_of(links: FamilyLinks, path: str) -> list[Target]:
    """Returns the definitions in other files that a file uses, sorted by path and line."""
    targets = _TargetList()
    overrides = links.overrides
    for references in links.sources.symbols(path).references.values():
        for reference in references:
            _add_linked(targets, links, links.link(path, reference), reference)
    for method in links.linker.symbols_in(path):
        if method.symbol.owner and method.symbol.role == "function":
            lines = [method.symbol.line]
            for base in overrides.overridden_by(method)[:_MOST_OVERRIDES]:
                targets.add([base], "overridden", lines, overrides.is_certain(base))
            if others := overrides.overrides_of(method):
                targets.add(others[:_MOST_OVERRIDES], "override", lines, overrides.is_certain(method))
    return sorted(target for target in targets.targets.values() if target.path != path)


def _add_linked(targets: _TargetList, links: FamilyLinks, link: Link, reference: Reference) -> None:
    for located in link.symbols:
        relation: Relation = "mentioned"
        if reference.usage == "base":
            relation = "base"
        elif located.symbol.is_property or (reference.usage == "call" and located.symbol.role != "value"):
            relation = "called"
        targets.add([located], relation, reference.lines, link.is_certain)
        if relation == "called" and link.receiver:
            others = links.overrides.overrides_of(located, link.receiver)
            if others:
                targets.add(others[:_MOST_OVERRIDES], "override", reference.lines, links.overrides.is_certain(located))


def reached_by_name(links: FamilyLinks, name: str, near: str) -> list[Located]:
    """Returns what a dotted name means in the file `near`, and what the references there that end so lead to."""
    symbols = links.sources.symbols(near)
    owner, _, last_name = name.rpartition(".")
    reached = [located for located in links.linker.symbols_in(near) if _is_named(located, name)]
    for chain in (name.replace(".", chains.SEPARATOR), chains.steps(chains.SCOPE + symbols.namespace, name)):
        reached += links.link(near, Reference(chain, "mention", None, lines=[])).symbols
    for reference in symbols.references.get(last_name, ()):
        for located in links.link(near, reference).symbols:
            if _is_named(located, name) or not owner:
                reached.append(located)
    if owner and not reached:  # the part before the dot may be a variable of the file
        for reference in symbols.references.get(last_name, ()):
            reached += links.link(near, reference).symbols
    return reached


def declared_by_name(links: FamilyLinks, name: str, near: str) -> list[Located]:
    """Returns the definitions of a dotted name, the nearest first."""
    owner, _, last_name = name.rpartition(".")
    groups = [
        links.linker.files_declaring(last_name, FUNCTION_MARK, TYPE_MARK),
        links.sources.files_with(*words_in(last_name)),
    ]
    if owner:
        groups.insert(0, links.sources.files_with(*words_in(owner.rpartition(".")[2] + " " + last_name)))
    declared: list[Located] = []
    for files in groups:
        for located in links.linker.symbols_named(last_name, files, near, _MOST_FILES):
            if _is_named(located, name):
                declared.append(located)
    if owner and not declared:  # it may be inherited
        types = declared_by_name(links, owner.rpartition(".")[2], near)
        declared += links.linker.members(links.linker.lineage(types), last_name)
    return declared


def named_targets(definitions: Iterable[tuple[FamilyLinks, Located]]) -> list[Target]:
    """Returns the definitions in their order, and then their overrides."""
    targets = _TargetList()
    overrides = _TargetList()
    for links, located in definitions:
        targets.add([located], "mentioned", (), is_certain=True)
        others = links.overrides.overrides_of(located)
        overrides.add(others[:_MOST_OVERRIDES], "override", (), is_certain=True)
    return list((targets.targets | overrides.targets).values())


def _is_named(located: Located, name: str) -> bool:
    """What stands before the last dot may also be the module or the folder of the definition."""
    owner, _, last_name = name.rpartition(".")
    if located.symbol.name != last_name:
        return False
    if not owner:
        return True
    if located.symbol.owner:
        return located.symbol.owner.rpartition(".")[2] == owner.rpartition(".")[2]
    return owner.rpartition(".")[2] in located.path.rpartition(".")[0].split("/")[-2:]
