"""The durable queue: runs, their units and their calls, in SQLite outside the working tree.

Every process that works on a repository shares it. A run is alive for as long as a process holds its lock file.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

import msgspec
from filelock import BaseFileLock, FileLock, Timeout
from msgspec.structs import replace

from quality_studio.errors import QualityError
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.run import Counts, Run, UnitOutcome
from quality_studio.formats.usage import Usage
from quality_studio.formats.words import Kind
from quality_studio.repo.repository import Repository
from quality_studio.runs.forecast import Amount
from quality_studio.runs.options import Options

Control = Literal["pause", "cancel"]

_TOKEN_COLUMNS = Usage.__struct_fields__
_TABLES = f"""
CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, run BLOB, options BLOB, control TEXT);
CREATE TABLE IF NOT EXISTS units (
    run TEXT, label TEXT, kind TEXT, state TEXT, outcome BLOB, claimed INTEGER DEFAULT 0, unwritten BLOB,
    PRIMARY KEY (run, label));
CREATE INDEX IF NOT EXISTS units_by_state ON units (run, state);
CREATE INDEX IF NOT EXISTS units_claimed ON units (kind, label) WHERE claimed;
CREATE INDEX IF NOT EXISTS units_unwritten ON units (run) WHERE unwritten IS NOT NULL;
CREATE TABLE IF NOT EXISTS calls (
    id TEXT PRIMARY KEY, run TEXT, line BLOB, in_ledger INTEGER DEFAULT 0, ended INTEGER DEFAULT 0,
    request TEXT, reply TEXT, charged_tokens INTEGER, charged_usd REAL, refused INTEGER DEFAULT 0, usd REAL,
    {", ".join(f"{name} INTEGER" for name in _TOKEN_COLUMNS)});
CREATE INDEX IF NOT EXISTS calls_by_run ON calls (run);
CREATE INDEX IF NOT EXISTS calls_by_request ON calls (request) WHERE request IS NOT NULL;
CREATE INDEX IF NOT EXISTS calls_not_in_ledger ON calls (run) WHERE NOT in_ledger;
"""
_BALLAST_BYTES = 8_000_000
_encode, _decode = msgspec.json.encode, msgspec.json.decode


class Unwritten(msgspec.Struct, frozen=True):
    """A statement that is paid for and not yet in the working tree."""

    outcome: UnitOutcome
    file: str
    data: bytes
    replaces: str | None  # the digest of the sidecar that was there
    removes: str | None  # the sidecar that it had under another name


class Answer(msgspec.Struct, frozen=True):
    text: str
    line: LedgerLine


class Journal:
    """For one thread."""

    def __init__(self, repository: Repository) -> None:
        self._folder = repository.cache
        self.disk_is_full = False
        path = self._folder / "journal-1.sqlite"
        try:
            with FileLock(self._folder / "journal.lock"):  # SQLite does not wait while another process sets it up
                self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
                self._db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;" + _TABLES)
        except sqlite3.Error as error:
            raise QualityError(
                "bad-journal", f"The run journal cannot be opened: {error}.", f"Free some disk space, or delete {path}."
            ) from None

    def close(self) -> None:
        self._db.close()

    def keep_room(self) -> None:
        """Sets disk space aside, so that the answers in flight can still be journaled when the disk runs full."""
        ballast = self._folder / "ballast"
        if not ballast.exists() or ballast.stat().st_size < _BALLAST_BYTES:
            ballast.write_bytes(bytes(_BALLAST_BYTES))

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def _write(self, *statements: tuple[str, Sequence[Sequence[Any]]]) -> None:
        def attempt() -> None:
            with self._transaction():
                for sql, rows in statements:
                    self._db.executemany(sql, rows)

        try:
            attempt()
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise
            self.give_up_room()
            attempt()

    def give_up_room(self) -> None:
        self.disk_is_full = True
        (self._folder / "ballast").unlink(missing_ok=True)

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self._db.execute(sql, values)]

    # Runs

    def lock(self, run_id: str) -> BaseFileLock:
        return FileLock(self._folder / "runs" / f"{run_id}.lock", timeout=2, thread_local=False)

    def is_alive(self, run_id: str) -> bool:
        with suppress(Timeout), self.lock(run_id).acquire(timeout=0.02, poll_interval=0.005):
            return False
        return True

    def save(self, run: Run, options: Options, outcomes: Iterable[UnitOutcome] = ()) -> None:
        self._write(
            (
                "INSERT INTO runs (id, run, options) VALUES (?1, ?2, ?3) "
                "ON CONFLICT DO UPDATE SET run = ?2, options = ?3, control = NULL",
                [(run.run_id, _encode(run), _encode(options))],
            ),
            ("UPDATE units SET claimed = 0 WHERE run = ? AND claimed", [(run.run_id,)]),
            self._outcomes(run.run_id, run.kind, outcomes),
        )

    def run_ids(self) -> list[str]:
        return self._column("SELECT id FROM runs ORDER BY id DESC")

    def options(self, run_id: str) -> Options:
        return _decode(self._column("SELECT options FROM runs WHERE id = ?", run_id)[0], type=Options)

    def _stored(self, run_id: str) -> Run:
        return _decode(self._column("SELECT run FROM runs WHERE id = ?", run_id)[0], type=Run)

    def run(self, run_id: str, *, own: bool = False) -> Run:
        """The run as it stands. `own` says that this process executes it."""
        run = self._stored(run_id)
        if run.state in ("running", "queued") and not own and not self.is_alive(run_id):
            run = self._stored(run_id)  # it may have ended meanwhile
            run = replace(run, state="interrupted") if run.state in ("running", "queued") else run
        states = dict(self._db.execute("SELECT state, count(*) FROM units WHERE run = ? GROUP BY state", [run_id]))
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
        sums = ", ".join(f"sum({name})" for name in _TOKEN_COLUMNS)
        calls, with_usage, with_price, usd, *tokens = self._db.execute(
            f"SELECT count(*), count(input_tokens), count(usd), sum(usd), {sums} FROM calls "
            "WHERE run = ? AND NOT refused AND (ended OR ?)",
            [run_id, not live],
        ).fetchone()
        return replace(
            run,
            counts=counts,
            operations=calls,
            usage=Usage(*tokens) if calls else Usage(0, 0),
            cost=(usd and round(usd, 6)) if calls else 0.0,
            operations_without_usage=calls - with_usage,
            operations_without_price=calls - with_price,
        )

    def control(self, run_id: str) -> Control | None:
        control: Control | None = self._column("SELECT control FROM runs WHERE id = ?", run_id)[0]
        return control

    def steer(self, run_id: str, control: Control | None) -> None:
        self._write(("UPDATE runs SET control = ? WHERE id = ? AND control IS NOT 'cancel'", [(control, run_id)]))

    # Units

    @staticmethod
    def _outcomes(run_id: str, kind: Kind, outcomes: Iterable[UnitOutcome]) -> tuple[str, list[tuple[Any, ...]]]:
        return (
            "INSERT INTO units (run, label, kind, state, outcome) VALUES (?1, ?2, ?3, ?4, ?5) "
            "ON CONFLICT DO UPDATE SET state = ?4, outcome = ?5",
            [(run_id, outcome.unit.label, kind, outcome.outcome, _encode(outcome)) for outcome in outcomes],
        )

    def record(self, run: Run, outcomes: Iterable[UnitOutcome]) -> None:
        self._write(self._outcomes(run.run_id, run.kind, outcomes))

    def outcomes(self, run_id: str, *states: str) -> list[UnitOutcome]:
        among = f"AND state IN ({', '.join('?' * len(states))})" if states else ""
        rows = self._column(f"SELECT outcome FROM units WHERE run = ? {among} ORDER BY rowid", run_id, *states)
        return [_decode(row, type=UnitOutcome) for row in rows]

    def outcome(self, run_id: str, unit: Unit) -> UnitOutcome:
        row = self._column("SELECT outcome FROM units WHERE run = ? AND label = ?", run_id, unit.label)[0]
        return _decode(row, type=UnitOutcome)

    def claim(self, run: Run, units: Collection[Unit]) -> bool:
        """Takes all the units for this run, or none if a living run is at work on one of them."""
        with self._transaction():
            if self.is_claimed(run, units):
                return False
            rows = [(run.run_id, unit.label) for unit in units]
            self._db.executemany("UPDATE units SET claimed = 1 WHERE run = ? AND label = ?", rows)
        return True

    def is_claimed(self, run: Run, units: Collection[Unit]) -> bool:
        query = "SELECT run FROM units WHERE kind = ? AND label = ? AND claimed AND run != ?"
        rivals = {rival for unit in units for rival in self._column(query, run.kind, unit.label, run.run_id)}
        return any(map(self.is_alive, rivals))

    def release(self, run: Run, units: Collection[Unit]) -> None:
        rows = [(run.run_id, unit.label) for unit in units]
        self._write(("UPDATE units SET claimed = 0 WHERE run = ? AND label = ?", rows))

    def hold_for_writing(self, run: Run, statements: list[Unwritten], calls: Iterable[str]) -> None:
        """From here on the statements stand in for the answers that they were made from."""
        rows = [(msgspec.msgpack.encode(item), run.run_id, item.outcome.unit.label) for item in statements]
        self._write(
            ("UPDATE units SET unwritten = ? WHERE run = ? AND label = ?", rows),
            (
                "UPDATE calls SET request = NULL, reply = NULL WHERE id = ? AND request IS NOT NULL",
                [(c,) for c in calls],
            ),
        )

    def written(self, run: Run, outcomes: list[UnitOutcome]) -> None:
        rows = [(run.run_id, outcome.unit.label) for outcome in outcomes]
        self._write(
            self._outcomes(run.run_id, run.kind, outcomes),
            ("UPDATE units SET unwritten = NULL WHERE run = ? AND label = ?", rows),
        )

    def unwritten(self, run_id: str) -> list[Unwritten]:
        rows = self._column("SELECT unwritten FROM units WHERE run = ? AND unwritten IS NOT NULL", run_id)
        return [msgspec.msgpack.decode(row, type=Unwritten) for row in rows]

    def runs_with_leftovers(self) -> list[str]:
        return self._column(
            "SELECT run FROM units WHERE unwritten IS NOT NULL UNION SELECT run FROM calls WHERE NOT in_ledger"
        )

    # Calls

    def begin_call(self, line: LedgerLine, reserved: Amount) -> None:
        """`line` goes to the ledger as it is if this process dies before the call ends."""
        self._write(
            (
                "INSERT INTO calls (id, run, line, charged_tokens, charged_usd) VALUES (?, ?, ?, ?, ?)",
                [(line.run_id, line.review_run_id, _encode(line), *reserved)],
            )
        )

    def end_call(self, line: LedgerLine, charged: Amount, reply: str | None, request: str | None) -> None:
        """With `request`, the reply answers the same request again until a statement has been made from it."""
        tokens = [getattr(line.tokens, name) for name in _TOKEN_COLUMNS]
        values = (_encode(line), *charged, reply, request, line.was_refused, line.cost and line.cost.usd, *tokens)
        columns = ("line", "charged_tokens", "charged_usd", "reply", "request", "refused", "usd", *_TOKEN_COLUMNS)
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._write((f"UPDATE calls SET ended = 1, {assignments} WHERE id = ?", [(*values, line.run_id)]))

    def in_ledger(self, call_id: str) -> None:
        self._write(("UPDATE calls SET in_ledger = 1 WHERE id = ?", [(call_id,)]))

    def not_in_ledger(self, run_id: str) -> list[LedgerLine]:
        rows = self._column("SELECT line FROM calls WHERE run = ? AND NOT in_ledger", run_id)
        return [_decode(row, type=LedgerLine) for row in rows]

    def paid_answer(self, request: str) -> Answer | None:
        row = self._db.execute("SELECT reply, line FROM calls WHERE request = ?", [request]).fetchone()
        return Answer(row[0], _decode(row[1], type=LedgerLine)) if row else None

    def unreadable_replies(self, run_id: str) -> list[Answer]:
        rows = self._db.execute(
            "SELECT reply, line FROM calls WHERE run = ? AND reply NOT NULL AND request IS NULL", [run_id]
        )
        return [Answer(reply, _decode(line, type=LedgerLine)) for reply, line in rows]

    def charged(self, run_id: str) -> Amount:
        query = "SELECT total(charged_tokens), total(charged_usd) FROM calls WHERE run = ?"
        tokens, usd = self._db.execute(query, [run_id]).fetchone()
        return Amount(int(tokens), usd)
