"""A SARIF report as hits. Pure: it opens no file."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache

from quality_studio.formats.record import Record
from quality_studio.sensors.contract import Hit
from quality_studio.sensors.positions import CSHARP_BREAKS, SCRIPT_BREAKS, Positions
from quality_studio.sensors.sarif.document import (
    Location,
    Notification,
    PhysicalLocation,
    Region,
    Result,
    Run,
    read_runs,
)
from quality_studio.sensors.sarif.paths import Paths, spellings, uri_of
from quality_studio.sensors.sarif.rules import Rules
from quality_studio.sensors.tool_paths import title_and_detail

_NO_PROBLEM = ("pass", "notApplicable")
_ANALYZED = {"analysisTarget", "resultFile", "added", "modified", "unmodified", "renamed", "uncontrolled"}
_BREAKS = {"ESLint": SCRIPT_BREAKS, "Microsoft (R) Visual C# Compiler": CSHARP_BREAKS}


class Report(Record, frozen=True, kw_only=True):
    producers: list[str]  # each with its version
    hits: list[Hit]  # one about no file of the repository has the path "."
    named: frozenset[str]  # the files that it shows to have been looked at
    suppressed: dict[str, int]
    gaps: dict[str, str]  # the files on which the tool says that it failed
    failure: str | None  # why it vouches for no file; its hits hold all the same


def read_sarif(
    data: bytes, files: Collection[str], text_of: Callable[[str], str | None], *, root: str = "", path: str = "."
) -> Report:
    """Raises `Unreadable`.

    `files` are the repository's paths, as a set or a dictionary, and `text_of` gives the text of one.
    `root` is where the repository is on this machine, and `path` is where the report is in it.
    """
    runs = [_RunReader(run, files, text_of, root, path) for run in read_runs(data)]
    return Report(
        producers=list(dict.fromkeys(run.producer for run in runs)),
        hits=[hit for run in runs for hit in run.hits()],
        named=frozenset(file for run in runs for file in run.named()),
        suppressed=dict(Counter(file for run in runs for file in run.suppressed())),
        gaps={file: why for run in runs for file, why in run.errors() if file},
        failure=next(filter(None, (run.failure() for run in runs)), None) if runs else "it holds no run",
    )


class _RunReader:
    def __init__(
        self, run: Run, files: Collection[str], text_of: Callable[[str], str | None], root: str, path: str
    ) -> None:
        self._run, self._root, driver = run, root, run.tool.driver
        self._name = title_and_detail(driver.name)[0] or "the tool"
        self.producer = title_and_detail(f"{self._name} {driver.semantic_version or driver.version or ''}")[0]
        self._results = [
            (result, uri_of(run, _first(result.locations).artifact_location or result.analysis_target))
            for result in run.results or []
        ]
        self._errors = [(item, uri_of(run, _first(item.locations).artifact_location)) for item in _errors(run)]
        analyzed = (item for item in run.artifacts or [] if not item.roles or _ANALYZED.intersection(item.roles))
        self._uris = [uri for _, uri in self._results] + [uri_of(run, item.location) for item in analyzed]
        self._paths = Paths(files, filter(None, [*self._uris, *(uri for _, uri in self._errors)]), root, path)
        # Ruff counts code points without saying so.
        utf16 = run.column_kind != "unicodeCodePoints" and driver.name != "ruff"
        breaks = _BREAKS.get(driver.name, "")
        self._positions = lru_cache(256)(lambda file: Positions(text_of(file), utf16=utf16, breaks=breaks))

    def _file(self, uri: str | None) -> str | None:
        return self._paths.found.get(uri or "")

    def _problems(self) -> Iterator[tuple[Result, str | None]]:
        for result, uri in self._results:
            if result.kind not in _NO_PROBLEM and result.baseline_state != "absent":
                yield result, uri

    def named(self) -> Iterator[str]:
        return filter(None, map(self._file, self._uris))

    def suppressed(self) -> Iterator[str]:
        return (self._file(uri) or "." for result, uri in self._problems() if _is_suppressed(result))

    def hits(self) -> Iterator[Hit]:
        rules = Rules(self._run)
        return (self._hit(rules, result, uri) for result, uri in self._problems() if not _is_suppressed(result))

    def _hit(self, rules: Rules, result: Result, uri: str | None) -> Hit:
        rule, message, severity = rules.describe(result)
        file, region = self._file(uri), _first(result.locations).region or Region()
        place, roots = None, [self._root, self._paths.root or ""]
        if file:
            start, end = (region.start_line, region.start_column), (region.end_line, region.end_column)
            place = self._positions(file).range(*start, *end)
        elif uri:
            folder, name = posixpath.split(spellings(uri)[0])
            message = f"{name}, which is no file of this repository: {message}"
            roots.append(folder if folder.startswith("/") else "")
        title, detail = title_and_detail(message, *(root[1:] if root[2:3] == ":" else root for root in roots))
        # Without a line of code, only the message tells results apart.
        key = None if place else detail or title
        return Hit(
            path=file or ".",
            range=place,
            rule=title_and_detail(rule)[0],
            severity=severity,
            title=title,
            detail=detail,
            key=key,
            producer=self._name,
        )

    def errors(self) -> Iterator[tuple[str | None, str]]:
        for item, uri in self._errors:
            said = title_and_detail(item.message.text or "no message", self._root, self._paths.root or "")[0]
            yield self._file(uri), f"{self._name} reported an error: {said}"

    def failure(self) -> str | None:
        errors = list(self.errors())
        if not all(call.execution_successful for call in self._run.invocations or []):
            return f"the run of {self._name} failed" + (f" ({errors[0][1]})" if errors else "")
        if self._run.results is None or (self._run.external_property_file_references or {}).get("results"):
            return f"the results of {self._name} are not in it"
        return next((why for file, why in errors if not file), None)


def _first(locations: list[Location] | None) -> PhysicalLocation:
    return next(filter(None, (location.physical_location for location in locations or [])), PhysicalLocation())


def _errors(run: Run) -> Iterator[Notification]:
    for call in run.invocations or []:
        for item in [*(call.tool_execution_notifications or []), *(call.tool_configuration_notifications or [])]:
            if item.level == "error":
                yield item


def _is_suppressed(result: Result) -> bool:
    statuses = [suppression.status for suppression in result.suppressions or []]
    return bool(statuses) and all(status in (None, "accepted") for status in statuses)
