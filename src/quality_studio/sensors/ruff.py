"""Ruff, for Python. It runs nothing of the repository, so it needs no trust."""

import os
import re
from collections import Counter, defaultdict
from hashlib import sha256
from pathlib import Path

import msgspec

from quality_studio.formats import layout
from quality_studio.formats.record import Record
from quality_studio.sensors import analyzer
from quality_studio.sensors.contract import Context, Hit, Scan, Sensor
from quality_studio.sensors.positions import Positions
from quality_studio.sensors.ruff_settings import RuffSettings, SettingsFinder
from quality_studio.sensors.severities import ruff_severity
from quality_studio.sensors.tool_paths import as_argument, repository_path, title_and_detail
from quality_studio.sensors.tools import run_tool
from quality_studio.system.cache_file import CacheFile
from quality_studio.system.text import decode
from quality_studio.system.tools import Unavailable, failed, read_json

_PLACES = (".venv/bin", ".venv/Scripts", "venv/bin", "venv/Scripts")
_FLAGS = ("--no-cache", "--no-fix", "--no-fix-only", "--force-exclude", "--output-format", "json")
_SYNTAX, _UNREADABLE = "invalid-syntax", "E902"
# Only the log tells which files were linted: `--show-files` also lists those under `lint.exclude`.
_LINTED = re.compile(r"\] Checking: (.+)")
_ALL_IGNORED = re.compile(r'\] Adding per-file ignores for "(.+?)" due to .*\{(?:\w+, ){500}')
_FAILED = re.compile(r"Failed to lint (.+?): (.*)")  # all that is said where E902 is not selected
_COMMENT = re.compile(r"noqa|ruff\s*:|isort\s*:", re.IGNORECASE)


class _Place(msgspec.Struct):
    row: int
    column: int


class _Fix(msgspec.Struct):
    message: str | None = None


class _Result(msgspec.Struct):
    filename: str
    code: str | None  # older versions give a syntax error none
    message: str
    location: _Place
    end_location: _Place
    fix: _Fix | None = None


class _File(Record, frozen=True, array_like=True):
    """All that ruff said about one file, and the digest of what that depends on."""

    digest: str
    hits: list[Hit]
    suppressed: int
    gap: str | None


def _targets(context: Context) -> list[str]:
    return analyzer.source_files(context, ".py", ".pyi", ".pyw")


def _program(context: Context, folder: str) -> Path:
    return analyzer.project_program(context, "ruff", folder, _PLACES, "Install it: `uv tool install ruff`.")


def _groups(context: Context, targets: list[str]) -> dict[RuffSettings, list[str]]:
    finder, groups = SettingsFinder(context.repository), defaultdict(list)
    for path in targets:
        groups[finder.of(layout.folder_of(path))].append(path)
    return groups


def _folder(settings: RuffSettings) -> str:
    return layout.folder_of(settings.file or ".")


def _check(context: Context, targets: list[str]) -> None:
    analyzer.require_any(lambda folder: _program(context, folder), map(_folder, _groups(context, targets)))


class _Run:
    def __init__(self, context: Context, scratch: Path) -> None:
        self._context = context
        self._scratch = scratch
        self._versions = analyzer.Versions(context)
        # The order of imports and the rules about packages depend on which other Python files there are.
        modules = sorted(path for path in context.tree.listed if path.endswith((".py", ".pyi")))
        self._cache = CacheFile[_File](context.repository, "ruff", _File, sha256(ascii(modules).encode()).hexdigest())
        self._files = self._cache.load()
        self._changed = False

    async def scan(self, settings: RuffSettings, paths: list[str]) -> Scan:
        if settings.refusal:
            raise Unavailable(settings.refusal, "Mend ruff's settings.")
        program = _program(self._context, _folder(settings))
        version = await self._versions.of(program, self._scratch)
        digests = {path: self._digest(path, f"{version} {settings.digest}") for path in paths}
        new = {path: key for path, key in digests.items() if path not in self._files or self._files[path].digest != key}
        if new:
            self._files |= await self._lint(program, settings, new, f"{version} {settings.digest}")
            self._changed = True
        files = {path: self._files[path] for path in paths}
        return Scan(
            version=version,
            covered=frozenset(path for path, file in files.items() if not file.gap),
            gaps={path: file.gap for path, file in files.items() if file.gap},
            hits=[hit for file in files.values() for hit in file.hits],
            suppressed={path: file.suppressed for path, file in files.items()},
        )

    def save(self) -> None:
        if self._changed:
            self._cache.save(self._files)

    def _digest(self, path: str, setup: str) -> str:
        """Of today's bytes, since ruff reads those, and of the mode, which the rules about shebangs read."""
        runnable = os.access(self._context.repository.prefix + path, os.X_OK)
        return sha256(f"{setup} {runnable} ".encode() + (self._context.tree.unmasked_bytes(path) or b"")).hexdigest()[
            :32
        ]

    async def _lint(self, program: Path, settings: RuffSettings, new: dict[str, str], setup: str) -> dict[str, _File]:
        root, texts = self._context.root, {path: self._context.tree.unmasked_text(path) or "" for path in new}
        results, log = await self._ruff(program, settings, list(new), "--verbose")
        linted = {repository_path(root, path) for path in _LINTED.findall(log)}
        linted -= {repository_path(root, path) for path in _ALL_IGNORED.findall(log)}
        unread = {repository_path(root, path, _folder(settings)): why for path, why in _FAILED.findall(log)}
        commented = [path for path in new if path in linted and _COMMENT.search(texts[path])]
        unhidden = (await self._ruff(program, settings, commented, "--ignore-noqa"))[0] if commented else {}
        files = {}
        for path, digest in new.items():
            found = results.get(path, [])
            hidden = Counter(map(_identity, unhidden.get(path, []))) - Counter(map(_identity, found))
            gap = _gap(found) if path in linted else "ruff's settings exclude it, or switch every rule off for it"
            if path in unread:
                gap = f"ruff cannot read it: {unread[path]}"
            if self._digest(path, setup) != digest:
                digest, gap = "", "it changed during the scan"
            files[path] = _File(digest, _hits(root, path, texts[path], found), hidden.total(), gap)
        return files

    async def _ruff(
        self, program: Path, settings: RuffSettings, paths: list[str], flag: str
    ) -> tuple[dict[str | None, list[_Result]], str]:
        root, folder, report = self._context.root, _folder(settings), self._scratch / "ruff.json"
        config = ["--config", as_argument(settings.file, folder)] if settings.file else ["--isolated"]
        command = [str(program), "check", *_FLAGS, flag, *config, "--output-file", str(report)]
        command += [as_argument(path, folder) for path in paths]
        outcome = await run_tool(self._context, command, cwd=root / folder, env={"NO_COLOR": "1"})
        if outcome.code not in (0, 1):
            raise failed(
                "ruff", msgspec.structs.replace(outcome, stderr=re.sub(rb".*\[DEBUG\].*", b"", outcome.stderr))
            )
        results = defaultdict(list)
        if report.exists() or outcome.code or b"No Python files found" not in outcome.stderr:
            for result in read_json("ruff", analyzer.take_report("ruff", report), list[_Result]):
                results[repository_path(root, result.filename, folder)].append(result)
        return results, decode(outcome.stderr)


def _identity(result: _Result) -> tuple[str | None, int]:
    return result.code, result.location.row


def _gap(results: list[_Result]) -> str | None:
    for result in results:
        if result.code == _UNREADABLE:
            return f"ruff cannot read it: {result.message}"
        if result.code in (None, _SYNTAX):
            return "it has a syntax error, which stops most rules"
    return None


def _hits(root: Path, path: str, text: str, results: list[_Result]) -> list[Hit]:
    positions, hits = Positions(text if results else "", utf16=False), []
    for result in results:
        if result.code != _UNREADABLE:
            start, end, rule = result.location, result.end_location, result.code or _SYNTAX
            title, detail = title_and_detail(result.message, root)
            place = positions.range(start.row, start.column, end.row, end.column)
            fix = title_and_detail((result.fix and result.fix.message) or "", root)[0]
            severity = ruff_severity(rule)
            hits.append(Hit(path=path, range=place, rule=rule, severity=severity, title=title, detail=detail, fix=fix))
    return hits


async def _scan(context: Context, targets: list[str], scratch: Path) -> Scan:
    run = _Run(context, scratch)
    scan = await analyzer.scan_groups(context, analyzer.batches(_groups(context, targets)), run.scan)
    run.save()
    return scan


SENSOR = Sensor(
    id="ruff",
    kinds=analyzer.KINDS,
    aspect="analysis",
    targets=_targets,
    check=_check,
    scan=_scan,
    applies_to="Python source",
)
