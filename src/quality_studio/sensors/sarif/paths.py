"""Which file of the repository a SARIF location means. The report may come from another machine."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from unicodedata import normalize
from urllib.parse import unquote

from quality_studio.sensors.sarif.document import ArtifactLocation, Run, at
from quality_studio.sensors.tool_paths import parents_of

_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z][\w+.-]*:[/\\]")
_FILE_SCHEME = re.compile(r"^file:(//localhost(?=/)|//)?", re.IGNORECASE)
_DRIVE = re.compile(r"^/*([A-Za-z]):(?=/)")


def uri_of(run: Run, location: ArtifactLocation | None) -> str | None:
    """Follows the index and the chain of bases. A base that is not defined stands for the root."""
    if location and location.uri is None:
        artifact = at(run.artifacts, location.index)
        location = artifact.location if artifact else None
    if not location or location.uri is None:
        return None
    uri, bases, name = location.uri, dict(run.original_uri_base_ids or {}), location.uri_base_id
    while name and not _ABSOLUTE.match(uri) and (base := bases.pop(name, None)):
        uri, name = posixpath.join(base.uri or "", uri), base.uri_base_id
    return uri


def spellings(uri: str) -> list[str]:
    """Decoded first, then as it stands, since not every producer encodes. `#` and `?` are part of the name."""
    bare = _FILE_SCHEME.sub("", uri)
    if bare != uri and not bare.startswith((".", "/")):
        bare = "/" + bare  # file://C:/x, or a share
    plain = (text.replace("\\", "/") for text in dict.fromkeys([unquote(bare), bare]))
    return [posixpath.normpath(_DRIVE.sub(lambda drive: f"/{drive[1].lower()}:", path)) for path in plain]


def _fold(path: str) -> str:
    return normalize("NFC", path).casefold()


class Paths:
    """`root` is where the repository is on this machine, and `report` is the report's own path in it."""

    def __init__(self, files: Collection[str], uris: Iterable[str], root: str, report: str) -> None:
        self._files = files
        self._folders = [".", *parents_of(report)]
        self._here = spellings(root.replace("%", "%25"))[0].rstrip("/") + "/" if root else None
        spelled = {uri: spellings(uri) for uri in set(uris)}
        paths = [path for options in spelled.values() for path in options]
        self.root = self._producers_root([path for path in paths if path.startswith("/")])
        self._folder = self._producers_folder([path for path in paths if not path.startswith("/")])
        self.found = {uri: next(filter(None, map(self._resolve, options)), None) for uri, options in spelled.items()}

    @cached_property
    def _by_folded_name(self) -> dict[str, str | None]:
        folded: dict[str, str | None] = {}
        for path in self._files:
            folded[_fold(path)] = None if _fold(path) in folded else path
        return folded

    def _file(self, path: str) -> str | None:
        """Windows and macOS spell names in other letter case and normal forms."""
        return path if path in self._files else self._by_folded_name.get(_fold(path))

    def _roots(self, path: str) -> Iterator[str]:
        return (path[: cut.end()] for cut in re.finditer("/", path) if self._file(path[cut.end() :]))

    def _producers_root(self, paths: list[str]) -> str | None:
        """One root for the whole run, so that a library's `util.py` is not taken for ours by its name."""
        if self._here and any(path.startswith(self._here) for path in paths):
            return self._here
        votes = Counter(root for path in paths for root in self._roots(path))
        return min(votes, key=lambda root: (-votes[root], len(root), root), default=None)

    def _producers_folder(self, paths: list[str]) -> str:
        """The root, unless a folder above the report explains more paths: the tool ran in one package."""
        return max(self._folders, key=lambda folder: sum(bool(self._file(_below(folder, path))) for path in paths))

    def _resolve(self, path: str) -> str | None:
        if not path.startswith("/"):
            return self._file(_below(self._folder, path))
        return self._file(path[len(self.root) :]) if self.root and path.startswith(self.root) else None


def _below(folder: str, path: str) -> str:
    return posixpath.normpath(f"{folder}/{path}")
