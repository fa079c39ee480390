"""A run's progress on stderr: a line for each finished unit, and in a terminal a live panel below them."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from quality_studio.calls.notices import LOGGER
from quality_studio.cli.output import Text, dim, say, styled_line, word
from quality_studio.cli.views.figures import bar, duration, number
from quality_studio.formats.grades import band_of
from quality_studio.formats.run import Run
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.system.text import count, exact_money, money, one_line, printable

if TYPE_CHECKING:
    from rich.live import Live

_MOST_RUNNING_LINES = 8
_QUIET_SECONDS = 3


@contextmanager
def planning() -> Iterator[None]:
    """Tells a person at a terminal why nothing happens, if planning takes a while."""
    notice = dim("Reading the code to plan the calls. Nothing is sent yet.")
    timer = threading.Timer(_QUIET_SECONDS, say, [notice], {"err": True})
    if sys.stderr.isatty():
        timer.start()
    try:
        yield
    finally:
        timer.cancel()


class Progress(logging.Handler):
    """Shows a run's progress and its notices. A closed pipe or terminal ends the display, not the run."""

    def __init__(self) -> None:
        super().__init__()
        self._live: Live | None = None
        self._announced = False
        self._started = time.monotonic()
        self._running_since: dict[str, float] = {}  # by the unit's label
        LOGGER.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._print(dim(record.getMessage()))

    def progress(self, run: Run, running: list[UnitOutcome]) -> None:
        if not self._announced:
            self._announced = True
            self._print(dim(f"Run {run.run_id} is under way. Ctrl-C keeps what is finished."))
        elif sys.stderr.isatty():
            with suppress(OSError):
                self._draw_panel(run, running)

    def finished(self, outcome: UnitOutcome) -> None:
        if outcome.score is None or outcome.outcome == "failed":
            self._print(word("failed"), f"    {outcome.unit.label}: {outcome.reason}")
            return
        pieces: list[Text] = [word("reviewed"), f"  {outcome.score:3} {band_of(outcome.score)}  ", outcome.unit.label]
        counting = [finding for finding in outcome.findings if finding.counts]
        if counting:
            pieces.append(dim(f"  {count(len(counting), 'finding')}"))
        if outcome.recorded_score not in (None, outcome.score):
            pieces.append(dim(f"  ({outcome.recorded_score} as reviewed)"))
        if outcome.reason:
            pieces.append(dim(f"  {outcome.reason}"))
        self._print(*pieces)

    def _print(self, *pieces: Text) -> None:
        with suppress(OSError):
            if self._live:
                from rich.text import Text as RichText

                self._live.console.print(RichText.from_ansi(styled_line(*pieces)))
            else:
                say(*pieces, err=True)

    def _draw_panel(self, run: Run, running: list[UnitOutcome]) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text as RichText

        if self._live is None:
            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
            self._live.start()
        now = time.monotonic()
        self._note_running(running, now)
        panel = RichText(style="dim", no_wrap=True, overflow="ellipsis")
        for line in self._running_lines(now):
            panel.append(line + "\n")
        panel.append(_summary_line(run, now - self._started), style="not dim")
        self._live.update(panel, refresh=True)

    def _note_running(self, running: list[UnitOutcome], now: float) -> None:
        """Keeps the start time of each unit that is running, and forgets the others."""
        earlier = self._running_since
        self._running_since = {}
        for outcome in running:
            label = outcome.unit.label
            self._running_since[label] = earlier.get(label, now)

    def _running_lines(self, now: float) -> list[str]:
        lines = []
        for label, since in self._running_since.items():
            lines.append(f"reading  {now - since:4.0f} s  {printable(one_line(label))}")
        if len(lines) > _MOST_RUNNING_LINES:
            return [*lines[:_MOST_RUNNING_LINES], f"and {len(lines) - _MOST_RUNNING_LINES} more"]
        return lines

    def close(self) -> None:
        LOGGER.removeHandler(self)
        super().close()
        if self._live:
            with suppress(OSError):
                self._live.stop()


def _summary_line(run: Run, elapsed_seconds: float) -> str:
    counts = run.counts
    done = counts.reviewed + counts.failed
    total = max(1, done + counts.running + counts.not_started)
    units = f"{done:,}/{total:,} units"
    if counts.failed:
        units += f", {counts.failed:,} failed"
    tokens = number(run.usage.total)
    if run.cap.max_tokens:
        tokens += f" of {run.cap.max_tokens:,}"
    cost = money(run.cost, run.operations_without_price)
    if run.cap.max_cost:
        cost += f" of {exact_money(run.cap.max_cost)}"
    return f"{bar(done / total, 20)} {units}  {duration(elapsed_seconds)}  {tokens} tokens  cost {cost}"
