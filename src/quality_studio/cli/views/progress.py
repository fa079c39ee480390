"""A run's progress on stderr: a line for each finished unit, and in a terminal a live panel below them."""

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from quality_studio.cli.output import Text, dim, say, styled_line, word
from quality_studio.cli.views.figures import bar, duration, money, number
from quality_studio.formats.grades import band_of
from quality_studio.formats.run import Run
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.system.text import count, one_line, printable

if TYPE_CHECKING:
    from rich.live import Live

_SHOWN = 8


class Progress:
    """A closed pipe or terminal ends the display, not the run."""

    def __init__(self) -> None:
        self._live: Live | None = None
        self._announced = False
        self._started = time.monotonic()
        self._since: dict[str, float] = {}

    def progress(self, run: Run, running: list[UnitOutcome]) -> None:
        if not self._announced:
            self._announced = True
            self._print(dim(f"Run {run.run_id} is under way. Ctrl-C keeps what is finished."))
        elif sys.stderr.isatty():
            with suppress(OSError):
                self._draw(run, running)

    def finished(self, outcome: UnitOutcome) -> None:
        if outcome.score is None or outcome.outcome == "failed":
            self._print(word("failed"), f"    {outcome.unit.label}: {outcome.reason}")
            return
        found = sum(finding.counts for finding in outcome.findings)
        grade = f"  {outcome.score:3} {band_of(outcome.score)}  "
        self._print(
            word("reviewed"),
            grade,
            outcome.unit.label,
            dim(f"  {count(found, 'finding')}" if found else ""),
            dim(f"  {outcome.reason}" if outcome.reason else ""),
        )

    def _print(self, *pieces: Text) -> None:
        with suppress(OSError):
            if self._live:
                from rich.text import Text as RichText

                self._live.console.print(RichText.from_ansi(styled_line(*pieces)))
            else:
                say(*pieces, err=True)

    def _draw(self, run: Run, running: list[UnitOutcome]) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text as RichText

        if self._live is None:
            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
            self._live.start()
        now, counts = time.monotonic(), run.counts
        self._since = {item.unit.label: self._since.get(item.unit.label, now) for item in running}
        lines = [f"reading  {now - since:4.0f} s  {printable(one_line(label))}" for label, since in self._since.items()]
        if len(lines) > _SHOWN:
            lines[_SHOWN:] = [f"and {len(lines) - _SHOWN} more"]
        done = counts.reviewed + counts.failed
        total = max(1, done + counts.running + counts.not_started)
        tokens = number(run.usage.total) + (f" of {run.cap.max_tokens:,}" if run.cap.max_tokens else "")
        cost = money(run.cost, run.operations_without_price) + (
            f" of {money(run.cap.max_cost)}" if run.cap.max_cost else ""
        )
        panel = RichText("".join(line + "\n" for line in lines), style="dim", no_wrap=True, overflow="ellipsis")
        units = f"{done:,}/{total:,} units" + f", {counts.failed:,} failed" * bool(counts.failed)
        summary = f"{bar(done / total, 20)} {units}  {duration(now - self._started)}  {tokens} tokens  cost {cost}"
        panel.append(summary, style="not dim")
        self._live.update(panel, refresh=True)

    def close(self) -> None:
        if self._live:
            with suppress(OSError):
                self._live.stop()
