"""Audits files one by one, so that a file that cannot be checked costs no other its result."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from quality_studio.formats.finding import Range
from quality_studio.formats.record import Unreadable
from quality_studio.formats.words import SEVERITIES, Severity
from quality_studio.sensors.contract import Context, Hit, Scan
from quality_studio.sensors.positions import range_of
from quality_studio.sensors.tools import version_of
from quality_studio.system.text import decode, one_line
from quality_studio.system.tools import MAX_REPORT_BYTES, Unavailable

_AT_ONCE = 4
_SEVERITIES: dict[str, Severity] = {"moderate": "medium", **{word: word for word in SEVERITIES}}


@dataclass(frozen=True)
class Audit:
    """A file with a gap keeps its hits, and is not covered."""

    hits: list[Hit] = field(default_factory=list)
    gap: str | None = None


Auditor = Callable[[Context, Path, str, Path], Awaitable[Audit]]
"""Takes the program, a target and an empty folder. It may raise `Unavailable`."""


async def audit_each(
    context: Context,
    program: Path,
    targets: list[str],
    scratch: Path,
    audit: Auditor,
    env: dict[str, str] | None = None,
) -> Scan:
    version = await version_of(context, program, scratch, env)
    slots = asyncio.Semaphore(_AT_ONCE)

    async def attempt(path: str, folder: Path) -> Audit | Unavailable:
        async with slots:
            folder.mkdir()
            try:
                return await audit(context, program, path, folder)
            except Unavailable as error:
                return error

    results = await asyncio.gather(*(attempt(path, scratch / str(index)) for index, path in enumerate(targets)))
    if isinstance(results[0], Unavailable) and len({str(result) for result in results}) == 1:
        raise results[0]
    audits = [Audit(gap=result.reason) if isinstance(result, Unavailable) else result for result in results]
    gaps = {path: audit.gap for path, audit in zip(targets, audits, strict=True) if audit.gap}
    hits = {(hit.path, hit.rule, hit.key): hit for audit in audits for hit in reversed(audit.hits)}
    return Scan(
        version=version,
        covered=frozenset(targets).difference(gaps),
        gaps=gaps,
        hits=sorted(hits.values(), key=lambda hit: (hit.path, hit.key, hit.rule)),
    )


def read_text(context: Context, path: str) -> str:
    """Lock files outgrow the limit on source files."""
    try:
        return decode(context.repository.read(path, MAX_REPORT_BYTES) or b"")
    except Unreadable as error:
        raise Unavailable(f"{path} {error}.") from None


def text_or_nothing(context: Context, path: str) -> str:
    try:
        return read_text(context, path)
    except Unavailable:
        return ""


def listing(what: str, names: Iterable[str]) -> str | None:
    """A gap that names the first few packages, or None without any."""
    first = list(dict.fromkeys(names))
    more = f" and {len(first) - 5} more" * (len(first) > 5)
    return f"{what}: {', '.join(first[:5])}{more}" if first else None


def place_of(text: str, name: str, start: int = 0) -> Range | None:
    """The first mention of a package from `start` on, best one that is not in a comment."""
    pattern = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", re.IGNORECASE)
    for found in pattern.finditer(text, start):
        line_start = text.rfind("\n", 0, found.start()) + 1
        if not text[line_start : min(found.start(), line_start + 200)].lstrip().startswith("#"):
            return range_of(text, *found.span())
    return None


def advisory_hit(
    path: str,
    place: Range | None,
    *,
    package: str,
    version: str,
    advisory: str,
    severity: str = "",
    summary: str = "",
    references: Iterable[str] = (),
    fixed_in: Iterable[str] = (),
) -> Hit:
    """An advisory with no severity is `high`: it may be critical, and nothing says that it is less."""
    known = _SEVERITIES.get(severity.lower())
    fixes = " or ".join(dict.fromkeys(fixed_in))
    see = ", ".join(reference for reference in references if reference and reference != advisory)
    sentence = summary and one_line(summary, 600).rstrip(".") + "."
    notes = [sentence, see and f"See {see}.", "" if known else "The tool gives no severity."]
    return Hit(
        path=path,
        range=place,
        rule=advisory,
        key=package,
        severity=known or "high",
        title=one_line(f"{package} {version}: {summary or advisory}", 160),
        detail=" ".join(filter(None, notes)),
        fix=f"Upgrade {package} to {fixes}." if fixes else "The tool names no fixed version: see the advisory.",
    )


def id_in(address: str) -> str:
    """npm and NuGet name an advisory by its address, which ends in its id."""
    return address.rstrip("/").rpartition("/")[2]
