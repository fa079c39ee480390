"""The figures of one benchmark and its targets, as Markdown tables and as JSON."""

import json
import os
import platform
import sys

import psutil


class Report:
    def __init__(self, name, as_json=False):
        self._as_json = as_json
        self._out = sys.stderr if as_json else sys.stdout
        self._document = {"benchmark": name, "machine": _machine(), "tables": {}, "targets": []}

    def table(self, title, rows):
        """Prints at once. Each row is a dict from heading to value, and all have the same headings."""
        self._document["tables"][title] = rows
        self._print(title, rows)

    def check(self, what, value, *, at_least=None, at_most=None):
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        bounds = {"at least": at_least, "at most": at_most}
        target = ", ".join(f"{word} {_cell(bound)}" for word, bound in bounds.items() if bound is not None)
        self._document["targets"].append({"what": what, "value": value, "target": target, "met": met})

    def finish(self):
        """The exit code."""
        targets = self._document["targets"]
        missed = [target for target in targets if not target["met"]]
        self._print("Missed targets", missed)
        print(f"\n{len(targets) - len(missed)} of {len(targets)} targets met on {_machine()}.", file=self._out)
        if self._as_json:
            print(json.dumps(self._document, indent=2))
        return 1 if missed else 0

    def _print(self, title, rows):
        if not rows:
            return
        lines = [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        print(f"\n{title}\n", file=self._out)
        for line in lines:
            print("| " + " | ".join(map(str.ljust, line, widths)) + " |", file=self._out, flush=True)


def _cell(value):
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.3f}" if abs(value) < 1 else f"{value:,.2f}"
    return "-" if value is None else str(value)


def _machine():
    memory = round(psutil.virtual_memory().total / 2**30)
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {os.cpu_count()} cores, {memory} GB, Python {platform.python_version()}"
