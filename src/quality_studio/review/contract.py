"""The JSON Schema of an answer. Any instance that is valid against it is an acceptable answer."""

from collections.abc import Iterable, Sequence
from typing import Any

from quality_studio.formats.words import SEVERITIES

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
_INTEGER: Schema = {"type": "integer"}
SCORE: Schema = {"type": "integer", "minimum": 0, "maximum": 100}
NO_GUIDELINE = "none"


def record(properties: dict[str, Schema]) -> Schema:
    """An object as strict structured output wants it: closed, with every property required."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def one_of(values: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(values)}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def each(keys: Sequence[str], value: Schema) -> Schema:
    """An object with the same kind of value under every key, spelled out once."""
    if len(keys) == 1:
        return record({keys[0]: value})
    return record({key: {"$ref": "#/$defs/unit"} for key in keys}) | {"$defs": {"unit": value}}


def unit_keys(count: int) -> list[str]:
    return [f"u{number}" for number in range(1, count + 1)]


def review_schema(
    units: int,
    aspects: Sequence[str],
    *,
    with_path: bool,
    guidelines: Sequence[str],
    earlier: Sequence[str],
    quotes: Sequence[str],
) -> Schema:
    """The findings come before the scores, so that a model grades what it has found."""
    finding = record(
        ({"path": TEXT} if with_path else {})
        | {"quote": one_of(quotes) if quotes else TEXT, "line": _INTEGER, "endLine": _INTEGER}
        | {"title": TEXT, "problem": TEXT, "fix": TEXT, "aspect": one_of(aspects), "severity": one_of(SEVERITIES)}
        | ({"guideline": one_of([NO_GUIDELINE, *guidelines])} if guidelines else {})
    )
    unit = record(
        ({"withdrawn": list_of(one_of(earlier))} if earlier else {})
        | {"findings": list_of(finding), "summary": TEXT, "aspects": record(dict.fromkeys(aspects, SCORE))}
        | {"score": SCORE}
    )
    return each(unit_keys(units), unit)
