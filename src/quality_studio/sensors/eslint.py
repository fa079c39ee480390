"""ESLint, with the repository's own configuration, which is code."""

import re
from functools import partial
from pathlib import Path

from quality_studio.formats import layout
from quality_studio.formats.record import Record
from quality_studio.formats.words import Severity
from quality_studio.sensors import analyzer
from quality_studio.sensors.contract import Context, Hit, Scan, Sensor
from quality_studio.sensors.positions import SCRIPT_BREAKS, Positions
from quality_studio.sensors.tool_paths import as_argument, parents_of, repository_path, title_and_detail
from quality_studio.sensors.tools import require_trust, run_tool
from quality_studio.source.scope import is_vendored
from quality_studio.system.tools import failed, read_json

_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro")
_FLAT = re.compile(r"eslint\.config\.[cm]?[jt]s")
_LEGACY = re.compile(r"\.eslintrc(\.(c?js|json|ya?ml))?")
_ERROR = 2


class _Message(Record, frozen=True):
    message: str
    severity: int
    rule_id: str | None = None
    fatal: bool = False
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None


class _File(Record, frozen=True):
    file_path: str
    messages: list[_Message]
    suppressed_messages: list[_Message] = []


class _Rule(Record, frozen=True):
    type: str | None = None


class _Metadata(Record, frozen=True):
    rules_meta: dict[str, _Rule | None] = {}


class _Report(Record, frozen=True):
    results: list[_File]
    metadata: _Metadata


def _configurations(context: Context) -> dict[str, bool]:
    """By folder: whether it is a flat one. An eslintrc below a flat one is left over, and ESLint ignores it."""
    flat, legacy = set(), set()
    for path in context.tree.listed:
        name = path.rpartition("/")[2]
        if ("eslint" not in name and name != "package.json") or is_vendored(path):
            continue
        if _FLAT.fullmatch(name):
            flat.add(layout.folder_of(path))
        elif _LEGACY.fullmatch(name) or (name == "package.json" and _has_eslint_key(context, path)):
            legacy.add(path)
    in_use = (layout.folder_of(path) for path in legacy if flat.isdisjoint(parents_of(path)))
    return dict.fromkeys(in_use, False) | dict.fromkeys(flat, True)


def _has_eslint_key(context: Context, manifest: str) -> bool:
    return '"eslintConfig"' in (context.tree.unmasked_text(manifest) or "")


def _targets(context: Context) -> list[str]:
    return analyzer.sources_below(context, _configurations(context), *_SUFFIXES)


def _check(context: Context, targets: list[str]) -> None:
    require_trust(context, "eslint runs the repository's configuration and plugins")
    folders = analyzer.by_nearest(targets, _configurations(context))
    analyzer.require_any(partial(analyzer.node_program, context, "eslint"), folders)


async def _scan(context: Context, targets: list[str], scratch: Path) -> Scan:
    configurations, versions, report = _configurations(context), analyzer.Versions(context), scratch / "eslint.json"

    async def lint(folder: str, paths: list[str]) -> Scan:
        program, cwd = analyzer.node_program(context, "eslint", folder), context.root / folder
        version = await versions.of(program, cwd)
        # The report is a file because configurations print. Without a cache location, `.eslintcache` is deleted.
        command = [str(program), "--format", "json-with-metadata", "--output-file", str(report)]
        command += ["--cache-location", str(scratch / "cache")]
        if (cwd / "eslint-suppressions.json").exists():
            command.append("--pass-on-unpruned-suppressions")
        command += [as_argument(path, folder) for path in paths]
        env = {"ESLINT_USE_FLAT_CONFIG": str(configurations[folder]).lower(), "NO_COLOR": "1"}
        outcome = await run_tool(context, command, cwd=cwd, env=env)
        if outcome.code not in (0, 1) or not report.exists():
            raise failed("eslint", analyzer.opening(outcome), "Check that `npx eslint` runs in this project.")
        return _read(context, version, read_json("eslint", analyzer.take_report("eslint", report), _Report))

    return await analyzer.scan_groups(context, analyzer.batches(analyzer.by_nearest(targets, configurations)), lint)


def _read(context: Context, version: str, report: _Report) -> Scan:
    files = {path: file for file in report.results if (path := repository_path(context.root, file.file_path))}
    gaps, hits = {}, []
    for path, file in files.items():
        positions = Positions(context.tree.unmasked_text(path) if file.messages else "", breaks=SCRIPT_BREAKS)
        for message in file.messages:
            title, detail = title_and_detail(message.message, context.root)
            if message.rule_id is None and (message.fatal or message.line is None):
                gaps[path] = title.partition(". Use ")[0]  # not parsed, or ignored
            if message.rule_id or message.line is not None:
                rule = message.rule_id or ("parse-error" if message.fatal else "directive")
                place = positions.range(message.line, message.column, message.end_line, message.end_column)
                severity = _severity(message, report.metadata.rules_meta.get(rule) or _Rule())
                hits.append(Hit(path=path, range=place, rule=rule, severity=severity, title=title, detail=detail))
    suppressed = {path: len(file.suppressed_messages) for path, file in files.items()}
    return Scan(version=version, covered=frozenset(files.keys() - gaps), gaps=gaps, hits=hits, suppressed=suppressed)


def _severity(message: _Message, rule: _Rule) -> Severity:
    """Projects make errors of their layout rules too, so the rule's type counts for more than its level."""
    if message.rule_id is None:
        return "medium" if message.fatal else "info"
    if rule.type == "layout":
        return "info"
    serious = rule.type == "problem" and message.severity == _ERROR and "no-unused-" not in message.rule_id
    return "medium" if serious else "low"


SENSOR = Sensor(
    id="eslint",
    kinds=analyzer.KINDS,
    aspect="analysis",
    targets=_targets,
    check=_check,
    scan=_scan,
    applies_to="JavaScript and TypeScript below an ESLint configuration",
)
