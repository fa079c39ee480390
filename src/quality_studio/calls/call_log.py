"""The journal's calls: what each was charged, and its answer until a review has been made from it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from quality_studio.calls.database import Change, Database
from quality_studio.calls.forecast import Amount
from quality_studio.catalog.routing import Route
from quality_studio.formats.hashes import digest
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.run import CallWait, Run, RunActivity, RunRoute
from quality_studio.formats.usage import Usage
from quality_studio.formats.words import Kind

if TYPE_CHECKING:
    from quality_studio.review.prompts import Prompt

CHECK_PREFIX = "check-"  # of the run id under which a check makes its calls
_TOKEN_COLUMNS = Usage.__struct_fields__
TABLES = f"""
CREATE TABLE IF NOT EXISTS calls (
    id TEXT PRIMARY KEY, run TEXT, line BLOB, in_ledger INTEGER DEFAULT 0, ended INTEGER DEFAULT 0,
    request TEXT, reply TEXT, charged_tokens INTEGER, charged_usd REAL, refused INTEGER DEFAULT 0, usd REAL,
    {", ".join(f"{name} INTEGER" for name in _TOKEN_COLUMNS)});
CREATE INDEX IF NOT EXISTS calls_by_run ON calls (run);
CREATE INDEX IF NOT EXISTS calls_by_request ON calls (request) WHERE request IS NOT NULL;
CREATE INDEX IF NOT EXISTS calls_not_in_ledger ON calls (run) WHERE NOT in_ledger;
CREATE TABLE IF NOT EXISTS waits (run TEXT PRIMARY KEY, wait BLOB);
"""


class PaidAnswer(msgspec.Struct, frozen=True):
    text: str
    line: LedgerLine


def request_key(route: Route | RunRoute, prompt: "Prompt") -> str:
    """Returns the name under which the journal keeps the answer to a request. No decision changes it."""
    if prompt.before_triage:
        prompt = prompt.before_triage()
    return digest([route.agent, route.model, route.thinking, prompt.system, prompt.text, prompt.schema_text])


class CallLog:
    def __init__(self, database: Database) -> None:
        self.database = database

    def begin(self, line: LedgerLine, reserved: Amount) -> None:
        """Records that a call starts. If this process dies before it ends, `line` goes to the ledger as it is."""
        sql = "INSERT INTO calls (id, run, line, charged_tokens, charged_usd) VALUES (?, ?, ?, ?, ?)"
        row = (line.run_id, line.review_run_id, msgspec.json.encode(line), reserved.tokens, reserved.usd)
        self.database.write((sql, [row]))

    def end(self, line: LedgerLine, charged: Amount, reply: str | None, request: str | None) -> None:
        """Records how a call ended. With `request`, the reply answers that request again until it is used up."""
        columns: dict[str, object] = {
            "line": msgspec.json.encode(line),
            "charged_tokens": charged.tokens,
            "charged_usd": charged.usd,
            "reply": reply,
            "request": request,
            "refused": line.was_refused,
            "usd": line.cost.usd if line.cost else None,
        }
        for name in _TOKEN_COLUMNS:
            columns[name] = getattr(line.tokens, name)
        assignments = ", ".join(f"{name} = ?" for name in columns)
        row = (*columns.values(), line.run_id)
        self.database.write((f"UPDATE calls SET ended = 1, {assignments} WHERE id = ?", [row]))

    def in_ledger(self, call_id: str) -> None:
        """Records that the call's line has been appended to the ledger."""
        self.database.write(("UPDATE calls SET in_ledger = 1 WHERE id = ?", [(call_id,)]))

    def not_in_ledger(self, run_id: str) -> list[LedgerLine]:
        return self._lines("run = ? AND NOT in_ledger", run_id)

    def all_not_in_ledger(self) -> list[LedgerLine]:
        return self._lines("NOT in_ledger")

    def of_checks_not_in_ledger(self) -> list[LedgerLine]:
        return self._lines("NOT in_ledger AND run LIKE ?", f"{CHECK_PREFIX}%")

    def _lines(self, condition: str, *values: str) -> list[LedgerLine]:
        rows = self.database.column(f"SELECT line FROM calls WHERE {condition}", *values)
        return [msgspec.json.decode(row, type=LedgerLine) for row in rows]

    def paid_answer(self, request: str) -> PaidAnswer | None:
        """Returns an answer to this request that is paid for and not used up, if there is one."""
        answers = self._answers("request = ?", request)
        if not answers:
            return None
        return answers[0]

    def units_with_answers(self, kind: Kind) -> set[Unit]:
        """Returns the units of the answers that are paid for and not used up."""
        units = set()
        for line in self._lines("request IS NOT NULL"):
            if line.kind == kind:
                units.update(line.units)
        return units

    def reassign(self, requests: Mapping[str, str]) -> None:
        """Lets the reply of each of these calls answer another request."""
        sql = "UPDATE calls SET request = ?2 WHERE id = ?1 AND request IS NOT NULL"
        self.database.write((sql, list(requests.items())))

    def unreadable_replies(self, run_id: str) -> list[PaidAnswer]:
        return self._answers("run = ? AND reply NOT NULL AND request IS NULL", run_id)

    def _answers(self, condition: str, value: str) -> list[PaidAnswer]:
        rows = self.database.rows(f"SELECT reply, line FROM calls WHERE {condition}", value)
        return [PaidAnswer(reply, msgspec.json.decode(line, type=LedgerLine)) for reply, line in rows]

    def set_aside(self, request: str) -> None:
        """Keeps the reply to be shown, and stops it from answering the request again."""
        self.database.write(("UPDATE calls SET request = NULL WHERE request = ?", [(request,)]))

    @staticmethod
    def used_up(call_ids: Iterable[str]) -> Change:
        """Returns the change that drops these calls' answers, once reviews have been made from them."""
        sql = "UPDATE calls SET request = NULL, reply = NULL WHERE id = ? AND request IS NOT NULL"
        return sql, [(call_id,) for call_id in call_ids]

    def charged(self, run_id: str) -> Amount:
        """Returns what the run's calls count against its cap."""
        query = "SELECT total(charged_tokens), total(charged_usd) FROM calls WHERE run = ?"
        [(tokens, usd)] = self.database.rows(query, run_id)
        return Amount(int(tokens), usd)

    def note_wait(self, run_id: str, wait: CallWait | None) -> None:
        """Lets other processes see what the run waits for."""
        row = (run_id, msgspec.json.encode(wait))
        self.database.write(("INSERT OR REPLACE INTO waits VALUES (?, ?)", [row]))

    @staticmethod
    def without_waits(run_ids: Iterable[str]) -> Change:
        return "DELETE FROM waits WHERE run = ?", [(run_id,) for run_id in run_ids]

    def activity(self, run_id: str) -> RunActivity:
        open_calls = self._lines("run = ? AND NOT in_ledger AND NOT ended", run_id)
        wait = None
        for row in self.database.column("SELECT wait FROM waits WHERE run = ?", run_id):
            wait = msgspec.json.decode(row, type=CallWait | None)
        return RunActivity(
            calls_in_flight=len(open_calls),
            oldest_call_at=min((line.timestamp for line in open_calls), default=None),
            wait=wait,
        )

    def totalled(self, run: Run) -> Run:
        """Returns the run with the sums of its calls. Those that a dead process left open count, with unknown usage."""
        sums = ", ".join(f"sum({name})" for name in _TOKEN_COLUMNS)
        query = (
            f"SELECT count(*), count(input_tokens + output_tokens), count(usd), sum(usd), {sums} FROM calls "
            "WHERE run = ? AND NOT refused AND (ended OR in_ledger OR ?)"
        )
        include_open_calls = run.state != "running"
        [row] = self.database.rows(query, run.run_id, include_open_calls)
        calls, calls_with_usage, calls_with_price, cost, *token_sums = row
        usage = Usage(**dict(zip(_TOKEN_COLUMNS, token_sums, strict=True)))
        if calls == 0:
            usage = Usage(input_tokens=0, output_tokens=0)
            cost = 0.0
        elif cost is not None:
            cost = round(cost, 6)
        return replace(
            run,
            operations=calls,
            usage=usage,
            cost=cost,
            operations_without_usage=calls - calls_with_usage,
            operations_without_price=calls - calls_with_price,
        )
