"""Tells third-party code from the project's own by the files around it. A folder's name alone is no evidence."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

# Only a package manager gives a folder one of these names.
_INSTALL_FOLDERS = frozenset({"node_modules", "bower_components", "jspm_packages", "site-packages", ".venv", ".yarn"})
# Where copies of other projects are kept. These are also ordinary words, as for the sellers of a marketplace.
_VENDOR_FOLDER = re.compile(r"[._]?(?:vendor(?:ed)?|(?:third|3rd)[-_]?party|node_modules)", re.IGNORECASE)
# These are used for a project's own packages so often that a manifest says nothing, and only a licence does.
_DOUBTFUL_FOLDER = re.compile(r"_?(?:vendors|extern|externals?|pods|carthage)", re.IGNORECASE)
# A folder in one of these is a part of the project, whatever its name.
_WORKSPACES = frozenset(
    {"apps", "packages", "services", "modules", "features", "domains", "crates", "projects", "views", "templates"}
)

_LICENCE = re.compile(
    r"(?:[\w.-]+[-_.])?(?:LICEN[CS]E|COPYING|COPYRIGHT|UNLICENSE)(?:[-_.](?:MIT|APACHE|BSD|L?GPL|LESSER|LIB)[\w.-]*?)?"
    r"(?:\.(?:txt|TXT|md|rst))?|(?i:(?:mit-)?(?:licen[cs]e|copying)(?:\.(?:txt|md|rst))?)"
)
_PACKAGE_MANIFEST = re.compile(
    r"package\.json|\.?bower\.json|composer\.json|Cargo\.toml|go\.mod|pyproject\.toml|setup\.py|PKG-INFO|mix\.exs"
    r"|pubspec\.yaml|Package\.swift|README\.chromium|.+\.(?:gemspec|podspec)"
)
# A project's own modules have these too, so they show that a folder is a module and not whose it is.
_BUILD_FILE = re.compile(r"pom\.xml|build\.gradle(?:\.kts)?|project\.json|.+\.[cf]sproj")
_MARKER = re.compile(
    r"modules\.txt|vendor\.txt|autoload\.php|composer/|Manifest\.lock|\.cargo-checksum\.json|.+\.dist-info/"
    r"|gems/|specifications/|j?ruby/|Checkouts/"
)
_TELLING = re.compile("|".join(f"(?:{rule.pattern})" for rule in (_LICENCE, _PACKAGE_MANIFEST, _BUILD_FILE, _MARKER)))
# A quick test for a path that may lead through any of the folders above.
_HINT = re.compile(r"vendor|party|extern|pods|carthage|node_modules|bower_c|jspm_p|site-p|\.venv|\.yarn|wwwroot/lib")


@dataclass(frozen=True)
class _Ownership:
    reason: str | None = None  # why the folder is third-party
    in_vendor_folder: bool = False
    licence_counts: bool = False
    manifest_counts: bool = False


_OWN = _Ownership()


class VendoredFolders:
    def __init__(self, names_in: Callable[[str], Collection[str]], exists: Callable[[str], bool]) -> None:
        """`names_in` lists a folder, with a slash after each subfolder. `exists` confirms a name that is evidence."""
        self._names_in = names_in
        self._exists = exists
        self._known = {"": _OWN}

    def reason(self, folder: str) -> str | None:
        """Returns why a folder holds third-party code, or None if nothing shows that. The root is ""."""
        if not _may_be_vendored(folder):
            return None
        return self._ownership(folder).reason

    def _ownership(self, folder: str) -> _Ownership:
        unknown = []
        while folder not in self._known:
            unknown.append(folder)
            folder = folder.rpartition("/")[0]
        ownership = self._known[folder]
        for below in reversed(unknown):
            if not ownership.reason:
                ownership = self._decide(below, ownership)
            self._known[below] = ownership
        return ownership

    def _decide(self, folder: str, above: _Ownership) -> _Ownership:
        parent, _, name = folder.rpartition("/")
        parent_name = parent.rpartition("/")[2].lower()
        # Some projects keep their own code in src/node_modules, to import it by a short name.
        if name in _INSTALL_FOLDERS and not (name == "node_modules" and parent_name in ("src", "packages")):
            return _Ownership(reason=f"in {folder}, which a package manager fills")
        starts_here = _is_vendor_folder(parent_name, name)
        if not starts_here and not above.in_vendor_folder:
            return _OWN

        names = self._telling_names(folder)
        if marker := self._marker(folder, names, starts_here):
            return _Ownership(reason=f"in {folder}, which has {marker}")
        ownership = above
        if starts_here and not above.licence_counts:
            is_own_module = parent_name in _WORKSPACES or _first(names, _PACKAGE_MANIFEST, _BUILD_FILE) is not None
            ownership = _Ownership(
                in_vendor_folder=True,
                licence_counts=not is_own_module,
                manifest_counts=not is_own_module and bool(_VENDOR_FOLDER.fullmatch(name)),
            )
        if ownership.licence_counts and (licence := _first(names, _LICENCE)):
            return _Ownership(reason=f"in {folder}, which has its own {licence}")
        if ownership.manifest_counts and (manifest := _first(names, _PACKAGE_MANIFEST)):
            return _Ownership(reason=f"in {folder}, which has its own {manifest}")
        return ownership

    def _telling_names(self, folder: str) -> list[str]:
        names = []
        for name in self._names_in(folder):
            if _TELLING.fullmatch(name) and self._exists(f"{folder}/{name}"):
                names.append(name)
        return sorted(names)

    def _marker(self, folder: str, names: list[str], is_vendor_folder: bool) -> str | None:
        """Returns what shows that a package manager has filled the folder."""
        name = folder.rpartition("/")[2]
        if ".cargo-checksum.json" in names:
            return "Cargo's checksums"
        if ("gems/" in names and "specifications/" in names) or (name == "bundle" and {"ruby/", "jruby/"} & {*names}):
            return "Bundler's layout"
        if any(entry.endswith(".dist-info/") for entry in names):
            return "pip's records"
        if not is_vendor_folder:
            return None
        if "modules.txt" in names and not any(entry.endswith(".py") for entry in self._names_in(folder)):
            return "Go's modules.txt"  # a Frappe app has a file of that name too
        if "autoload.php" in names and "composer/" in names:
            return "Composer's autoloader"
        if "vendor.txt" in names and not _WORKSPACES.intersection(folder.split("/")[-2:]):
            return "a vendor.txt"
        if name == "Pods" and "Manifest.lock" in names:
            return "CocoaPods' Manifest.lock"
        if name == "Carthage" and "Checkouts/" in names:
            return "Carthage's checkouts"
        return None


def _may_be_vendored(path: str) -> bool:
    return _HINT.search(path.lower()) is not None


def is_in_library_folder(path: str) -> bool:
    """Whether a file lies where copies of libraries are expected. A capital, as in `Vendor`, suggests a namespace."""
    folder = folder_decided_by(path)
    if folder is None:
        return False
    parent, _, name = folder.rpartition("/")
    return name.islower() and parent.rpartition("/")[2].lower() not in _WORKSPACES


def folder_decided_by(path: str) -> str | None:
    """Returns the folder in which files can enter or leave the scope when this one is added or deleted."""
    if not _may_be_vendored(path):
        return None
    parts = path.split("/")
    parent_name = ""
    for index, name in enumerate(parts[:-1]):
        if _is_vendor_folder(parent_name, name):
            return "/".join(parts[: index + 1])
        parent_name = name.lower()
    return None


def _is_vendor_folder(parent_name: str, name: str) -> bool:
    if (parent_name, name) == ("wwwroot", "lib"):  # where ASP.NET keeps its client libraries
        return True
    return bool(_VENDOR_FOLDER.fullmatch(name) or _DOUBTFUL_FOLDER.fullmatch(name))


def _first(names: list[str], *rules: re.Pattern[str]) -> str | None:
    for name in names:
        if any(rule.fullmatch(name) for rule in rules):
            return name
    return None
