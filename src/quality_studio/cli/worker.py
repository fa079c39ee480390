"""The command that makes calls for reviews on other machines."""

from typing import Annotated

import typer
from typer import Option

from quality_studio.cli import parameters as p


def worker(
    context: typer.Context,
    broker: Annotated[str | None, Option(metavar="URL", help="The Redis or Valkey to take calls from.")] = None,
    agent: p.Agent = None,
    base_url: p.BaseUrl = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The one model that the local agent may load.")] = None,
    jobs: p.Jobs = None,
) -> None:
    """Make the calls of `quality review --broker` with this machine's login. It needs no checkout."""
    import asyncio
    import tempfile
    from functools import partial
    from pathlib import Path

    from quality_studio.agents import registry
    from quality_studio.agents.cluster import require_extra
    from quality_studio.cli.output import say
    from quality_studio.errors import QualityError
    from quality_studio.system.repository import Repository
    from quality_studio.system.settings import load_settings

    with tempfile.TemporaryDirectory() as empty:  # no repository has a say in a worker's settings
        settings, _ = load_settings(Repository(Path(empty)), context.params)
    if not settings.broker:
        raise QualityError("no-broker", "A worker needs a broker.", "Pass --broker URL, or set QUALITY_BROKER.")
    name = registry.named_or_detected(settings)
    if name is None:
        raise registry.NoAgentError
    if model and not registry.spec(name).runs_locally:
        raise QualityError("bad-setting", f"The review chooses the model for {name}.", "Pass --model to the review.")
    require_extra()
    from quality_studio.agents.cluster.broker import Broker
    from quality_studio.agents.cluster.worker import Worker

    server = Broker(settings.broker)
    connected_agent = registry.connect(name, settings.base_url)
    server.workers()  # a wrong address or password ends the command; a broker that goes away later is waited for
    process = Worker(server, connected_agent, jobs=settings.jobs, model=settings.model, log=partial(say, err=True))
    asyncio.run(process.serve())
