"""The secrets sensor. `source/gitleaks` runs the program, since masking needs its results too."""

import mimetypes
import stat
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from quality_studio.formats.hashes import content_hash
from quality_studio.formats.record import Unreadable
from quality_studio.sensors.contract import Context, Hit, Scan, Sensor
from quality_studio.sensors.positions import range_of
from quality_studio.source.gitleaks.leaks import Leak, Leaks
from quality_studio.source.gitleaks.release import VERSION, verified_program
from quality_studio.system.text import decode

_MAX_BYTES = 32_000_000
_SKIPPED_CATEGORIES = ("vendored", "lock", "minified", "link", "submodule", "empty")
_MEDIA_TYPES = ("image/", "audio/", "video/", "font/", "application/zip", "application/pdf", "application/x-tar")
_KEY_STORE_SUFFIXES = (".p12", ".pfx", ".jks", ".keystore")
_FIX = "Revoke it, since it stays in the history, and read it from the environment or a secret store."


@dataclass
class _SortedTargets:
    text_hashes: dict[str, str] = field(default_factory=dict)  # by path
    binary: set[str] = field(default_factory=set)
    unreadable: dict[str, str] = field(default_factory=dict)  # the reason, by path


def _targets(context: Context) -> list[str]:
    targets = []
    for path, source in context.tree.listed.items():
        if source.content_hash or (source.category not in _SKIPPED_CATEGORIES and not _is_media(path)):
            targets.append(path)
    return targets


def _is_media(path: str) -> bool:
    return mimetypes.types_map.get(Path(path).suffix.lower(), "").startswith(_MEDIA_TYPES)


def _check(context: Context, targets: list[str]) -> None:
    verified_program()


async def _scan(context: Context, targets: list[str], scratch: Path) -> Scan:
    files = _sort_targets(context, targets)
    readers = {}
    for path, text_hash in files.text_hashes.items():
        readers[path, text_hash] = partial(_read_if_unchanged, context, path, text_hash)
    scanner = Leaks(context.repository, context.settings.timeout)
    await scanner.scan(readers)

    covered = set()
    gaps = dict(files.unreadable)
    hits = []
    for path, text_hash in files.text_hashes.items():
        leaks = scanner.known((path, text_hash))
        if leaks is None:
            gaps[path] = "it changed during the scan"
            continue
        covered.add(path)
        if leaks:
            text = _read(context, path)
            hits += [_leak_hit(path, text, leak) for leak in leaks]
    for path in sorted(files.binary):
        if path.lower().endswith(_KEY_STORE_SUFFIXES):
            covered.add(path)
            hits.append(_key_store_hit(path))
    return Scan(
        version=VERSION,
        covered=frozenset(covered),
        gaps=gaps,
        hits=hits,
        not_applicable=frozenset(files.binary - covered),
    )


def _sort_targets(context: Context, targets: list[str]) -> _SortedTargets:
    """Tells text files from binary and unreadable ones. A file that the tree has hashed is text, and is not read."""
    files = _SortedTargets()
    for path in targets:
        known_hash = context.tree.listed[path].content_hash
        if known_hash:
            files.text_hashes[path] = known_hash
            continue
        try:
            text = _read(context, path)
        except Unreadable as error:
            if _starts_as_binary(context, path):
                files.binary.add(path)
            else:
                files.unreadable[path] = f"it {error}"
            continue
        if "\0" in text:
            files.binary.add(path)
        else:
            files.text_hashes[path] = content_hash(text)
    return files


def _read(context: Context, path: str) -> str:
    return decode(context.repository.read(path, _MAX_BYTES) or b"")


def _read_if_unchanged(context: Context, path: str, expected_hash: str) -> str | None:
    text = _read(context, path)
    if content_hash(text) != expected_hash:
        return None
    return text


def _starts_as_binary(context: Context, path: str) -> bool:
    """Whether the first bytes of a file that is too large to read hold a NUL."""
    with suppress(OSError):
        for _, status in context.repository.statuses([path]):
            if stat.S_ISREG(status.st_mode):
                with open(context.root / path, "rb") as file:
                    return "\0" in decode(file.read(8000))
    return False


def _leak_hit(path: str, text: str, leak: Leak) -> Hit:
    start, end = leak.spans[0]
    return Hit(
        path=path,
        range=range_of(text, start, end),
        rule=leak.rule,
        severity="high",
        title=f"A secret is in the repository ({leak.rule})",
        detail=leak.description,
        fix=_FIX,
        key=leak.digest,
    )


def _key_store_hit(path: str) -> Hit:
    return Hit(path=path, rule="key-store", severity="high", title="A key store is in the repository", fix=_FIX)


SENSOR = Sensor(
    id="gitleaks",
    kinds=("security",),
    aspect="secrets",
    applies_to="every text file but vendored, minified and lock files",
    targets=_targets,
    check=_check,
    scan=_scan,
)
