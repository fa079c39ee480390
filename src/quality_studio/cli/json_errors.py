"""Decides whether a command that failed owes its caller the error as JSON."""

import typer
from typer.core import TyperGroup
from typer.main import get_command


def asks_for_json(app: typer.Typer, arguments: list[str]) -> bool:
    """Whether a command line has `--json` or `--format json`.

    It is read by the commands' own parsers, so `--format=json` counts, and a `--json` that is only the value of another
    option or stands after `--` does not. No value is converted and no command runs.
    """
    command = get_command(app)
    while True:
        context = command.context_class(command, resilient_parsing=True)
        values, rest, given = command.make_parser(context).parse_args(list(arguments))
        for parameter in given:
            if "--json" in parameter.opts:
                return True
            if "--format" in parameter.opts and values[parameter.name or ""].lower() == "json":
                return True
        if not isinstance(command, TyperGroup) or not rest:
            return False
        name, *arguments = rest
        if name not in command.commands:
            return False
        command = command.commands[name]
