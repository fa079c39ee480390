"""The durable queue: runs, their units and their calls, in SQLite outside the working tree.

Every process that works on a repository shares it. A run is alive for as long as a process holds its lock file.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Literal

import msgspec
from filelock import BaseFileLock, FileLock, Timeout
from msgspec.structs import replace

from quality_studio.calls import call_log
from quality_studio.calls.database import Change, Database
from quality_studio.errors import QualityError
from quality_studio.formats.layout import Unit
from quality_studio.formats.run import Counts, Run
from quality_studio.formats.words import Kind
from quality_studio.runs.options import Options
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.system.repository import Repository

Control = Literal["pause", "cancel"]

_TABLES = """
CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, run BLOB, options BLOB, control TEXT);
CREATE TABLE IF NOT EXISTS units (
    run TEXT, label TEXT, kind TEXT, state TEXT, outcome BLOB, claimed INTEGER DEFAULT 0, unwritten BLOB,
    PRIMARY KEY (run, label));
CREATE INDEX IF NOT EXISTS units_by_state ON units (run, state);
CREATE INDEX IF NOT EXISTS units_claimed ON units (kind, label) WHERE claimed;
CREATE INDEX IF NOT EXISTS units_unwritten ON units (run) WHERE unwritten IS NOT NULL;
"""
_encode, _decode = msgspec.json.encode, msgspec.json.decode


class Unwritten(msgspec.Struct, frozen=True):
    """A statement that is paid for and not yet in the working tree."""

    outcome: UnitOutcome
    file: str
    data: bytes
    replaces: str | None  # the digest of the sidecar that was there
    removes: str | None  # the sidecar that it had under another name


class Journal:
    """For one thread."""

    def __init__(self, repository: Repository) -> None:
        self._folder = repository.cache
        self.database = Database(self._folder, _TABLES + call_log.TABLES)
        self.calls = call_log.CallLog(self.database)

    def close(self) -> None:
        self.database.close()

    # Runs

    def lock(self, run_id: str) -> BaseFileLock:
        return FileLock(self._folder / "runs" / f"{run_id}.lock", timeout=2, thread_local=False)

    def is_alive(self, run_id: str) -> bool:
        with suppress(Timeout), self.lock(run_id).acquire(timeout=0.02, poll_interval=0.005):
            return False
        return True

    def save(self, run: Run, options: Options, outcomes: Iterable[UnitOutcome] = ()) -> None:
        self.database.write(
            (
                "INSERT INTO runs (id, run, options) VALUES (?1, ?2, ?3) "
                "ON CONFLICT DO UPDATE SET run = ?2, options = ?3, control = NULL",
                [(run.run_id, _encode(run), _encode(options))],
            ),
            ("UPDATE units SET claimed = 0 WHERE run = ? AND claimed", [(run.run_id,)]),
            self._outcomes(run.run_id, run.kind, outcomes),
        )

    def forget(self, run_ids: Iterable[str]) -> None:
        """Answers that no statement was made from stay, since they are paid for."""
        rows = [(run_id,) for run_id in run_ids]
        self.database.write(
            ("DELETE FROM runs WHERE id = ?", rows),
            ("DELETE FROM units WHERE run = ?", rows),
            ("DELETE FROM calls WHERE run = ? AND request IS NULL", rows),
        )

    def ended(self) -> list[str]:
        """The runs that cannot be resumed, newest first."""
        states = "json_extract(CAST(run AS TEXT), '$.state') IN ('done', 'cancelled')"
        return self.database.column(f"SELECT id FROM runs WHERE {states} ORDER BY id DESC")

    def run_ids(self) -> list[str]:
        return self.database.column("SELECT id FROM runs ORDER BY id DESC")

    def living(self) -> list[Run]:
        query = "SELECT id FROM runs WHERE json_extract(CAST(run AS TEXT), '$.state') = 'running'"
        return [self._stored(run_id) for run_id in self.database.column(query) if self.is_alive(run_id)]

    def options(self, run_id: str) -> Options:
        return _decode(self.database.column("SELECT options FROM runs WHERE id = ?", run_id)[0], type=Options)

    def _stored(self, run_id: str) -> Run:
        rows = self.database.column("SELECT run FROM runs WHERE id = ?", run_id)
        if not rows:
            raise QualityError("no-such-run", f"{run_id} has just left the journal.", "Try again.")
        return _decode(rows[0], type=Run)

    def run(self, run_id: str, *, own: bool = False) -> Run:
        """The run as it stands. `own` says that this process executes it."""
        run = self._stored(run_id)
        if run.state == "running" and not own and not self.is_alive(run_id):
            run = self._stored(run_id)  # it may have ended meanwhile
            run = replace(run, state="interrupted") if run.state == "running" else run
        return self.totalled(run)

    def totalled(self, run: Run) -> Run:
        """The run with its counts and sums, as they are in its state."""
        states = dict(self.database.rows("SELECT state, count(*) FROM units WHERE run = ? GROUP BY state", run.run_id))
        running, carried = states.get("running", 0), states.get("carried", 0)
        live = run.state == "running"
        counts = Counts(
            states.get("reviewed", 0),
            states.get("skippedFresh", 0) + carried,
            states.get("failed", 0),
            states.get("notStarted", 0) + running * (not live),
            running * live,
            states.get("unsupported", 0),
            carried,
        )
        return self.calls.totalled(replace(run, counts=counts))

    def control(self, run_id: str) -> Control | None:
        control: Control | None = self.database.column("SELECT control FROM runs WHERE id = ?", run_id)[0]
        return control

    def steer(self, run_id: str, control: Control | None) -> None:
        self.database.write(
            ("UPDATE runs SET control = ? WHERE id = ? AND control IS NOT 'cancel'", [(control, run_id)])
        )

    # Units

    @staticmethod
    def _outcomes(run_id: str, kind: Kind, outcomes: Iterable[UnitOutcome]) -> Change:
        return (
            "INSERT INTO units (run, label, kind, state, outcome) VALUES (?1, ?2, ?3, ?4, ?5) "
            "ON CONFLICT DO UPDATE SET state = ?4, outcome = ?5",
            [(run_id, outcome.unit.label, kind, outcome.outcome, _encode(outcome)) for outcome in outcomes],
        )

    def record(self, run: Run, outcomes: Iterable[UnitOutcome]) -> None:
        self.database.write(self._outcomes(run.run_id, run.kind, outcomes))

    def outcomes(self, run_id: str, *states: str) -> list[UnitOutcome]:
        among = f"AND state IN ({', '.join('?' * len(states))})" if states else ""
        rows = self.database.column(f"SELECT outcome FROM units WHERE run = ? {among} ORDER BY rowid", run_id, *states)
        return [_decode(row, type=UnitOutcome) for row in rows]

    def outcome(self, run_id: str, unit: Unit) -> UnitOutcome:
        row = self.database.column("SELECT outcome FROM units WHERE run = ? AND label = ?", run_id, unit.label)[0]
        return _decode(row, type=UnitOutcome)

    def claim(self, run: Run, units: Collection[Unit]) -> bool:
        """Takes all the units for this run, or none if a living run is at work on one of them."""
        rows = [(run.run_id, unit.label) for unit in units]
        change = ("UPDATE units SET claimed = 1 WHERE run = ? AND label = ?", rows)
        return self.database.write(change, unless=lambda: self.is_claimed(run, units))

    def is_claimed(self, run: Run, units: Collection[Unit]) -> bool:
        query = "SELECT run FROM units WHERE kind = ? AND label = ? AND claimed AND run != ?"
        rivals = {rival for unit in units for rival in self.database.column(query, run.kind, unit.label, run.run_id)}
        return any(map(self.is_alive, rivals))

    def release(self, run: Run, units: Collection[Unit]) -> None:
        rows = [(run.run_id, unit.label) for unit in units]
        self.database.write(("UPDATE units SET claimed = 0 WHERE run = ? AND label = ?", rows))

    def hold_for_writing(self, run: Run, reviews: list[Unwritten], calls: Iterable[str]) -> None:
        """From here on the statements stand in for the answers that they were made from."""
        rows = [(msgspec.msgpack.encode(item), run.run_id, item.outcome.unit.label) for item in reviews]
        self.database.write(
            ("UPDATE units SET unwritten = ? WHERE run = ? AND label = ?", rows),
            self.calls.used_up(calls),
        )

    def written(self, run: Run, outcomes: list[UnitOutcome]) -> None:
        rows = [(run.run_id, outcome.unit.label) for outcome in outcomes]
        self.database.write(
            self._outcomes(run.run_id, run.kind, outcomes),
            ("UPDATE units SET unwritten = NULL WHERE run = ? AND label = ?", rows),
        )

    def unwritten(self, run_id: str) -> list[Unwritten]:
        rows = self.database.column("SELECT unwritten FROM units WHERE run = ? AND unwritten IS NOT NULL", run_id)
        return [msgspec.msgpack.decode(row, type=Unwritten) for row in rows]

    def runs_with_leftovers(self) -> list[str]:
        return self.database.column(
            "SELECT run FROM units WHERE unwritten IS NOT NULL UNION SELECT run FROM calls WHERE NOT in_ledger"
        )
