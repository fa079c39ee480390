"""What the readers of Java and C# share. In both, a bare name may be a member of an enclosing class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from quality_studio.index.chains import EXTERNAL, SCOPE, SUPER, THIS, TYPE_SCOPE, UNKNOWN
from quality_studio.index.nodes import parts_of
from quality_studio.index.readers.base import SymbolReader, first_known, handles, named_type
from quality_studio.index.symbols import Symbol, Usage

if TYPE_CHECKING:
    from tree_sitter import Node


class ClassReader(SymbolReader):
    first_base = UNKNOWN  # of the class whose code is being read

    def bare_name(self, node: Node, usage: Usage = "mention", arguments: int | None = None) -> str:
        chain = self.local(self.text(node))
        if chain is None:
            return self.member(SCOPE + self.owner, node, usage, arguments)
        return chain

    def type_name(self, node: Node, usage: Usage = "mention", arguments: int | None = None) -> str:
        return named_type(self.member(TYPE_SCOPE + self.owner, node, usage, arguments))

    def read_type(self, node: Node, bases: Sequence[str], rest: Sequence[Node]) -> None:
        """Reads the `rest` of a type's declaration. A local class passes for a part of the one around it."""
        outer_base = self.first_base
        self.first_base = first_known(*bases, EXTERNAL)
        owner = self.owner
        if symbol := self.defined_by(node):
            symbol.bases = tuple(bases)
            owner = symbol.qualified
        with self.in_type(owner):
            self.visit_all(rest)
        self.first_base = outer_base

    def method_of(self, node: Node) -> Symbol | None:
        """Returns the symbol of a method. One without a body is declared here."""
        symbol = self.defined_by(node)
        if symbol is None and not self.scopes:
            return self.declare(self.owner, self.field_text(node, "name"), "function", node)
        return symbol

    def declare_variable(self, name: Node | None, chain: str, declaration: Node, is_constant: bool = False) -> None:
        if self.scopes:
            self.bind(name, chain)
        elif is_constant:
            self.declare(self.owner, self.text(name), "value", declaration).type = chain
        else:
            self.declare(self.owner, self.text(name), "field", declaration).type = chain

    def count_arguments(self, arguments: Node | None) -> int:
        """Reads the arguments of a call, and returns how many they are."""
        return len(self.visit_all(parts_of(arguments)))

    def call_base_constructor(self, node: Node, arguments: int) -> None:
        if self.first_base not in (UNKNOWN, EXTERNAL):
            self.refer(self.first_base, node, "call", arguments)

    @handles("this")
    def _this(self, node: Node) -> str:
        return THIS + self.owner

    @handles("super base")
    def _super(self, node: Node) -> str:
        return SUPER + self.owner

    @handles("identifier")
    def _identifier(self, node: Node) -> str:
        return self.bare_name(node)
