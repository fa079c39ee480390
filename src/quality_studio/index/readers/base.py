"""What the readers of all languages share: one walk over the syntax tree that keeps track of local variables."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar

from quality_studio.index import chains
from quality_studio.index.chains import EXTERNAL, UNKNOWN, step
from quality_studio.index.nodes import COMMENTS, line_of, parts_of, words
from quality_studio.index.outline import outline
from quality_studio.index.symbols import FileSymbols, Reference, Symbol, SymbolRole, Usage, owner_in, qualify

if TYPE_CHECKING:
    from tree_sitter import Node

    from quality_studio.index.language import Language

Handler = Callable[[Any, "Node"], str | None]

_DEEPEST = 100  # nodes; what lies deeper is not read, so that Python's stack is always enough
_COMMENT_LINE = re.compile(rb"\s*(?://|/\*|\*[ /]|\*$|#[ :])")
_OPEN_TYPES = words("Any any unknown object Object dynamic var")
# Generic types that stand for their first argument, and those that hold many of their last.
_WRAPPERS = words(
    "Optional Type type Final ClassVar Annotated Awaitable Promise PromiseLike Readonly Partial Required NonNullable "
    "Task ValueTask Nullable"
)
_COLLECTIONS = words(
    "list set frozenset dict deque defaultdict List Set Dict Sequence Iterable Iterator Collection Mapping "
    "MutableMapping Array ReadonlyArray Map Record ArrayList LinkedList HashMap HashSet Queue Deque Stack Stream "
    "IEnumerable IList ICollection IReadOnlyList IReadOnlyCollection Dictionary IDictionary IReadOnlyDictionary"
)


def handles(node_types: str) -> Callable[[Handler], Handler]:
    """Marks the method that reads nodes of these types. It returns the node's chain, or None for a statement."""

    def mark(method: Handler) -> Handler:
        vars(method)["node_types"] = node_types.split()
        return method

    return mark


class SymbolReader:
    """A node without a handler has its children read, and its own value is unknown."""

    literals: ClassVar[frozenset[str]] = frozenset()  # nodes whose value is of a built-in type
    skipped: ClassVar[frozenset[str]] = frozenset()
    blocks: ClassVar[frozenset[str]] = frozenset()  # nodes with their own local variables
    transparent: ClassVar[frozenset[str]] = frozenset()  # nodes with the value of their first part
    _handlers: ClassVar[dict[str, Handler]] = {}

    def __init_subclass__(cls) -> None:
        cls._handlers = dict(cls._handlers)
        groups: list[tuple[frozenset[str], Handler]] = [
            (cls.literals, cls._literal),
            (cls.skipped | COMMENTS, cls._skip),
            (cls.blocks, cls._block),
            (cls.transparent, cls._first_part),
        ]
        for node_types, handler in groups:
            for node_type in node_types:
                cls._handlers[node_type] = handler
        for method in vars(cls).values():
            for node_type in getattr(method, "node_types", ()):
                cls._handlers[node_type] = method

    def __init__(self, language: Language, root: Node, source: bytes) -> None:
        self.language = language
        self.root = root
        self._source = source
        self.file = FileSymbols(namespace=self.namespace_of(root))
        self.owner = self.file.namespace  # the qualified name of the type whose code is being read
        self.function: Symbol | None = None  # the one whose result a `return` gives
        self.scopes: list[dict[str, str]] = []  # the chains of local variables; there is none at the top level
        self._depth = 0
        self._references: dict[tuple[str, Usage, int | None], Reference] = {}
        self._definitions: dict[int, Symbol] = {}  # by the id of the node

    def namespace_of(self, root: Node) -> str:
        return ""

    def read(self) -> FileSymbols:
        self._read_definitions()
        self.visit_all(self.root.named_children)
        for reference in self._references.values():
            self.file.references.setdefault(chains.last_step(reference.chain), []).append(reference)
        return self.file

    def _read_definitions(self) -> None:
        occurrences: Counter[str] = Counter()
        for entry in outline(self.root, self._source, self.language.definitions):
            symbol = Symbol(
                owner=qualify(self.file.namespace, owner_in(entry.symbol_id)),
                name=entry.name,
                role=entry.role,
                line=line_of(entry.node) - self._source.count(b"\n", entry.start_byte, entry.node.start_byte),
                end_line=line_of(entry.node) + self._source.count(b"\n", entry.node.start_byte, entry.end_byte),
                symbol_id=entry.symbol_id,
                is_public=entry.public,
            )
            occurrences[entry.symbol_id] += 1
            if occurrences[entry.symbol_id] > 1:
                symbol.symbol_id += f" #{occurrences[entry.symbol_id]}"
            self._definitions[entry.node.id] = symbol
            self.file.symbols.setdefault(symbol.qualified, []).append(symbol)

    # The walk

    def visit(self, node: Node | None) -> str:
        """Records the references in a node, and returns the chain of its value."""
        if node is None or self._depth > _DEEPEST:
            return UNKNOWN
        self._depth += 1
        chain = None
        if handler := self._handlers.get(node.type):
            chain = handler(self, node)
        else:
            for child in node.named_children:
                self.visit(child)
        self._depth -= 1
        return chain or UNKNOWN

    def visit_field(self, node: Node, field: str) -> str:
        return self.visit(node.child_by_field_name(field))

    def visit_all(self, nodes: Sequence[Node]) -> list[str]:
        return [self.visit(node) for node in nodes]

    def visit_except(self, node: Node, *done: Node | None) -> None:
        for child in node.named_children:
            if child not in done:
                self.visit(child)

    def _literal(self, node: Node) -> str:
        self.visit_all(node.named_children)
        return EXTERNAL

    def _skip(self, node: Node) -> None:
        return None

    def _block(self, node: Node) -> None:
        self.scopes.append({})
        self.visit_all(node.named_children)
        self.scopes.pop()

    def _first_part(self, node: Node) -> str | None:
        values = self.visit_all(parts_of(node))
        return values[0] if values else None

    @contextmanager
    def in_function(self, symbol: Symbol | None) -> Iterator[None]:
        outer = self.function
        self.function = symbol
        self.scopes.append({})
        yield
        self.scopes.pop()
        self.function = outer

    @contextmanager
    def in_type(self, owner: str) -> Iterator[None]:
        outer = self.owner
        self.owner = owner
        yield
        self.owner = outer

    # Names

    def text(self, node: Node | None) -> str:
        if node is None:
            return ""
        return self._source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def field_text(self, node: Node, field: str) -> str:
        return self.text(node.child_by_field_name(field))

    def local(self, name: str) -> str | None:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        return None

    def bind(self, name: Node | None, chain: str) -> None:
        if self.scopes:
            self.scopes[-1][self.text(name)] = chain

    def refer(self, chain: str, name: Node, usage: Usage = "mention", arguments: int | None = None) -> str:
        """Records that `chain` is used on the line of `name`, and returns it."""
        line = name.start_point[0] + 1
        reference = self._references.get((chain, usage, arguments))
        if reference is None:
            self._references[chain, usage, arguments] = Reference(chain, usage, arguments, lines=[line])
        elif reference.lines[-1] != line:
            reference.lines.append(line)
        return chain

    def variable(self, node: Node, usage: Usage = "mention") -> str:
        """Reads a name that is local or at the top level of the file."""
        name = self.text(node)
        chain = self.local(name)
        if chain is None:
            return self.refer(name, node, usage)
        if chain.startswith(chains.MODULE) and chains.is_plain_name(chain):  # imported within a function
            self.refer(chain, node, usage)
        return chain

    def member(self, receiver: str, name: Node | None, usage: Usage = "mention", arguments: int | None = None) -> str:
        if name is None:
            return UNKNOWN
        return self.refer(step(receiver, self.text(name)), name, usage, arguments)

    # Declarations

    def defined_by(self, node: Node) -> Symbol | None:
        return self._definitions.get(node.id)

    def declare(self, owner: str, name: str, role: SymbolRole, node: Node) -> Symbol:
        """Adds a symbol that is no `Definition`: a value, a field or a method without a body."""
        symbol = Symbol(owner=owner, name=name, role=role, line=line_of(node), end_line=line_of(node))
        symbol.end_line += self._source.count(b"\n", node.start_byte, node.end_byte - 1)
        if role != "field":
            symbol.line -= self._comment_lines_above(node)
        self.file.symbols.setdefault(symbol.qualified, []).append(symbol)
        return symbol

    def assign(self, owner: str, name: str, chain: str, node: Node) -> None:
        """Declares a field, or a value if it has no owner. The first assignment that shows a type gives it."""
        symbols = self.file.symbols.get(qualify(owner, name))
        if not symbols:
            self.declare(owner, name, "field" if owner else "value", node).type = chain
        elif symbols[0].role in ("field", "value") and symbols[0].type == UNKNOWN:
            symbols[0].type = chain

    def _comment_lines_above(self, node: Node) -> int:
        count = 0
        end = self._source.rfind(b"\n", max(node.start_byte - 200, 0), node.start_byte)
        while end > 0 and count < 30:
            start = self._source.rfind(b"\n", 0, end)
            if not _COMMENT_LINE.match(self._source, start + 1, end):
                break
            count += 1
            end = start
        return count

    def note_result(self, chain: str) -> None:
        """Takes a returned value as the type of a function that declares none."""
        if self.function and self.function.type == UNKNOWN:
            self.function.type = chain


def named_type(chain: str) -> str:
    """Returns the chain of a type's name, unless that type can hold anything."""
    if chains.last_step(chain) in _OPEN_TYPES:
        return UNKNOWN
    return chain


def generic_type(chain: str, arguments: Sequence[str]) -> str:
    name = chains.last_step(chain)
    if arguments and name in _WRAPPERS:
        return arguments[0]
    if arguments and name in _COLLECTIONS:
        return collection_of(arguments[-1])
    return chain


def collection_of(chain: str) -> str:
    if chain == UNKNOWN:
        return EXTERNAL
    return step(chain, chains.COLLECTION)


def one_of(alternatives: Sequence[str]) -> str:
    """Returns the only alternative that may be a type of the repository, as `Order` is in `Order | None`."""
    known = set(alternatives) - {UNKNOWN, EXTERNAL}
    if len(known) == 1:
        return known.pop()
    if set(alternatives) == {EXTERNAL}:
        return EXTERNAL
    return UNKNOWN


def first_known(*alternatives: str) -> str:
    for chain in alternatives:
        if chain != UNKNOWN:
            return chain
    return UNKNOWN
