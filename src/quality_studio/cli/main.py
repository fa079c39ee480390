"""The entry point: the list of commands, and the one place where failures become exit codes.

A command imports what it needs in its body, so that none pays for the others at start-up.
"""

import atexit
import gc
import io
import sys
from typing import Annotated, NoReturn

import typer

from quality_studio import __version__
from quality_studio.cli import (
    accounts,
    check,
    demo,
    diff,
    findings,
    mcp,
    report,
    reviewing,
    runs,
    sensors,
    serve,
    state,
    trend,
    worker,
)
from quality_studio.errors import QualityError, system_error

_COMMANDS = (
    check.check,
    state.status,
    reviewing.estimate,
    reviewing.review,
    findings.findings,
    findings.triage,
    diff.diff,
    trend.trend,
    report.report,
    state.guidelines,
    state.prune,
    serve.serve,
    sensors.trust,
    accounts.usage,
    accounts.quota,
    accounts.doctor,
    mcp.mcp,
    worker.worker,
    demo.demo,
)
_GROUPS = {"runs": runs.app, "sensors": sensors.app, "models": accounts.models}


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"quality {__version__}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def make_app(only: str | None = None) -> typer.Typer:
    """Returns the application. If `only` names a command, it gets that one alone, since typer takes time for each."""
    app = typer.Typer(
        help="A standing review of a whole repository, kept as JSON beside the code.",
        epilog="Exit codes: 0 fine, 1 a gate failed, 2 bad use or error, 3 the run left work undone, 130 interrupted.",
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        add_completion=False,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_global_options)
    for command in _COMMANDS:
        if command.__name__ == only:
            app.command()(command)
            return app
    for command in _COMMANDS:
        app.command()(command)
    for name, group in _GROUPS.items():
        app.add_typer(group, name=name)
    return app


def main() -> None:
    # A scan makes many objects and little garbage, so the usual collections, and the last one at exit, only cost time.
    gc.set_threshold(200_000, 2, 2)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    app = make_app(only=arguments[0] if arguments else None)
    try:
        app(prog_name="quality")
    except QualityError as error:
        _exit_with_error(error, app, arguments)
    except OSError as error:
        _exit_with_error(system_error(error), app, arguments)
    except Exception as error:  # a bug must not exit with 1, which says that a gate failed
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(2)


def _exit_with_error(error: QualityError, app: typer.Typer, arguments: list[str]) -> NoReturn:
    from quality_studio.cli.json_errors import asks_for_json
    from quality_studio.cli.output import Styled, dim, print_json, say
    from quality_studio.system.problem import problem_of

    if asks_for_json(app, arguments):
        print_json({"error": problem_of(error)})
    say(Styled("error: ", "red", bold=True), error.cause, dim(f" [{error.code}]"), err=True)
    say(error.next_step, err=True)
    sys.exit(2)
