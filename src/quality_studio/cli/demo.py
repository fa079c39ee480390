"""`quality demo`: a real review of a bundled sample project, in a scratch repository that is kept."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from quality_studio.cli import parameters as p
from quality_studio.formats.words import AGENT_NAMES, AgentName

_SAMPLE = Path(__file__).with_name("demo_project")
_SMALL_MODEL_NOTE = (
    "This small model only shows the workflow. It misses defects and invents others, and its grades mean little. "
    "For a real review, use a coding agent: `quality demo --agent {first}` (or {others})."
)


def demo(
    agent: Annotated[
        AgentName | None, Option(case_sensitive=False, help="Who reviews. Default: a small embedded model.")
    ] = None,
    model: p.Model = None,
    base_url: p.BaseUrl = None,
    yes: p.Yes = False,
) -> None:
    """Review a small sample project. Without --agent, this downloads a small model (3.4 GB) and does not ask."""
    import shutil
    import tempfile

    from quality_studio.agents.registry import LOCAL
    from quality_studio.catalog.builtin import DEMO_MODEL
    from quality_studio.cli import findings, session
    from quality_studio.cli.output import paragraph, say
    from quality_studio.cli.views.runs import show_ending
    from quality_studio.runs.options import Options, read_options
    from quality_studio.runs.proposal import propose_to_run
    from quality_studio.system.repository import repository_at
    from quality_studio.system.settings import Settings

    if not agent and (model or base_url):
        raise typer.BadParameter("--model and --base-url need --agent.")
    root = Path(tempfile.mkdtemp(prefix="quality-demo-"))
    try:
        _copy_sample(root)
        if agent:
            proposal = propose_to_run(*read_options([root], {"agent": agent, "model": model, "base_url": base_url}))
        else:  # Running the demo is consent to this model alone, so the user's settings are not read.
            proposal = propose_to_run(repository_at(root), Options(settings=Settings(agent=LOCAL, model=DEMO_MODEL)))
        say(f"Reviewing a sample project in {root}", err=True)
        result = session.run_in_foreground(proposal, yes=yes or not agent)
    except BaseException:
        if not (root / ".quality").exists():  # else it holds something that was paid for
            shutil.rmtree(root, ignore_errors=True)
        raise
    if result.snapshot.state == "done":
        say()
        findings.findings([root])
    else:
        show_ending(result.snapshot, root)
    say()
    if not agent:
        first, *others = [name for name in AGENT_NAMES if name != LOCAL]
        paragraph(_SMALL_MODEL_NOTE.format(first=first, others=", ".join(others)))
        say()
    _show_next_steps(root)
    raise typer.Exit(session.exit_code(result))


def _copy_sample(root: Path) -> None:
    """Commits by plumbing, so that the user's hooks, signing key and identity play no part."""
    from quality_studio.system import git

    for source in _SAMPLE.rglob("*.py"):
        target = root / source.relative_to(_SAMPLE)
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(source.read_bytes())
    git.output(root, "init", "--template=")
    git.output(root, "-c", "core.autocrlf=false", "add", "--force", ".")
    tree = git.output(root, "write-tree").decode().strip()
    identity = ("-c", "user.name=Quality Studio", "-c", "user.email=demo@example.com")
    commit = git.output(root, *identity, "commit-tree", "-m", "Add the sample project", tree).decode().strip()
    git.output(root, "-c", f"core.hooksPath={root / '.git' / 'hooks'}", "update-ref", "HEAD", commit)


def _show_next_steps(root: Path) -> None:
    import shlex

    from quality_studio.cli.output import dim, say, table

    path = shlex.quote(root.as_posix())
    say(f"The sample and its review are kept in {root}. Go on with:")
    steps = [
        (f"quality status {path}", "what is reviewed; edit a file there, and it turns stale"),
        (f"quality findings {path}", "the findings, at today's lines"),
        ("quality review path/to/your/repo", "your own code; it shows an estimate and asks first"),
    ]
    table(["", "", ""], [["", command, dim(meaning)] for command, meaning in steps])
