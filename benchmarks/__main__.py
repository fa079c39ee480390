"""Runs one benchmark. Each module beside this one is a benchmark, and holds:

- a docstring, whose first line is its help;
- `run(options, report)`, which adds tables and checks to a `core.report.Report`;
- optionally `add_arguments(parser)`, and `fetch(options)` to download all that `run` needs.
"""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

from benchmarks.core.report import Report


def main():
    found = pkgutil.iter_modules([str(Path(__file__).parent)])
    names = sorted(module.name for module in found if not module.ispkg and not module.name.startswith("_"))
    chooser = argparse.ArgumentParser(prog="python -m benchmarks", epilog="Exit code 1 means a missed target.")
    chooser.add_argument("name", choices=names)
    name = chooser.parse_args(sys.argv[1:2]).name
    benchmark = importlib.import_module(f"benchmarks.{name}")

    parser = argparse.ArgumentParser(prog=f"{chooser.prog} {name}", description=benchmark.__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document, and the tables on stderr")
    parser.add_argument("--fetch-only", action="store_true", help="fill the cache, so that a later run works offline")
    if hasattr(benchmark, "add_arguments"):
        benchmark.add_arguments(parser)
    options = parser.parse_args(sys.argv[2:])
    if hasattr(benchmark, "fetch"):
        benchmark.fetch(options)
    if options.fetch_only:
        return 0
    report = Report(name, as_json=options.json)
    benchmark.run(options, report)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
