"""One way of reading the planted cases: a git repository that outlives the run, and `quality` on it.

The sidecars are the saved results. `quality review` skips what is fresh, so running it again continues.
"""

import json
import signal
import subprocess
import sys

from quality_studio.calls.ledger import read_ledger
from quality_studio.findings.placement import place_as_recorded
from quality_studio.formats.layout import Unit, sidecar_path
from quality_studio.review.verification import findings_to_verify
from quality_studio.state.working import WorkingState
from quality_studio.system.repository import Repository

MODES = ("single", "verify", "incremental", "shared")
FOLLOW_SINGLE = ("verify", "incremental")


class Stopped(Exception):
    """Nothing more may be spent. The argument says why."""


class Readings:
    def __init__(self, folder, mode, cases, flags):
        self.mode, self._cases = mode, cases
        self._repository = Repository(folder / mode)
        self._flags = [*flags, *["--verify"] * (mode == "verify")]

    def prepare(self, single):
        """Writes the files. A mode that follows `single` takes the pairs that it has read, with their reviews."""
        self._repository.root.mkdir(parents=True, exist_ok=True)
        self._git("init", "-q")
        follows = self.mode in FOLLOW_SINGLE
        if follows:
            read = single.reviews()
            self._cases = [case for case in self._cases if all(twin in read for twin in case.twins)]
        for twin in self.twins:
            unit = self._unit(twin)
            self._write(unit.path, twin.text.encode())
            sidecar = sidecar_path(unit, twin.case.kind)
            if follows and not (self._repository.root / sidecar).exists():
                if self.mode == "incremental":  # a change is read against a text that git holds
                    self._git("hash-object", "-w", "--stdin", text=twin.case.clean)
                self._write(sidecar, (single._repository.root / sidecar).read_bytes())

    @property
    def twins(self):
        return [twin for case in self._cases for twin in case.twins if twin.planted or self.mode != "incremental"]

    def reviews(self):
        """By twin, for those whose reading is complete."""
        state, found = WorkingState(self._repository), {}
        for twin in self.twins:
            unit, kind = self._unit(twin), twin.case.kind
            if unit in state.hierarchy and state.status(unit, kind).state == "fresh":
                review = state.review(unit, kind)
                if self.mode != "verify" or not findings_to_verify(place_as_recorded(review), state.triage):
                    found[twin] = review
        return found

    def ledger(self):
        """(line, share) for each call, failed ones too; the share is that of its files that are in the chosen cases."""
        units = set(map(self._unit, self.twins))
        lines = read_ledger(self._repository).lines
        return [(line, len(ours) / len(line.units)) for line in lines if (ours := units.intersection(line.units))]

    def unread(self):
        """The paths that still need a call, by kind."""
        read, paths = self.reviews(), {}
        for twin in self.twins:
            if twin not in read:
                paths.setdefault(twin.case.kind, []).append(self._unit(twin).path)
        return paths

    def estimate(self, kind, paths):
        return self._quality("estimate", "--kind", kind, *paths)

    def review(self, kind, paths):
        self._quality("review", "--yes", "--kind", kind, *paths)

    def _unit(self, twin):
        """An incremental reading finds the defect in the file that was the clean twin."""
        holder = twin.case.twins[0] if self.mode == "incremental" else twin
        return Unit("file", holder.path(shared=self.mode == "shared"))

    def _write(self, path, content):
        file = self._repository.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def _git(self, *arguments, text=""):
        root = self._repository.root
        subprocess.run(["git", *arguments], cwd=root, input=text.encode(), stdout=subprocess.DEVNULL, check=True)

    def _quality(self, *arguments):
        """Runs in the user's own environment. Ctrl-C reaches it too, and it is given time to save what was paid for."""
        command = [sys.executable, "-m", "quality_studio", *arguments, *self._flags, "--json"]
        interrupts = []
        before = signal.signal(signal.SIGINT, lambda *_: interrupts.append(True))
        try:
            done = subprocess.run(command, cwd=self._repository.root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        finally:
            signal.signal(signal.SIGINT, before)
        if interrupts:
            raise KeyboardInterrupt
        if done.returncode not in (0, 3):  # 3 leaves files unread, and the report counts those
            raise Stopped(f"`quality {arguments[0]}` ended with exit code {done.returncode}.")
        return json.loads(done.stdout)
