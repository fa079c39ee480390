import pytest

from quality_studio.sensors.roslyn import SENSOR
from tests.sensors.analyzers.driver import analyze, found, install, start

pytestmark = pytest.mark.programs

CODE = """namespace Shop;
public static class Hashes {
  public static byte[] Of(byte[] b) => /* 😀 */ System.Security.Cryptography.MD5.HashData(b);
#pragma warning disable CA2200
  public static void Again() { try { Of([]); } catch (System.Exception e) { throw e; } }
}
"""


def csproj(properties="", more=""):
    group = f"<PropertyGroup><TargetFramework>net10.0</TargetFramework>{properties}</PropertyGroup>"
    return f'<Project Sdk="Microsoft.NET.Sdk">{group}{more}</Project>'


def test_projects_are_built_only_with_trust_and_outside_the_tree(project):
    install(project, "dotnet")
    marker = project.folder / "ran"
    touch = f'<Target Name="T" BeforeTargets="Build"><Touch Files="{marker}" AlwaysCreate="true"/></Target>'
    silenced = "<RunAnalyzers>false</RunAnalyzers><ErrorLog>own.sarif</ErrorLog><OutputPath>out</OutputPath>"
    writing = (
        "<RestorePackagesWithLockFile>true</RestorePackagesWithLockFile><DocumentationFile>d.xml</DocumentationFile>"
    )
    items = '<ItemGroup><ProjectReference Include="../Lib/Lib.csproj"/><Compile Remove="Left.cs"/></ItemGroup>'
    project.write(
        {
            ".gitignore": "obj\n",
            "Lib/Lib.csproj": csproj(silenced + writing + "<NoWarn>CS1591</NoWarn>", touch),
            "Lib/My Ü.cs": CODE.replace("\n", "\r\n").encode("utf-16"),
            "Lib/obj/Debug/Info.cs": '[assembly: System.Reflection.AssemblyTitle("twice")]',
            "App/App.csproj": csproj("<TreatWarningsAsErrors>true</TreatWarningsAsErrors>", items),
            "App/A.cs": "namespace App;\npublic static class A { public static void B() { int unused; } }\n",
            "App/Left.cs": CODE,
            "Bad/Bad.csproj": csproj(),
            "Bad/Bad.cs": "class Bad : Missing {}\n",
            "Bad/Beside.cs": CODE,
        }
    )
    assert "not trusted" in analyze(project, SENSOR).failure
    assert not marker.exists()
    result = analyze(project, SENSOR, trusted=True)
    assert marker.exists()
    assert found(result) == {
        ("Lib/My Ü.cs", "CA5351"): "medium",
        ("App/A.cs", "CS0168"): "low",
        ("Bad/Bad.cs", "CS0246"): "high",
    }
    assert start(result, "CA5351") == (3, 48)
    assert result.scan.covered == {"Lib/My Ü.cs", "App/A.cs"}
    assert result.scan.suppressed == {"Lib/My Ü.cs": 1}
    assert "CS0246" in result.scan.gaps["Bad/Beside.cs"]
    assert "did not compile it" in result.scan.gaps["App/Left.cs"]


def test_a_package_that_is_not_restored_is_not_downloaded(project):
    install(project, "dotnet")
    package = '<ItemGroup><PackageReference Include="Absent" Version="1.0.0"/></ItemGroup>'
    feeds = f'<packageSources><clear/><add key="own" value="{project.model.url}/index.json"/></packageSources>'
    project.write({"A.csproj": csproj(more=package), "A.cs": CODE})
    project.write({"nuget.config": f"<configuration>{feeds}</configuration>"})
    result = analyze(project, SENSOR, trusted=True)
    assert "NU1101" in result.failure
    assert "no-packages" in result.failure
    assert "dotnet restore" in result.fix
