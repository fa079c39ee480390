"""The dotnet program and its environment."""

from pathlib import Path

from quality_studio.sensors.contract import Context
from quality_studio.sensors.tools import require_program, require_trust


def require_dotnet(context: Context) -> Path:
    """Even a restore evaluates the project, so every use needs trust."""
    require_trust(context, "dotnet runs the repository's MSBuild files")
    return require_program(context, "dotnet", "Install the .NET SDK and put its folder on PATH.")


def check_dotnet(context: Context, _targets: list[str]) -> None:
    require_dotnet(context)


def dotnet_environment(program: Path) -> dict[str, str]:
    """No telemetry, no first-run work, English messages, and no process that outlives the command."""
    # A launcher such as snap's or a version manager's does not lie in the installation.
    home = program.resolve().parent
    return ({"DOTNET_ROOT": str(home)} if (home / "sdk").is_dir() else {}) | {
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_NOLOGO": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
        "DOTNET_ADD_GLOBAL_TOOLS_TO_PATH": "false",
        "DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK": "true",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
        "DOTNET_CLI_UI_LANGUAGE": "en",
        "DOTNET_CLI_USE_MSBUILD_SERVER": "0",
        "MSBUILDDISABLENODEREUSE": "1",
    }
