"""What your own agent finds in pairs of files with and without a planted defect. It spends tokens, and asks first."""

import argparse
import os
import sys
from hashlib import sha256
from pathlib import Path
from typing import get_args

import msgspec

from benchmarks.core import planted_scores as scores
from benchmarks.core.packages import CACHE
from benchmarks.core.planted_readings import FOLLOW_SINGLE, MODES, Readings, Stopped
from benchmarks.planted_cases import balanced, load_cases
from quality_studio.formats.words import AgentName

_REVIEWER_VARIABLES = ("QUALITY_MODEL", "QUALITY_BASE_URL", "QUALITY_THINKING")


def add_arguments(parser):
    names = [case.name for case in load_cases()]
    parser.add_argument("--agent", required=True, choices=get_args(AgentName))
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--cases", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES, help="verify and incremental add single")
    parser.add_argument("--limit", type=_positive, help="this many pairs; a larger limit keeps those of a smaller one")
    parser.add_argument("--seed", type=int, default=1, help="chooses the pairs under --limit")
    parser.add_argument("--results", type=Path, default=CACHE / "planted", help="where readings are kept and reused")
    parser.add_argument("--yes", action="store_true", help="do not ask")


def _positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def run(options, report):
    corpus = load_cases()
    cases = balanced([case for case in corpus if case.name in options.cases], options.seed)[: options.limit]
    wanted = {*options.modes, *("single" for mode in options.modes if mode in FOLLOW_SINGLE)}
    given = {"--agent": options.agent, "--model": options.model, "--base-url": options.base_url}
    flags = [f"{flag}={value}" for flag, value in given.items() if value]
    if options.model and options.model.startswith("."):  # a model's folder, and `quality` runs somewhere else
        flags[1] = f"--model={Path(options.model).resolve()}"
    folder = options.results.resolve() / f"{options.agent}-{_key(flags, corpus)}"
    modes = {mode: Readings(folder, mode, cases, flags) for mode in MODES if mode in wanted}
    _say(f"{len(cases)} model-labelled pairs. Modes: {', '.join(modes)}. Readings are kept in {folder}.")
    try:
        for readings in modes.values():
            readings.prepare(modes.get("single"))
            _read(readings, options.yes)
    except (Stopped, KeyboardInterrupt) as stop:
        _say(f"{str(stop) or 'Interrupted.'} The same command continues from here.")
    _report({mode: readings for mode, readings in modes.items() if (folder / mode).exists()}, modes, cases, report)


def _key(flags, corpus):
    """Readings by another reviewer, or of other cases, are never mixed in."""
    settings = [os.environ.get(name) for name in _REVIEWER_VARIABLES]
    texts = [(case.name, case.file, case.kind, [twin.text for twin in case.twins]) for case in corpus]
    return sha256(msgspec.json.encode([flags, settings, texts])).hexdigest()[:8]


def _read(readings, yes):
    """Each mode is estimated in its turn, since the prompts of a later one hold the answers of `single`."""
    unread = readings.unread()
    if not unread:
        return
    _show_estimate(readings.mode, [readings.estimate(kind, paths) for kind, paths in unread.items()])
    if not yes and not sys.stdin.isatty():
        _say("There is no terminal to ask for consent. Pass --yes to go ahead.")
        sys.exit(2)
    if not yes:
        _say("Start? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Stopped("Nothing more was sent.")
    for kind, paths in unread.items():
        readings.review(kind, paths)


def _show_estimate(mode, estimates):
    def total(field):
        return sum(estimate[field] for estimate in estimates)

    first = estimates[0]
    models = ", ".join(sorted({route["model"] for estimate in estimates for route in estimate["routes"]}))
    cost = "unknown" if any(estimate["cost"] is None for estimate in estimates) else f"${total('cost'):.2f}"
    _say(f"\nEstimate for {mode}: {first['agent']}, {models}, to {first['destination'] or 'no usable destination'}")
    _say(
        f"{total('operations')} calls, {total('inputTokens'):,} input and {total('outputTokens'):,} output tokens, "
        f"cost {cost}"
    )
    for note in dict.fromkeys(note for estimate in estimates for note in estimate["notes"]):
        _say(note)


def _report(begun, modes, cases, report):
    read = {mode: readings.reviews() for mode, readings in begun.items()}
    if "incremental" in read:
        read["incremental"] |= {twin: found for twin, found in read["single"].items() if not twin.planted}
    pairs = {mode: scores.pairs_of(cases, read.get(mode, {})) for mode in modes}
    report.table("The twins in which the defect's place was flagged", scores.case_rows(pairs, cases))
    report.table("Recall by group", scores.group_rows(pairs, cases))
    report.table(
        "Recall: a finding on the planted lines, whatever it says. Chance: one on the same lines of the clean twin",
        [scores.recall_row(mode, pairs[mode], pairs.get("single", {})) for mode in modes],
    )
    report.table(
        "False alarms (medium or above) and anchors", [scores.findings_row(mode, pairs[mode]) for mode in modes]
    )
    report.table(
        "Tokens: verify and incremental count only the calls that they add to single",
        [scores.cost_row(mode, readings.ledger()) for mode, readings in begun.items()],
    )
    for mode in modes:
        report.check(f"{mode}: pairs read", len(pairs[mode]), at_least=len(cases))


def _say(text):
    print(text, file=sys.stderr, flush=True)
