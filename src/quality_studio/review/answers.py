"""Reads what a model answered. One bad finding, or one bad unit, never discards the rest."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from quality_studio.formats.grades import Score
from quality_studio.formats.words import SEVERITIES, Severity
from quality_studio.source.secrets import mask

_OBJECT_START = re.compile(r"""\{\s*["']?[a-zA-Z]""")
_TWO_CLOSED = re.compile(r"\}[\s,]*\}[^{}]*\Z")
_MOST_STARTS = 50
_SYNONYMS: dict[str, Severity] = {"blocker": "critical", "major": "high", "error": "high", "minor": "low"}


@dataclass(frozen=True)
class ReportedFinding:
    """A finding in the reviewer's words."""

    quote: str
    lines: tuple[int, int]
    severity: Severity
    aspect: str
    title: str
    problem: str
    fix: str
    path: str = ""
    guideline: str = ""


@dataclass(frozen=True)
class UnitAnswer:
    score: int
    summary: str
    aspects: dict[str, int]
    findings: list[ReportedFinding]
    withdrawn: frozenset[str]  # ids within the call; fingerprints once it is known which those are


def read_object(text: str, keys: Sequence[str]) -> dict[str, Any]:
    """The answer's JSON object, even in a fence or between sentences: the last one that has any of the keys."""
    found = [value for value in _objects(text) if not value.keys().isdisjoint(keys)]
    if found:
        return found[-1]
    # Repair would also complete an answer that was cut off, and so lose findings unnoticed.
    if _TWO_CLOSED.search(text[-2000:]) and len(text) < 200_000:
        import json_repair

        with suppress(ValueError, RecursionError):
            repaired = json_repair.loads(text[max(0, text.find("{")) : text.rindex("}") + 1])
            return repaired if isinstance(repaired, dict) else {}
    return {}


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)
    position = 0
    for _ in range(_MOST_STARTS):
        start = _OBJECT_START.search(text, position)
        if not start:
            return
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.start() + 1
        else:
            yield value


def read_unit_answer(value: object, aspects: Sequence[str]) -> UnitAnswer | None:
    """None unless the unit has a score and a list of findings."""
    if not isinstance(value, dict) or not isinstance(value.get("findings"), list):
        return None
    score = read_score(value.get("score"))
    if score is None:
        return None
    given = value.get("aspects")
    scores = {aspect: read_score(given.get(aspect)) for aspect in aspects} if isinstance(given, dict) else {}
    withdrawn = value.get("withdrawn")
    return UnitAnswer(
        score,
        read_text(value.get("summary")),
        {aspect: found for aspect, found in scores.items() if found is not None},
        [_reported(item, aspects) for item in value["findings"] if item and isinstance(item, dict | str)],
        frozenset(map(str, withdrawn) if isinstance(withdrawn, list) else ()),
    )


def _reported(item: dict[str, Any] | str, aspects: Sequence[str]) -> ReportedFinding:
    fields = item if isinstance(item, dict) else {"title": item}
    said = read_text(fields.get("severity")).lower()
    aspect = read_text(fields.get("aspect")).lower()
    line = _number(fields.get("line"))
    return ReportedFinding(
        read_text(fields.get("quote")),
        (line, max(line, _number(fields.get("endLine")))),
        next((severity for severity in SEVERITIES if severity == said), _SYNONYMS.get(said, "medium")),
        aspect if aspect in aspects else aspects[0],
        read_text(fields.get("title")),
        read_text(fields.get("problem") or fields.get("description")),
        read_text(fields.get("fix") or fields.get("recommendation")),
        read_text(fields.get("path")),
        read_text(fields.get("guideline")),
    )


def read_text(value: object) -> str:
    return storable(value).strip() if isinstance(value, str) else ""


def storable(text: str) -> str:
    """What a model wrote, masked, and without the lone surrogates that JSON allows and UTF-8 does not."""
    return mask(text.encode(errors="replace").decode())


def read_score(value: object) -> int | None:
    try:
        score: int = msgspec.convert(value, Score, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return round(value) if isinstance(value, float) and 0 <= value <= 100 else None
    return score


def _number(value: object) -> int:
    try:
        return msgspec.convert(value, int, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return 0
