"""The C# compiler and the .NET analyzers, through a build into the scratch folder."""

import re
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from quality_studio.formats import layout
from quality_studio.formats.record import Unreadable
from quality_studio.sensors import analyzer
from quality_studio.sensors.contract import Context, Scan, Sensor
from quality_studio.sensors.dotnet_program import check_dotnet, dotnet_environment, require_dotnet
from quality_studio.sensors.sarif.reader import read_sarif
from quality_studio.sensors.tool_paths import repository_path
from quality_studio.sensors.tools import run_tool
from quality_studio.source.scope import is_vendored
from quality_studio.system.process import Outcome
from quality_studio.system.text import decode
from quality_studio.system.tools import Unavailable, failed

# Each project and framework gets a log, and a list of its sources that is written only if it compiled.
_TARGETS = """<Project>
  <PropertyGroup>
    <QualityProject>$([MSBuild]::StableStringHash($(MSBuildProjectFullPath)))</QualityProject>
    <QualityLog>$(MSBuildThisFileDirectory)logs/$(QualityProject).$(TargetFramework)</QualityLog>
    <ErrorLog>$(QualityLog).sarif,version=2.1</ErrorLog>
    <DocumentationFile Condition="'$(DocumentationFile)' != ''">$(QualityLog).xml</DocumentationFile>
    <RestoreLockedMode Condition="Exists('packages.lock.json')">true</RestoreLockedMode>
    <NuGetLockFilePath Condition="!Exists('packages.lock.json')">$(QualityLog).lock.json</NuGetLockFilePath>
  </PropertyGroup>
  <ItemGroup>
    <!-- With the output elsewhere, what the user's own builds generated would count as source. -->
    <Compile Remove="obj/**;bin/**" />
    <!-- A compilation that is up to date is skipped, and writes no log. -->
    <CustomAdditionalCompileOutputs Include="$(QualityLog).sources" />
  </ItemGroup>
  <Target Name="QualityListSources" AfterTargets="CoreCompile">
    <WriteLinesToFile File="$(QualityLog).sources" Lines="@(Compile->'%(FullPath)')" Overwrite="true" />
  </Target>
</Project>
"""
_PROPERTIES = (
    "RunAnalyzers=true", "EnableNETAnalyzers=true", "AnalysisLevel=latest-recommended", "TreatWarningsAsErrors=false",
    "CodeAnalysisTreatWarningsAsErrors=false", "WarningsAsErrors=", "NuGetAudit=false", "GeneratePackageOnBuild=false",
    "UseAppHost=false",
)  # fmt: skip
_ERROR = re.compile(rb"error [A-Z]+\d+:.*")
_ANALYZER_BROKE = ("AD0001", "CS8032", "CS8034", "CS9057")


def _projects(context: Context) -> dict[str, list[str]]:
    projects = defaultdict(list)
    for path, source in context.tree.listed.items():
        if path.lower().endswith(".csproj") and source.category != "link" and not is_vendored(path):
            projects[layout.folder_of(path)].append(path)
    return projects


def _targets(context: Context) -> list[str]:
    return analyzer.sources_below(context, _projects(context), ".cs")


class _Builds:
    """They share one output folder, so a project that many reference is compiled once."""

    def __init__(self, context: Context, scratch: Path) -> None:
        self._context = context
        self._scratch = scratch
        self._program = require_dotnet(context)
        self._projects = _projects(context)
        self._versions = analyzer.Versions(context)
        self._logs: dict[str, Scan] = {}
        for name in ("logs", "no-packages"):
            (scratch / name).mkdir()
        (scratch / "quality.targets").write_text(_TARGETS, encoding="utf-8")

    async def scan(self, folder: str, paths: list[str]) -> Scan:
        env, cwd = dotnet_environment(self._program), self._context.root / folder
        version = await self._versions.of(self._program, cwd, env)
        outcomes = [await run_tool(self._context, self._command(p), cwd=cwd, env=env) for p in self._projects[folder]]
        for log in sorted((self._scratch / "logs").glob("*.sarif")):
            self._logs[log.name] = self._read(log)
        scan = replace(analyzer.merge([analyzer.only(log, paths) for log in self._logs.values()]), version=version)
        if broken := next((outcome for outcome in outcomes if outcome.code), None):
            error = _build_failure(broken)
            if not scan.hits:
                raise error
            return analyzer.merge([scan, analyzer.not_checked(paths, error.reason)])
        left = set(paths) - scan.covered
        return analyzer.merge([scan, analyzer.not_checked(left, "the build did not compile it, or wrote no log")])

    def _command(self, project: str) -> list[str | Path]:
        scratch = self._scratch
        # With an empty source, only packages that are already on this machine are used, and nothing is downloaded.
        return [
            *(self._program, "build", self._context.root / project, "--disable-build-servers", "-v:q", "-tl:off"),
            *("--artifacts-path", scratch / "artifacts", "--source", scratch / "no-packages"),
            f"-p:OutDir={scratch / 'out'}/",
            f"-p:CustomAfterMicrosoftCommonTargets={scratch / 'quality.targets'}",
            *(f"-p:{setting}" for setting in _PROPERTIES),
        ]

    def _read(self, log: Path) -> Scan:
        root, tree, listing = self._context.root, self._context.tree, log.with_suffix(".sources")
        try:
            report = read_sarif(
                analyzer.take_report("dotnet", log), tree.listed, tree.unmasked_text, root=root.as_posix()
            )
        except Unreadable as error:
            raise Unavailable(f"The compiler's log {error}.") from None
        lines = decode(listing.read_bytes()).splitlines() if listing.exists() else []
        compiled = frozenset(path for line in lines if (path := repository_path(root, line)))
        failure = report.failure or next((hit.title for hit in report.hits if hit.rule in _ANALYZER_BROKE), None)
        gaps = dict.fromkeys(compiled, failure) if failure else report.gaps
        hits = [replace(hit, producer=None) for hit in report.hits]
        return Scan(version="", covered=compiled, gaps=gaps, hits=hits, suppressed=report.suppressed)


def _build_failure(outcome: Outcome) -> Unavailable:
    first = _ERROR.search(outcome.stdout)
    said = analyzer.opening(replace(outcome, stderr=first[0]) if first else outcome)
    return failed("dotnet build", said, "Run `dotnet restore`, and check that the project builds.")


async def _scan(context: Context, targets: list[str], scratch: Path) -> Scan:
    groups = analyzer.by_nearest(targets, _projects(context))
    return await analyzer.scan_groups(context, groups.items(), _Builds(context, scratch).scan)


SENSOR = Sensor(
    id="roslyn",
    kinds=analyzer.KINDS,
    aspect="analysis",
    targets=_targets,
    check=check_dotnet,
    scan=_scan,
    applies_to="C# below a .csproj file",
)
