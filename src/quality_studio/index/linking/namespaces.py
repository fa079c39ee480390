"""The scopes of Java and C#, where an import names a type or a namespace."""

from collections.abc import Iterator, Sequence
from itertools import islice

from quality_studio.index import chains
from quality_studio.index.linking.linker import FEW_FILES, Linker, meaning_of
from quality_studio.index.linking.meaning import UNKNOWN_MEANING, Located, Meaning
from quality_studio.index.paths import nearest, nearest_first
from quality_studio.index.symbols import Symbol, qualify
from quality_studio.index.words import GLOBAL_USING, TYPE_MARK, words_in

_MOST_FILES = 40  # that declare a type of one name in one namespace


class NamespaceLinker(Linker):
    """As it is, this fits Java."""

    has_overloads = True

    def root(self, path: str, root: str) -> Meaning:
        if root == chains.GLOBAL:
            return Meaning("module", importer=path)
        return UNKNOWN_MEANING

    def in_module(self, module: Meaning, name: str) -> Meaning:
        if types := self.types_in(module.name, name, module.importer):
            return meaning_of(types)
        return module._replace(name=qualify(module.name, name))

    def in_scope(self, path: str, scope: str, name: str) -> Meaning:
        symbols = self.sources.symbols(path)
        only_types = scope.startswith(chains.TYPE_SCOPE)
        owner = scope[1:]
        while owner in symbols.symbols or owner.rpartition(".")[0] in symbols.symbols:
            types = tuple(self.type_named(path, owner))
            members = self._visible(self.members(self.lineage(types), name), only_types)
            if members:
                return Meaning("symbols", tuple(members), receiver=types)
            owner = owner.rpartition(".")[0]
        if name in symbols.aliases:
            return self.evaluate(path, symbols.aliases[name])
        for namespace in self.namespaces_around(owner):
            if declared := self.types_in(namespace, name, path):
                return meaning_of(declared)
        for chain in self.opened_by(path):
            meaning = self.member(self.evaluate(path, chain), name)
            if self._visible(list(meaning.symbols), only_types):
                return meaning
        return self.unresolved(path, owner, name)

    def _visible(self, members: list[Located], only_types: bool) -> list[Located]:
        visible = []
        for member in members:
            if member.symbol.role == "type" or not (only_types or self.is_constructor(member.symbol)):
                visible.append(member)
        return visible

    def namespaces_around(self, namespace: str) -> Iterator[str]:
        yield namespace

    def opened_by(self, path: str) -> list[str]:
        return self.sources.symbols(path).opens

    def unresolved(self, path: str, namespace: str, name: str) -> Meaning:
        """It may be the start of a qualified name."""
        return Meaning("module", name=name, importer=path)

    def types_in(self, namespace: str, name: str, near: str) -> list[Located]:
        """Returns the declarations of a top-level type. Of several modules that have it, the nearest counts."""
        types = self.all_types_in(namespace, name, near)
        nearest_files = nearest(near, sorted(located.path for located in types))
        return [located for located in types if located.path in nearest_files]

    def all_types_in(self, namespace: str, name: str, near: str) -> list[Located]:
        pieces = words_in(name)
        if not pieces:
            return []
        files = self.sources.files_with(TYPE_MARK + pieces[0]) if name.isascii() else self.sources.files_with(*pieces)
        if len(files) > FEW_FILES and name.isascii():
            files = self.sources.files_with(TYPE_MARK + pieces[0], *words_in(namespace))
        types = []
        for file in sorted(islice(nearest_first(near, files), _MOST_FILES)):
            types += self.declared_in(file, qualify(namespace, name))
        return [located for located in types if located.symbol.role == "type"]

    def external_result(self, name: str) -> Meaning:
        return UNKNOWN_MEANING

    def constructors_of(self, types: Sequence[Located]) -> list[Located]:
        constructors = []
        for located in types:
            constructors += self.own_members(located, located.symbol.name)
        return constructors

    def is_constructor(self, symbol: Symbol) -> bool:
        return symbol.role == "function" and symbol.owner.rpartition(".")[2] == symbol.name

    def imports(self, path: str, other: Located) -> bool:
        symbols = self.sources.symbols(path)
        namespace = other.symbol.owner
        while namespace in self.sources.symbols(other.path).symbols:
            namespace = namespace.rpartition(".")[0]
        chain = chains.steps(chains.GLOBAL, namespace)
        if not namespace or chain in self.opened_by(path):
            return True
        if any(alias.rpartition(chains.SEPARATOR)[0] == chain for alias in symbols.aliases.values()):
            return True
        for qualified in islice(symbols.symbols, 1):
            return namespace in self.namespaces_around(qualified.rpartition(".")[0])
        return False


class CSharpLinker(NamespaceLinker):
    def namespaces_around(self, namespace: str) -> Iterator[str]:
        yield namespace
        while namespace:
            namespace = namespace.rpartition(".")[0]
            yield namespace

    def opened_by(self, path: str) -> list[str]:
        """The global usings of a file's project are taken to be the nearest ones."""
        opened = list(self.sources.symbols(path).opens)
        for file in nearest(path, self.sources.files_with(GLOBAL_USING))[:FEW_FILES]:
            opened += self.sources.symbols(file).opens_globally
        return opened

    def unresolved(self, path: str, namespace: str, name: str) -> Meaning:
        """It may be the start of a name that is relative to an enclosing namespace."""
        return Meaning("module", name=name, importer=path, within=namespace)

    def in_module(self, module: Meaning, name: str) -> Meaning:
        for namespace in self.namespaces_around(module.within):
            if types := self.types_in(qualify(namespace, module.name), name, module.importer):
                return meaning_of(types)
        return module._replace(name=qualify(module.name, name))

    def types_in(self, namespace: str, name: str, near: str) -> list[Located]:
        """Keeps all, since the parts of a partial class can be anywhere."""
        return self.all_types_in(namespace, name, near)

    def type_named(self, path: str, qualified: str) -> list[Located]:
        declared = self.declared_in(path, qualified)
        if any(symbol.is_partial for _, symbol in declared):
            namespace, _, name = qualified.rpartition(".")
            declared += [part for part in self.all_types_in(namespace, name, path) if part.path != path]
        return declared
