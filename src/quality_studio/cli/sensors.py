"""`quality sensors` and `quality trust`."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from quality_studio.cli import parameters as p

app = typer.Typer(help="List, run and install the deterministic tools.", no_args_is_help=True, rich_markup_mode=None)


@app.command("list")
def list_(repo: p.Repo = None, json: p.Json = False) -> None:
    """Say which sensors apply, which are available, and how to get the others."""
    from quality_studio.cli.output import present
    from quality_studio.cli.views.sensors import show_states
    from quality_studio.state.sensors import sensor_states
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import repository_at
    from quality_studio.system.settings import load_settings

    repository = repository_at(repo)
    settings, _ = load_settings(repository, {})
    states = sensor_states(WorkingState(repository), settings.sensors)
    present(states, show_states, json=json, key="sensors")


@app.command()
def run(
    ids: Annotated[list[str] | None, Argument(metavar="ID...", help="Default: all that apply.")] = None,
    repo: p.Repo = None,
    json: p.Json = False,
) -> None:
    """Run sensors and print their findings. The audits ask an advisory service."""
    from quality_studio.cli.output import present
    from quality_studio.cli.views.sensors import show_reports
    from quality_studio.state.sensors import sensor_reports
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import repository_at
    from quality_studio.system.settings import load_settings

    repository = repository_at(repo)
    settings, _ = load_settings(repository, {})
    reports = sensor_reports(WorkingState(repository), settings.sensors, ids or ())
    present(reports, show_reports, json=json, key="sensors")


@app.command()
def boundaries(repo: p.Repo = None, json: p.Json = False) -> None:
    """List what can be called from outside."""
    from quality_studio.cli.output import present
    from quality_studio.cli.views.sensors import show_boundaries
    from quality_studio.state.boundaries import boundaries_of
    from quality_studio.state.sensors import BoundaryListing, boundary_gaps
    from quality_studio.state.working import WorkingState
    from quality_studio.system.repository import repository_at

    state = WorkingState(repository_at(repo))
    present(BoundaryListing(boundaries_of(state), boundary_gaps(state)), show_boundaries, json=json)


@app.command()
def install(
    name: Annotated[Literal["gitleaks"], Argument(metavar="NAME", help="What to install: gitleaks.")] = "gitleaks",
    source: Annotated[
        str | None, Option("--from", metavar="FILE|URL", help="The release's archive or executable, for use offline.")
    ] = None,
    yes: p.Yes = False,
    json: p.Json = False,
) -> None:
    """Install the pinned gitleaks for this user, after checking its checksum."""
    from quality_studio.cli.output import present, say
    from quality_studio.cli.session import ask
    from quality_studio.source.gitleaks import release

    if source is None:
        ask(f"Download {release.release_url()}?", yes=yes)
    path = release.install(source)
    installed = {"id": name, "version": release.VERSION, "path": str(path)}
    present(installed, lambda _: say(f"Installed {name} {release.VERSION} at {path}."), json=json)


def trust(
    paths: p.Paths = None,
    revoke: Annotated[bool, Option("--revoke", help="Take the trust back.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", hidden=True)] = False,
    json: p.Json = False,
) -> None:
    """Let sensors execute this repository's code and configuration, such as eslint's and MSBuild's."""
    from quality_studio.cli.output import present, say
    from quality_studio.system.repository import locate
    from quality_studio.system.trust import set_trust

    repository, _ = locate(paths or ())
    set_trust(repository.root, not revoke)
    if revoke:
        message = f"Sensors no longer execute the code and configuration in {repository.root}."
    else:
        message = f"Sensors may now execute, on any branch, the code and configuration in {repository.root}."
    present({"trusted": not revoke}, lambda _: say(message), json=json)
