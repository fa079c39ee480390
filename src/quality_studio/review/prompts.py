"""Renders the text and the schema of one call. What never changes comes first, so that providers can cache it."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import msgspec

from quality_studio.formats.hashes import hex_of
from quality_studio.formats.words import Kind
from quality_studio.review.contract import Schema, review_schema, unit_keys
from quality_studio.review.questions import aspects_of, brief
from quality_studio.review.sizes import tokens_in
from quality_studio.review.subject import Piece, PriorFinding
from quality_studio.system.text import one_line
from quality_studio.units.source_file import GAP

_OPENING = "Review each unit and answer under its id. Lines read `number|code`."
_PART = "You see one part of a long unit. Other calls read the rest: do not report what is merely not shown."
_CLOSING = (
    "This long unit was read in parts. Grade the whole from the notes on them. Repeat none of their findings; add "
    "one only for a defect that spans parts."
)
_CHANGE = (
    f"A unit marked change was reviewed before. You see what changed since (`+number|` added, `-|` removed, {GAP} "
    "left out) and the uses of changed names. Report what the change breaks or brings in; score and summarise the "
    "whole unit, starting from its last review."
)
_DIGEST = (
    "You see a digest, not all the source. Files are reviewed one by one elsewhere. Give each finding the path of "
    "a shown file and a quote from it."
)
_EARLIER = (
    "Earlier findings stay unless you list them in `withdrawn`: list those that are fixed or wrong. Do not report "
    "one again unless its severity changed, and never a dismissed one. Your score counts all that stay, dismissed too."
)
_FACTS = "What tools established is stored already: do not repeat it, but look for what follows from it."
_GUIDELINES = "The repository's guidelines follow. A breach is a finding: name the guideline in it."
_SHOWN_LINE = re.compile(r"^\+?\d+\|\s*(\S.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Style:
    """What is the same for every call of a run with one agent."""

    kind: Kind
    mask: Callable[[str], str]  # for all that is not source, which is masked when it is read
    language: str | None = None
    quotes_from_list: bool = False  # a small model quotes better when the schema lists the lines that it may quote

    @property
    def language_note(self) -> str:
        return f"Write all prose in {self.language}; leave quotes as they are." if self.language else ""


@dataclass(frozen=True)
class Prompt:
    system: str
    prompt: str
    schema: Schema

    @cached_property
    def schema_text(self) -> str:
        return msgspec.json.encode(self.schema).decode()

    @property
    def prompt_tokens(self) -> int:
        return tokens_in(self.system) + tokens_in(self.prompt)

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + tokens_in(self.schema_text)

    @property
    def characters(self) -> int:
        return len(self.system) + len(self.prompt) + len(self.schema_text)


def fenced(name: str, body: str, **attributes: str) -> str:
    """Text between tags that it cannot close, since they hold its own hash."""
    tag = f"{name}-{hex_of(body)[:12]}"
    listed = "".join(f" {key}={json.dumps(value, ensure_ascii=False)}" for key, value in attributes.items())
    return f"<{tag}{listed}>\n{body}\n</{tag}>"


def withdrawable(pieces: list[Piece]) -> dict[str, PriorFinding]:
    """The earlier findings that the reviewer may withdraw, by their id in this call."""
    standing = [earlier for piece in pieces for earlier in piece.earlier if earlier.finding.range]
    return {f"f{number}": earlier for number, earlier in enumerate((e for e in standing if not e.dismissed), 1)}


def render(pieces: list[Piece], style: Style) -> Prompt:
    first = pieces[0].subject
    level = first.unit.level
    earlier = withdrawable(pieces)
    ids = {item.finding.fingerprint: name for name, item in earlier.items()}
    notes = (
        _OPENING,
        _GUIDELINES * bool(first.guidelines),
        *(fenced("guideline", style.mask(guideline.text), id=guideline.id) for guideline in first.guidelines),
        style.language_note,
        _DIGEST * first.unit.is_aggregate,
        _CLOSING if pieces[0].closing else _PART * bool(pieces[0].part),
        _CHANGE * any(piece.subject.reading.mode == "incremental" for piece in pieces),
        _EARLIER * any(piece.earlier for piece in pieces),
        _FACTS * any(piece.facts for piece in pieces),
        *(_block(piece, key, ids, style) for key, piece in zip(unit_keys(len(pieces)), pieces, strict=True)),
    )
    quotes = (line for piece in pieces for line in _SHOWN_LINE.findall(piece.body)) if style.quotes_from_list else ()
    schema = review_schema(
        len(pieces),
        aspects_of(style.kind, level),
        with_path=first.unit.is_aggregate,
        guidelines=[guideline.id for guideline in first.guidelines],
        earlier=list(earlier),
        quotes=list(dict.fromkeys(quote[:200].rstrip() for quote in quotes)),
    )
    return Prompt(brief(style.kind, level), "\n".join(filter(None, notes)), schema)


def _block(piece: Piece, key: str, ids: dict[str, str], style: Style) -> str:
    subject = piece.subject
    unit = subject.unit
    attributes = {"id": key, "path": unit.path}
    after = [_earlier_line(earlier, ids, unit.is_aggregate) for earlier in piece.earlier]
    if after:
        after.insert(0, "Earlier findings:")
    if piece.facts:
        after += ["Established by tools:", *(f"- {fact.text}" for fact in piece.facts)]
    if unit.symbol:
        attributes["function"] = unit.symbol
    if piece.part:
        attributes["part"] = "{} of {}".format(*piece.part)
    if subject.reading.mode == "incremental" and subject.previous:
        attributes["shows"] = "change"
        aspects = ", ".join(f"{aspect.id} {aspect.grade.score}" for aspect in subject.previous.aspects)
        own = subject.previous.agent_grade or subject.previous.grade  # a sensor's cap is not the reviewer's to keep
        review = f"{own.score} ({aspects}). {subject.previous.summary}"
        after.insert(0, f"Last review: {one_line(review, 500)}")
    body = "\n".join([piece.body, *map(style.mask, after)])
    return fenced("unit", body, **{name: style.mask(value) for name, value in attributes.items()})


def _earlier_line(earlier: PriorFinding, ids: dict[str, str], with_path: bool) -> str:
    finding = earlier.finding
    what = f"{finding.severity} {finding.aspect}: {one_line(finding.title, 160)}"
    if not finding.range:
        return f"- its code changed, so report it again if it still holds: {what}"
    where = f"{one_line(finding.locations[0].path)} " * with_path + f"line {finding.range.start.line}"
    if earlier.dismissed:
        return f"- dismissed, {where}, {what} ({one_line(earlier.dismissed, 200)})"
    return f"- {ids[finding.fingerprint]}, {where}, {what}"
