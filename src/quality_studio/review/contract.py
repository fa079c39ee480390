"""The JSON Schema of an answer. Any instance that is valid against it is an acceptable answer."""

from collections.abc import Iterable, Sequence
from typing import Any

from quality_studio.formats.words import SEVERITIES

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
_INTEGER: Schema = {"type": "integer"}
SCORE: Schema = {"type": "integer", "minimum": 0, "maximum": 100}
NONE = "none"  # no guideline, or no earlier finding


def record(properties: dict[str, Schema]) -> Schema:
    """Returns the schema of an object as strict structured output wants it: closed, with every property required."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def one_of(values: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(values)}


def list_of(element: Schema) -> Schema:
    return {"type": "array", "items": element}


def each(keys: Sequence[str], value: Schema) -> Schema:
    """Returns the schema of an object that has such a value under every key. The value is spelled out only once."""
    if len(keys) == 1:
        return record({keys[0]: value})
    schema = record({key: {"$ref": "#/$defs/unit"} for key in keys})
    schema["$defs"] = {"unit": value}
    return schema


def unit_keys(count: int) -> list[str]:
    """Returns the ids of the units of one call: u1, u2 and so on."""
    return [f"u{number}" for number in range(1, count + 1)]


def review_schema(
    units: int,
    aspects: Sequence[str],
    *,
    with_path: bool,
    guidelines: Sequence[str],
    earlier: Sequence[str],
    withdrawable: Sequence[str],
    shows_change: bool,
    may_ask: bool,
    quotes: Sequence[str],
) -> Schema:
    """Returns the schema of the answer to a review call.

    `guidelines` and `earlier` are the ids of the guidelines and of the known findings that a finding may name. If
    there are `quotes`, a finding may quote nothing else.
    """
    finding = _finding_properties(aspects, with_path=with_path, guidelines=guidelines, quotes=quotes)
    if earlier:
        finding["sameAs"] = one_of([NONE, *earlier])
    if shows_change:
        finding["wasThereBefore"] = {"type": "boolean"}
    # A model writes the properties in this order. The findings come before the scores, so that it grades what it found.
    unit = {}
    if withdrawable:
        unit["withdrawn"] = list_of(one_of(withdrawable))
    unit["findings"] = list_of(record(finding))
    if may_ask:
        unit["ask"] = list_of(record({"line": _INTEGER, "suspicion": TEXT, "see": list_of(TEXT)}))
    unit["summary"] = TEXT
    unit["aspects"] = record(dict.fromkeys(aspects, SCORE))
    unit["score"] = SCORE
    return each(unit_keys(units), record(unit))


def _finding_properties(
    aspects: Sequence[str], *, with_path: bool, guidelines: Sequence[str], quotes: Sequence[str]
) -> dict[str, Schema]:
    finding = {}
    if with_path:
        finding["path"] = TEXT
    finding["quote"] = TEXT
    if quotes:
        finding["quote"] = one_of(quotes)
    finding["line"] = _INTEGER
    finding["endLine"] = _INTEGER
    finding["title"] = TEXT
    finding["problem"] = TEXT
    finding["fix"] = TEXT
    finding["aspect"] = one_of(aspects)
    finding["severity"] = one_of(SEVERITIES)
    if guidelines:
        finding["guideline"] = one_of([NONE, *guidelines])
    return finding
