"""What a first sweep of real packages sends, and how near the estimate is to the bill."""

import json
from pathlib import Path

from jsonschema import Draft202012Validator

from benchmarks.core.packages import CLICK, add_package_option, chosen_packages
from benchmarks.core.sources import characters_in, share_shown
from benchmarks.core.tokenizer import TABLE, token_counter
from benchmarks.core.workspace import find_nothing, workspace
from tests.support.stand_in import StandIn
from tests.support.stand_in_agents import MODELS

PROGRAMS = ["codex", "claude", "gemini", "opencode"]
TINY_LINES = 22


def add_arguments(parser):
    add_package_option(parser)
    parser.add_argument("--agent", nargs="+", choices=PROGRAMS, help="sweep click through these real programs instead")
    parser.add_argument("--schema", type=Path, metavar="FILE", help="validate each sidecar against this JSON Schema")


def fetch(options):
    for package in [TABLE, CLICK, *chosen_packages(options)]:
        package.fetch()


def run(options, report):
    count = token_counter()
    if options.agent:
        report.table("click through each program", [_through(agent, count, options, report) for agent in options.agent])
    else:
        report.table("First sweep", [_of(package, count, options, report) for package in chosen_packages(options)])


def _of(package, count, options, report):
    files = package.files()
    with workspace(files, model=StandIn(find_nothing, count_tokens=count)) as project:
        spent, figures = _sweep(project, files, str(package), options, report)
    report.check(f"{package}: sent / source", figures["sent / source"], at_most=1.75)
    return {
        "package": str(package),
        "language": package.language,
        "files": len(files),
        "source": characters_in(files),
        **figures,
        "bytes per token": sum(len(call.text.encode()) for call in spent.calls) / spent.input_tokens,
    }


def _through(agent, count, options, report):
    def fresh(files):
        return workspace(files, agent, model=StandIn(find_nothing, count_tokens=count))

    flags = ("--agent", agent, "--model", MODELS[agent])
    files = CLICK.files()
    with fresh(files) as project:
        _, figures = _sweep(project, files, agent, options, report, *flags)
    tiny = {"tiny.py": b"".join(files["click/globals.py"].splitlines(keepends=True)[-TINY_LINES:])}
    with fresh(tiny) as project:
        spent, tiny_figures = _sweep(project, tiny, f"{agent}, tiny file", options, report, *flags)
    report.check(f"{agent}: input tokens for a tiny file", spent.input_tokens, at_most=4250)
    return {
        "agent": agent,
        **figures,
        "tiny file: tokens": spent.input_tokens,
        "tiny file: estimate / bill": tiny_figures["estimate / bill"],
    }


def _sweep(project, files, name, options, report, *flags):
    estimate = project.ask("estimate", *flags)
    spent = project.measure_review(*flags)
    figures = {
        "sent": spent.characters,
        "sent / source": spent.characters / characters_in(files),
        "lines sent": share_shown(files, spent.calls),
        "calls": len(spent.calls),
        "second run": len(project.measure_review(*flags).calls),
        "tokens billed": spent.input_tokens,
        "estimate / bill": estimate["inputTokens"] / spent.input_tokens,
    }
    report.check(f"{name}: share of lines sent", figures["lines sent"], at_least=1)
    report.check(f"{name}: calls in a second run", figures["second run"], at_most=0)
    report.check(f"{name}: estimate / bill", figures["estimate / bill"], at_least=0.8, at_most=1.2)
    for field, billed in (("inputTokens", spent.input_tokens), ("outputTokens", spent.output_tokens)):
        booked = sum(line["tokens"][field] for line in project.ledger())
        report.check(f"{name}: {field} in the ledger", booked, at_least=billed, at_most=billed)
    if options.schema:
        validator = Draft202012Validator(json.loads(options.schema.read_bytes()))
        figures["valid sidecars"] = sum(map(validator.is_valid, project.sidecars()))
        report.check(f"{name}: valid sidecars", figures["valid sidecars"], at_least=len(files))
    return spent, figures
