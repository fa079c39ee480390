"""The secrets sensor."""

import mimetypes
import stat
from collections.abc import Iterator
from contextlib import suppress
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
_NOT_OURS = ("vendored", "lock", "minified", "link", "submodule", "empty")
_MEDIA = ("image/", "audio/", "video/", "font/", "application/zip", "application/pdf", "application/x-tar")
_KEY_STORES = (".p12", ".pfx", ".jks", ".keystore")
_FIX = "Revoke it, since it stays in the history, and read it from the environment or a secret store."


def _targets(context: Context) -> list[str]:
    def is_media(path: str) -> bool:
        return mimetypes.types_map.get(Path(path).suffix.lower(), "").startswith(_MEDIA)

    return [
        path
        for path, source in context.tree.listed.items()
        if source.content_hash or (source.category not in _NOT_OURS and not is_media(path))
    ]


def _check(context: Context, targets: list[str]) -> None:
    verified_program()


def _text(context: Context, path: str, expected: str | None = None) -> str | None:
    text = decode(context.repository.read(path, _MAX_BYTES) or b"")
    return text if expected in (None, content_hash(text)) else None


def _opening(context: Context, path: str) -> str:
    """Enough to tell whether a file that is too large to read is binary."""
    with suppress(OSError):
        if any(stat.S_ISREG(status.st_mode) for _, status in context.repository.statuses([path])):
            with open(context.root / path, "rb") as file:
                return decode(file.read(8000))
    return ""


async def _scan(context: Context, targets: list[str], scratch: Path) -> Scan:
    hashes, gaps, binary = {}, {}, set()
    for path in targets:
        try:
            known = context.tree.listed[path].content_hash
            text = "" if known else _text(context, path) or ""
        except Unreadable as error:
            text = _opening(context, path)
            if "\0" not in text:
                gaps[path] = f"it {error}"
                continue
        if "\0" in text:
            binary.add(path)
        else:
            hashes[path] = known or content_hash(text)
    leaks = Leaks(context.repository, context.settings.timeout)
    await leaks.scan({content: partial(_text, context, *content) for content in hashes.items()})
    found = {path: listed for path in hashes if (listed := leaks.known((path, hashes[path]))) is not None}
    hits = [hit for path in found if found[path] for hit in _hits(path, _text(context, path) or "", found[path])]
    stores = {path for path in binary if path.lower().endswith(_KEY_STORES)}
    hits += (
        Hit(path=path, rule="key-store", severity="high", title="A key store is in the repository", fix=_FIX)
        for path in sorted(stores)
    )
    gaps |= {path: "it changed during the scan" for path in hashes if path not in found}
    return Scan(
        version=VERSION,
        covered=frozenset({*found, *stores}),
        gaps=gaps,
        hits=hits,
        not_applicable=frozenset(binary - stores),
    )


def _hits(path: str, text: str, leaks: list[Leak]) -> Iterator[Hit]:
    for leak in leaks:
        yield Hit(
            path=path,
            range=range_of(text, *leak.spans[0]),
            rule=leak.rule,
            severity="high",
            title=f"A secret is in the repository ({leak.rule})",
            detail=leak.description,
            fix=_FIX,
            key=leak.digest,
        )


SENSOR = Sensor(
    id="gitleaks",
    kinds=("security",),
    aspect="secrets",
    targets=_targets,
    check=_check,
    scan=_scan,
    applies_to="every text file but vendored, minified and lock files",
)
