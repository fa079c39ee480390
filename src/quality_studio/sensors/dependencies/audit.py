"""Audits files one by one, so that a file that cannot be checked costs no other its result."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from quality_studio.formats.finding import Range
from quality_studio.formats.record import Unreadable
from quality_studio.formats.words import Severity
from quality_studio.sensors.contract import Context, Hit, Scan
from quality_studio.sensors.positions import range_of
from quality_studio.sensors.scans import name_first
from quality_studio.sensors.tools import version_of
from quality_studio.system.text import decode, one_line
from quality_studio.system.tools import MAX_REPORT_BYTES, Unavailable

_FILES_AT_ONCE = 4
_SEVERITY_BY_WORD: dict[str, Severity] = {
    "critical": "critical",
    "high": "high",
    "moderate": "medium",
    "medium": "medium",
    "low": "low",
    "info": "info",
}


@dataclass(frozen=True)
class FileAudit:
    """The result for one file. A file with a gap keeps its hits, but does not count as checked."""

    hits: list[Hit] = field(default_factory=list)
    gap: str | None = None


Auditor = Callable[[Context, Path, str, Path], Awaitable[FileAudit]]
"""Audits one file, given the program, the file's path and an empty folder. It may raise `Unavailable`."""


async def audit_each(
    context: Context,
    program: Path,
    targets: list[str],
    scratch: Path,
    audit: Auditor,
    env: dict[str, str] | None = None,
) -> Scan:
    """Audits the targets, a few at a time. If all fail for the same reason, that error is raised."""
    version = await version_of(context, program, scratch, env)
    slots = asyncio.Semaphore(_FILES_AT_ONCE)
    errors: dict[str, Unavailable] = {}

    async def attempt(path: str, folder: Path) -> FileAudit:
        async with slots:
            folder.mkdir()
            try:
                return await audit(context, program, path, folder)
            except Unavailable as error:
                errors[path] = error
                return FileAudit(gap=error.reason)

    attempts = [attempt(path, scratch / str(number)) for number, path in enumerate(targets)]
    audits = await asyncio.gather(*attempts)
    reasons = {error.reason for error in errors.values()}
    if len(errors) == len(targets) and len(reasons) == 1:
        raise errors[targets[0]]

    gaps = {}
    hits: dict[tuple[str, str | None, str], Hit] = {}
    for path, file_audit in zip(targets, audits, strict=True):
        if file_audit.gap:
            gaps[path] = file_audit.gap
        for hit in file_audit.hits:
            hits.setdefault((hit.path, hit.key, hit.rule), hit)  # one for each file, package and advisory
    return Scan(
        version=version,
        covered=frozenset(targets).difference(gaps),
        gaps=gaps,
        hits=[hits[identity] for identity in sorted(hits)],
    )


def read_text(context: Context, path: str) -> str:
    """Reads a manifest or a lock, which may be larger than the limit on source files."""
    try:
        return decode(context.repository.read(path, MAX_REPORT_BYTES) or b"")
    except Unreadable as error:
        raise Unavailable(f"{path} {error}.") from None


def gap_naming(problem: str, names: Iterable[str]) -> str | None:
    """Returns a gap that gives the problem and the first few names that have it, or None if there is no name."""
    distinct_names = list(dict.fromkeys(names))
    if not distinct_names:
        return None
    return f"{problem}: {name_first(distinct_names, 5)}"


def find_mention(text: str, package: str, start: int = 0) -> Range | None:
    """Returns the first mention of a package from `start` on, leaving out comment lines."""
    pattern = re.compile(rf"(?<![\w.-]){re.escape(package)}(?![\w.-])", re.IGNORECASE)
    for mention in pattern.finditer(text, start):
        line_start = text.rfind("\n", 0, mention.start()) + 1
        before = text[line_start : min(mention.start(), line_start + 200)]
        if not before.lstrip().startswith("#"):
            return range_of(text, mention.start(), mention.end())
    return None


def toml_entry_offset(text: str, package: str) -> int:
    """Returns where the package's own entry starts in a TOML lock, or 0 if the text has none."""
    return max(0, text.find(f'\nname = "{package}"'))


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
    """Returns the hit for one advisory about one package.

    An advisory with no severity is `high`: it may be critical, and nothing says that it is less.
    """
    known_severity = _SEVERITY_BY_WORD.get(severity.lower())
    sentences = []
    if summary:
        sentences.append(one_line(summary, 600).rstrip(".") + ".")
    other_references = [reference for reference in references if reference and reference != advisory]
    if other_references:
        sentences.append(f"See {', '.join(other_references)}.")
    if not known_severity:
        sentences.append("The tool gives no severity.")

    fix = "The tool names no fixed version: see the advisory."
    if fixed_versions := " or ".join(dict.fromkeys(fixed_in)):
        fix = f"Upgrade {package} to {fixed_versions}."
    return Hit(
        path=path,
        range=place,
        rule=advisory,
        key=package,
        severity=known_severity or "high",
        title=one_line(f"{package} {version}: {summary or advisory}", 160),
        detail=" ".join(sentences),
        fix=fix,
    )


def advisory_id(url: str) -> str:
    """Returns the id at the end of an advisory's address, which is how npm and NuGet name it."""
    return url.rstrip("/").rpartition("/")[2]
