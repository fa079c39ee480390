"""Which methods override or implement which."""

from collections.abc import Sequence
from itertools import islice

from quality_studio.index.chains import last_step
from quality_studio.index.linking.common_names import is_common
from quality_studio.index.linking.linker import Linker
from quality_studio.index.linking.meaning import Located
from quality_studio.index.paths import nearest_first
from quality_studio.index.words import BASE_MARK, FUNCTION_MARK

_MOST_FILES = 30  # that are searched for the subtypes of one type, or for the namesakes of one Go method
_MOST_SUBTYPES = 60
_MOST_ALIASES = 3
_MOST_REMEMBERED = 10_000


class Overrides:
    """For languages in which a type names its bases."""

    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self._subtypes: dict[tuple[str, str], list[Located]] = {}

    def overridden_by(self, method: Located) -> list[Located]:
        """Returns the methods of bases and interfaces that this one overrides, the nearest first."""
        if not self._can_override(method):
            return []
        owners = self.linker.owner_of(method)
        return self._namesakes(method, self.linker.lineage(owners)[len(owners) :])

    def overrides_of(self, method: Located, receiver: Sequence[Located] = ()) -> list[Located]:
        """Returns the methods that a call of this one on the receiver may run instead."""
        if not self._can_override(method):
            return []
        subtypes = []
        for owner in (receiver or self.linker.owner_of(method))[:1]:
            subtypes += self._subtypes_of(owner)
        return self._namesakes(method, subtypes)

    def can_be(self, receiver: Sequence[Located], method: Located) -> bool:
        """Tells whether a receiver of this type may be an instance of the method's type."""
        lineage = {located.key for located in self.linker.lineage(self.linker.owner_of(method))}
        return any(located.key in lineage for located in receiver)

    def is_certain(self, interface_method: Located) -> bool:
        return True

    def _can_override(self, method: Located) -> bool:
        symbol = method.symbol
        return symbol.role == "function" and symbol.owner != "" and not self.linker.is_constructor(symbol)

    def _namesakes(self, method: Located, types: Sequence[Located]) -> list[Located]:
        namesakes = []
        for owner in types:
            for other in self.linker.own_members(owner, method.symbol.name):
                if other.symbol.role == "function" and self._fits(method, other):
                    namesakes.append(other)
        return namesakes

    def _fits(self, method: Located, other: Located) -> bool:
        if not self.linker.has_overloads:
            return True
        fewest = max(method.symbol.fewest_arguments, other.symbol.fewest_arguments)
        return fewest <= min(method.symbol.most_arguments, other.symbol.most_arguments)

    def _subtypes_of(self, base: Located) -> list[Located]:
        if base.key not in self._subtypes:
            if len(self._subtypes) > _MOST_REMEMBERED:
                self._subtypes.clear()
            types = [base]
            for known in types:
                for subtype in self._direct_subtypes_of(known):
                    if len(types) <= _MOST_SUBTYPES and subtype not in types:
                        types.append(subtype)
            self._subtypes[base.key] = types[1:]
        return self._subtypes[base.key]

    def _direct_subtypes_of(self, base: Located) -> list[Located]:
        if base.symbol.role != "type":
            return []
        files = self._files_extending(base.symbol.name, base)
        for alias in self._aliases_of(base, files):
            files += [path for path in self._files_extending(alias, base) if path not in files]
        subtypes = []
        for path in files:
            for located in self.linker.symbols_in(path):
                if located.symbol.bases and any(other.key == base.key for other in self.linker.bases_of([located])):
                    subtypes.append(located)
        return subtypes

    def _files_extending(self, name: str, base: Located) -> list[str]:
        files = self.linker.files_declaring(name, BASE_MARK)
        return list(islice(nearest_first(base.path, files), _MOST_FILES))

    def _aliases_of(self, base: Located, files: Sequence[str]) -> list[str]:
        """Returns the other names under which these files may pass a type on."""
        names = set()
        for path in files:
            symbols = self.linker.sources.symbols(path)
            for name, chain in (symbols.aliases | symbols.exports).items():
                if last_step(chain) == base.symbol.name:
                    names.add(name)
        return sorted(names - {base.symbol.name, "default"})[:_MOST_ALIASES]


class GoOverrides(Overrides):
    """A type implements each interface whose methods it has. An embedded type is not overridden, only hidden."""

    def overridden_by(self, method: Located) -> list[Located]:
        owners = self.linker.owner_of(method)
        if not owners or owners[0].symbol.is_interface:
            return []
        overridden = []
        for other in self._with_same_shape(method):
            interfaces = self.linker.owner_of(other)
            if interfaces and interfaces[0].symbol.is_interface and self._implements(owners, interfaces):
                overridden.append(other)
        return overridden

    def overrides_of(self, method: Located, receiver: Sequence[Located] = ()) -> list[Located]:
        interfaces = self.linker.owner_of(method)
        if not interfaces or not interfaces[0].symbol.is_interface:
            return []
        if receiver and receiver[0].symbol.is_interface:
            interfaces = list(receiver)
        overrides = []
        for other in self._with_same_shape(method):
            owners = self.linker.owner_of(other)
            if owners and not owners[0].symbol.is_interface and self._implements(owners, interfaces):
                overrides.append(other)
        return overrides

    def can_be(self, receiver: Sequence[Located], method: Located) -> bool:
        if not receiver or not receiver[0].symbol.is_interface:
            return bool(receiver)
        if self._implements(self.linker.owner_of(method), receiver):
            return True
        for other in self.linker.symbols_in(method.path):  # a type that embeds it may add the other methods
            if other.symbol.bases and not other.symbol.is_interface:
                has_method = method in self.linker.members(self.linker.lineage([other]), method.symbol.name)
                if has_method and self._implements([other], receiver):
                    return True
        return False

    def is_certain(self, interface_method: Located) -> bool:
        """A type can fit an interface such as `interface { Close() }` by chance."""
        if not is_common(interface_method.symbol.name):
            return True
        return len(self._methods_of(self.linker.owner_of(interface_method))) > 1

    def _with_same_shape(self, method: Located) -> list[Located]:
        files = self.linker.files_declaring(method.symbol.name, FUNCTION_MARK)
        namesakes = []
        for other in self.linker.symbols_named(method.symbol.name, files, method.path, _MOST_FILES):
            if other.symbol.role == "function" and self._fits(method, other):
                namesakes.append(other)
        return namesakes

    def _fits(self, method: Located, other: Located) -> bool:
        shapes = {method.symbol.shape, other.symbol.shape}
        return len(shapes) == 1 or "" in shapes  # that of a deleted method is not known

    def _implements(self, types: Sequence[Located], interfaces: Sequence[Located]) -> bool:
        lineage = self.linker.lineage(types)
        for wanted in self._methods_of(interfaces):
            if not any(self._fits(wanted, member) for member in self.linker.members(lineage, wanted.symbol.name)):
                return False
        return True

    def _methods_of(self, interfaces: Sequence[Located]) -> list[Located]:
        methods = []
        for path, interface in self.linker.lineage(interfaces):
            methods += [member for member in self.linker.symbols_in(path) if member.symbol.owner == interface.name]
        return methods
