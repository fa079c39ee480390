"""`dotnet list package --vulnerable`, after a restore that writes to the scratch folder."""

import re
from pathlib import Path

import msgspec

from quality_studio.formats.record import Record
from quality_studio.sensors.contract import Context, Scan, Sensor
from quality_studio.sensors.dependencies.audit import Audit, advisory_hit, audit_each, id_in, place_of, read_text
from quality_studio.sensors.dependencies.claims import DOTNET, claims_of
from quality_studio.sensors.dotnet_program import check_dotnet, dotnet_environment, require_dotnet
from quality_studio.sensors.tools import run_tool
from quality_studio.system.text import decode
from quality_studio.system.tools import Unavailable, failed, read_json

# Each project gets a folder here for what a restore writes, and a copy of its lock, which a restore may rewrite.
_REDIRECT = """<Project>
  <PropertyGroup>
    <RestoreOutputPath>$(MSBuildThisFileDirectory)$([MSBuild]::StableStringHash($(MSBuildProjectFullPath)))/</RestoreOutputPath>
    <ProjectAssetsFile>$(RestoreOutputPath)project.assets.json</ProjectAssetsFile>
    <QualityLock>$([MSBuild]::ValueOrDefault('$(NuGetLockFilePath)', 'packages.lock.json'))</QualityLock>
    <NuGetLockFilePath>$(RestoreOutputPath)packages.lock.json</NuGetLockFilePath>
  </PropertyGroup>
  <Target Name="QualityCopyLock" BeforeTargets="_GenerateRestoreProjectSpec" Condition="Exists('$(QualityLock)')">
    <Copy SourceFiles="$(QualityLock)" DestinationFiles="$(NuGetLockFilePath)" />
  </Target>
</Project>
"""
_HOOKS = ("CustomAfterMicrosoftCommonTargets", "CustomAfterMicrosoftCommonCrossTargetingTargets")
_RESTORE = """
    --disable-build-servers -tl:off -v:q -p:NuGetAudit=true -p:NuGetAuditMode=all -p:NoWarn= -p:WarningsAsErrors=
    -p:TreatWarningsAsErrors=false -getProperty:RestoreProjectCount -getProperty:RestoreProjectsAuditedCount
    -getProperty:NETCoreSdkVersion
"""
_LIST = "package --vulnerable --include-transitive --format json"
_NO_DATA = re.compile(r"NU190[05]: .*")
_SOURCES = "Check the audit sources and package sources in nuget.config."


class _Properties(msgspec.Struct, rename="pascal"):
    restore_project_count: str
    restore_projects_audited_count: str
    sdk: str = msgspec.field(name="NETCoreSdkVersion")


class _Restored(msgspec.Struct, rename="pascal"):
    properties: _Properties


class _Advisory(Record, frozen=True):
    advisoryurl: str
    severity: str = ""


class _Package(Record, frozen=True):
    id: str
    resolved_version: str
    vulnerabilities: list[_Advisory] = []


class _Framework(Record, frozen=True):
    top_level_packages: list[_Package] = []
    transitive_packages: list[_Package] = []


class _Project(Record, frozen=True):
    frameworks: list[_Framework] = []


class _Problem(Record, frozen=True):
    text: str


class _Report(Record, frozen=True):
    projects: list[_Project]
    sources: list[str] = []
    problems: list[_Problem] = []


async def _restore(context: Context, dotnet: Path, project: Path, env: dict[str, str]) -> _Properties:
    """Only the restore tells whether advisories were loaded: without them, the list is simply empty."""
    hooks = [f"-p:{hook}={env[hook]}" for hook in _HOOKS]
    outcome = await run_tool(
        context, [dotnet, "restore", project, *_RESTORE.split(), *hooks], cwd=project.parent, env=env
    )
    if outcome.code:
        raise failed("dotnet restore", outcome)
    if warning := _NO_DATA.search(decode(outcome.stderr)):
        raise Unavailable(f"NuGet could not load its advisories: {warning[0]}", _SOURCES)
    properties = read_json("dotnet restore", outcome.stdout, _Restored).properties
    if properties.restore_projects_audited_count != properties.restore_project_count:
        raise Unavailable("None of NuGet's sources offers advisories.", _SOURCES)
    return properties


async def _audit(context: Context, dotnet: Path, path: str, folder: Path) -> Audit:
    text, project, redirect = read_text(context, path), context.root / path, folder / "redirect.targets"
    redirect.write_text(_REDIRECT, encoding="utf-8")
    # `list` takes no properties, but MSBuild reads them from the environment.
    env = dotnet_environment(dotnet) | dict.fromkeys(_HOOKS, str(redirect))
    properties = await _restore(context, dotnet, project, env)
    command: list[str | Path] = [dotnet, "list", project, *_LIST.split()]
    if not properties.sdk.startswith(("8.", "9.")):  # these neither restore again nor know the flag
        command.append("--no-restore")
    outcome = await run_tool(context, command, cwd=project.parent, env=env)
    if outcome.code:
        raise failed("dotnet list", outcome, _SOURCES)
    report = read_json("dotnet list", outcome.stdout, _Report)
    hits = [
        advisory_hit(
            path,
            place_of(text, package.id, start.start()) if (start := _reference(text, package.id)) else None,
            package=package.id,
            version=package.resolved_version,
            advisory=id_in(advisory.advisoryurl),
            severity=advisory.severity,
            references=[advisory.advisoryurl],
        )
        for listed in report.projects
        for framework in listed.frameworks
        for package in (*framework.top_level_packages, *framework.transitive_packages)
        for advisory in package.vulnerabilities
    ]
    return Audit(hits, _gap(report))


def _reference(text: str, name: str) -> re.Match[str] | None:
    return re.search(rf"""Include\s*=\s*["']{re.escape(name)}["']""", text, re.IGNORECASE)


def _gap(report: _Report) -> str | None:
    if report.problems:
        return report.problems[0].text
    if not report.projects:
        return "dotnet passed over it"
    return None if any(source.startswith("http") for source in report.sources) else "NuGet has only folders as sources"


async def _scan(context: Context, targets: list[str], scratch: Path) -> Scan:
    dotnet = require_dotnet(context)
    return await audit_each(context, dotnet, targets, scratch, _audit, dotnet_environment(dotnet))


SENSOR = Sensor(
    id=DOTNET,
    kinds=("security",),
    aspect="dependencies",
    targets=lambda context: claims_of(context).targets(DOTNET),
    check=check_dotnet,
    scan=_scan,
    applies_to=".NET projects with package references",
    uses_network=True,
)
