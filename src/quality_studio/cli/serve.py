"""`quality serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from quality_studio.cli import parameters as p


def serve(
    path: Annotated[
        Path | None, Argument(metavar="PATH", help="A path in the repository. Default: the current folder.")
    ] = None,
    port: Annotated[int | None, Option(min=0, max=65535, metavar="N", help="Default: 7878, or any free one.")] = None,
    no_open: Annotated[bool, Option("--no-open", help="Do not open a browser.")] = False,
    agent: p.Agent = None,
    model: p.Model = None,
    thinking: p.Thinking = None,
    base_url: p.BaseUrl = None,
) -> None:
    """Open the repository with its reviews in a browser."""
    import threading
    import webbrowser

    from quality_studio.cli.output import dim, say
    from quality_studio.server import serving
    from quality_studio.system.repository import repository_at
    from quality_studio.system.settings import load_settings

    repository = repository_at(path)
    flags = {"agent": agent, "model": model, "thinking": thinking, "base_url": base_url}
    load_settings(repository, flags)  # a bad setting is refused at the start, not at the first run

    def announce(address: str, one_time_address: str) -> None:
        say(address)
        say(dim(f"Serving {repository.root}. Ctrl-C stops the server; runs go on (see `quality runs`)."), err=True)
        if not no_open:
            threading.Thread(target=webbrowser.open, args=(one_time_address,), daemon=True).start()

    serving.serve(repository, port, flags, announce)
