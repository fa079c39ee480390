"""The journal's calls: what each was charged, and its answer until a statement has been made from it."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from quality_studio.calls.database import Change, Database
from quality_studio.calls.forecast import Amount
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.run import Run
from quality_studio.formats.usage import Usage

_TOKEN_COLUMNS = Usage.__struct_fields__
TABLES = f"""
CREATE TABLE IF NOT EXISTS calls (
    id TEXT PRIMARY KEY, run TEXT, line BLOB, in_ledger INTEGER DEFAULT 0, ended INTEGER DEFAULT 0,
    request TEXT, reply TEXT, charged_tokens INTEGER, charged_usd REAL, refused INTEGER DEFAULT 0, usd REAL,
    {", ".join(f"{name} INTEGER" for name in _TOKEN_COLUMNS)});
CREATE INDEX IF NOT EXISTS calls_by_run ON calls (run);
CREATE INDEX IF NOT EXISTS calls_by_request ON calls (request) WHERE request IS NOT NULL;
CREATE INDEX IF NOT EXISTS calls_not_in_ledger ON calls (run) WHERE NOT in_ledger;
"""
_encode, _decode = msgspec.json.encode, msgspec.json.decode


class PaidAnswer(msgspec.Struct, frozen=True):
    text: str
    line: LedgerLine


class CallLog:
    def __init__(self, database: Database) -> None:
        self.database = database

    def begin(self, line: LedgerLine, reserved: Amount) -> None:
        """`line` goes to the ledger as it is if this process dies before the call ends."""
        self.database.write(
            (
                "INSERT INTO calls (id, run, line, charged_tokens, charged_usd) VALUES (?, ?, ?, ?, ?)",
                [(line.run_id, line.review_run_id, _encode(line), *reserved)],
            )
        )

    def end(self, line: LedgerLine, charged: Amount, reply: str | None, request: str | None) -> None:
        """With `request`, the reply answers the same request again until a statement has been made from it."""
        tokens = [getattr(line.tokens, name) for name in _TOKEN_COLUMNS]
        values = (_encode(line), *charged, reply, request, line.was_refused, line.cost and line.cost.usd, *tokens)
        columns = ("line", "charged_tokens", "charged_usd", "reply", "request", "refused", "usd", *_TOKEN_COLUMNS)
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.database.write((f"UPDATE calls SET ended = 1, {assignments} WHERE id = ?", [(*values, line.run_id)]))

    def in_ledger(self, call_id: str) -> None:
        self.database.write(("UPDATE calls SET in_ledger = 1 WHERE id = ?", [(call_id,)]))

    def not_in_ledger(self, run_id: str) -> list[LedgerLine]:
        rows = self.database.column("SELECT line FROM calls WHERE run = ? AND NOT in_ledger", run_id)
        return [_decode(row, type=LedgerLine) for row in rows]

    def paid_answer(self, request: str) -> PaidAnswer | None:
        return next(iter(self._answers("request = ?", request)), None)

    def unreadable_replies(self, run_id: str) -> list[PaidAnswer]:
        return self._answers("run = ? AND reply NOT NULL AND request IS NULL", run_id)

    def _answers(self, condition: str, value: str) -> list[PaidAnswer]:
        rows = self.database.rows(f"SELECT reply, line FROM calls WHERE {condition}", value)
        return [PaidAnswer(reply, _decode(line, type=LedgerLine)) for reply, line in rows]

    def set_aside(self, request: str) -> None:
        """Its reply is kept to be shown, and answers no request again."""
        self.database.write(("UPDATE calls SET request = NULL WHERE request = ?", [(request,)]))

    @staticmethod
    def used_up(call_ids: Iterable[str]) -> Change:
        sql = "UPDATE calls SET request = NULL, reply = NULL WHERE id = ? AND request IS NOT NULL"
        return sql, [(call_id,) for call_id in call_ids]

    def charged(self, run_id: str) -> Amount:
        query = "SELECT total(charged_tokens), total(charged_usd) FROM calls WHERE run = ?"
        [(tokens, usd)] = self.database.rows(query, run_id)
        return Amount(int(tokens), usd)

    def totalled(self, run: Run) -> Run:
        """The run with the sums of its calls. Those that a dead process left open count, with unknown usage."""
        sums = ", ".join(f"sum({name})" for name in _TOKEN_COLUMNS)
        [(calls, with_usage, with_price, usd, *tokens)] = self.database.rows(
            f"SELECT count(*), count(input_tokens + output_tokens), count(usd), sum(usd), {sums} FROM calls "
            "WHERE run = ? AND NOT refused AND (ended OR ?)",
            run.run_id,
            run.state != "running",
        )
        return replace(
            run,
            operations=calls,
            usage=Usage(*tokens) if calls else Usage(0, 0),
            cost=(usd and round(usd, 6)) if calls else 0.0,
            operations_without_usage=calls - with_usage,
            operations_without_price=calls - with_price,
        )
