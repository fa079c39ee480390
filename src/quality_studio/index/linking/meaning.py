"""What a chain can turn out to mean, and what a linker needs to find that out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from quality_studio.index.imports import ModuleFinder
from quality_studio.index.symbols import FileSymbols, Symbol


class Located(NamedTuple):
    path: str
    symbol: Symbol

    @property
    def key(self) -> tuple[str, str]:
        """What overloads have in common."""
        return self.path, self.symbol.qualified

    @property
    def identity(self) -> tuple[str, str, int]:
        return self.path, self.symbol.qualified, self.symbol.line


class Meaning(NamedTuple):
    """A type and its instances have the same meaning.

    - unknown: it may be anything, so a member of it may be guessed by name
    - external: it is defined outside the repository
    - missing: a member that the receiver's known type does not show
    - module: a module, package or namespace
    - super: the bases of `symbols`
    - accessor: a method of a collection, which returns `symbols`
    """

    kind: Literal["unknown", "external", "missing", "symbols", "module", "super", "accessor"]
    symbols: tuple[Located, ...] = ()
    receiver: tuple[Located, ...] = ()  # the type on which a member was looked up, if a subtype may stand in for it
    depth: int = 0  # of the collections around it
    name: str = ""  # of a module, or of something external
    importer: str = ""  # the file that names the module
    within: str = ""  # in C#, the namespace to which the name may be relative


UNKNOWN_MEANING = Meaning("unknown")
EXTERNAL_MEANING = Meaning("external")
MISSING_MEANING = Meaning("missing")


class Sources(Protocol):
    """The source files of one family of languages."""

    @property
    def paths(self) -> Sequence[str]:
        """Sorted."""

    @property
    def modules(self) -> ModuleFinder: ...

    def symbols(self, path: str) -> FileSymbols: ...

    def files_with(self, *words: bytes) -> Sequence[str]:
        """Returns the sorted files for which `file_words` gives all of these."""

    def manifests(self, name: str) -> dict[str, str]:
        """Returns the text of each file with this name, by its folder."""
