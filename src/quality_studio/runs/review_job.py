"""The work of one job: from its units, through one or more calls, to statements."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import cache, partial

from msgspec.structs import replace

from quality_studio.calls.budget import Account
from quality_studio.calls.caller import Caller, CallFailed, all_of
from quality_studio.formats.finding import Finding
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.review import Review, Reviewer, TokenUsage
from quality_studio.formats.run import UNREADABLE
from quality_studio.formats.usage import Usage
from quality_studio.review.answers import UnitAnswer
from quality_studio.review.compose import closing_piece, compose, read_unit_answers
from quality_studio.review.packing import Batch
from quality_studio.review.prompts import render
from quality_studio.review.subject import Piece, Subject
from quality_studio.review.verification import Verifications, read_verifications, with_verifications
from quality_studio.runs.plan import Job, Plan


@dataclass
class Read:
    """A verdict on one piece, with its share of the calls that it took."""

    piece: Piece
    verdict: UnitAnswer | None = None
    shares: list[tuple[LedgerLine, Usage, float]] = field(default_factory=list)  # the call, its tokens, its fraction


@dataclass(frozen=True)
class Finished:
    reviews: list[tuple[Review, Review | None]]  # each with the one before it
    calls: set[str]


@dataclass
class Work:
    plan: Plan
    caller: Caller
    job: Job
    account: Account

    async def read(self) -> AsyncIterator[Finished]:
        """Statements as soon as they exist. Raises CallFailed or NotStarted for the units that get none."""
        for batch in self.plan.batches(self.job.tasks, self.job.route, to_send=True):
            if batch.in_parts:
                yield self._finished([await self._in_parts(batch)])
                continue
            async for done in self._until_readable([Read(piece) for piece in batch.pieces]):
                yield self._finished([[read] for read in done])

    async def _in_parts(self, batch: Batch) -> list[Read]:
        parts = await all_of(map(self._alone, batch.pieces))
        verdicts = [part.verdict for part in parts if part.verdict]
        limits = self.plan.limits(self.job.route)
        return [*parts, await self._alone(closing_piece(batch.subjects[0], verdicts, self.plan.options.kind, limits))]

    async def _alone(self, piece: Piece) -> Read:
        [[read]] = [done async for done in self._until_readable([Read(piece)])]
        return read

    async def _until_readable(self, reads: list[Read]) -> AsyncIterator[list[Read]]:
        """Asks once more for the units whose answer cannot be read."""
        for _ in range(2):
            await self._ask(reads)
            if done := [read for read in reads if read.verdict]:
                yield done
            if not (reads := [read for read in reads if not read.verdict]):
                return
        raise CallFailed(UNREADABLE)

    async def _ask(self, reads: list[Read]) -> None:
        pieces, kind = [read.piece for read in reads], self.plan.options.kind
        call = render(pieces, self.plan.style)
        units = [piece.subject.unit for piece in pieces]
        size = self.plan.size(call, units[0].level, len(units))
        verdicts_in = cache(lambda text: read_unit_answers(text, pieces, kind))
        answer = await self.caller.ask(self.account, call, size, units, lambda text: any(verdicts_in(text)))
        line = answer.line
        weights = [len(piece.body) + 1 for piece in pieces]
        shares = line.tokens.shares(weights)
        for read, verdict, share, weight in zip(reads, verdicts_in(answer.text), shares, weights, strict=True):
            read.verdict = verdict
            read.shares.append((line, share, weight / sum(weights)))

    def _finished(self, groups: list[list[Read]]) -> Finished:
        reviews = [
            (self._statement(reads[0].piece.subject, reads), reads[0].piece.subject.previous) for reads in groups
        ]
        return Finished(reviews, {line.run_id for reads in groups for read in reads for line, _, _ in read.shares})

    def _statement(self, subject: Subject, reads: list[Read]) -> Review:
        shares = [share for read in reads for share in read.shares]
        usage = Usage.sum(tokens for _, tokens, _ in shares)
        last = shares[-1][0]
        reviewer = Reviewer(
            last.cli_type,
            last.model,
            self.caller.run_id,
            last.requested_model,
            last.thinking and last.thinking[:100],
            TokenUsage(
                last.cli_type,
                usage.input_tokens,
                usage.output_tokens,
                usage.cached_input_tokens,
                usage.reasoning_output_tokens,
                round(sum(line.tokens.duration_ms * fraction for line, _, fraction in shares)),
            ),
        )
        costs = [line.cost.usd * fraction for line, _, fraction in shares if line.cost]
        cost = round(sum(costs), 6) if len(costs) == len(shares) else None
        before = subject.previous.unit.path if subject.previous else subject.unit.path
        reading = replace(
            subject.reading,
            parts=max(1, len(reads) - 1),
            cost_usd=cost,
            renamed_from=before if before != subject.unit.path else None,
        )
        recollection = self.plan.materials.recollection
        review = compose(
            recollection.caught_up(subject),
            [read.verdict for read in reads if read.verdict],
            self.plan.options.kind,
            reviewer,
            reading,
            self.plan.state.triage.dismisses,
        )
        recollection.remember(subject, review)
        return review

    async def verify(self, unit: Unit, review: Review) -> AsyncIterator[Finished]:
        """The statement again after each call, with more of its findings judged."""
        for findings, call in self.plan.refutations(review):
            size = self.plan.size(call, unit.level, 1, "verify")
            read = partial(_every_judgement, findings)
            judgements, lines = await self.caller.ask_and_read(self.account, call, size, [unit], read)
            review = with_verifications(review, judgements)
            yield Finished([(review, None)], {lines[-1].run_id})


def _every_judgement(findings: list[Finding], text: str) -> Verifications | None:
    judgements = read_verifications(text, findings)
    return judgements if len(judgements) == len(findings) else None
