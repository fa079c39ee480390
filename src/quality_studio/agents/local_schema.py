"""Tightens a JSON Schema until its longest instance is short, so that a model that rambles still has to finish."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

Schema = dict[str, Any]


class _AnswerLimits(NamedTuple):
    objects: int  # per list
    characters: int  # per text


# The most generous first.
_LIMITS = (
    _AnswerLimits(objects=20, characters=400),
    _AnswerLimits(objects=12, characters=400),
    _AnswerLimits(objects=8, characters=320),
    _AnswerLimits(objects=5, characters=280),
    _AnswerLimits(objects=4, characters=240),
    _AnswerLimits(objects=3, characters=220),
    _AnswerLimits(objects=2, characters=180),
    _AnswerLimits(objects=1, characters=140),
    _AnswerLimits(objects=1, characters=60),
)
_FULL_LIST_NOTE = "The local model had no room for more findings, so there may be others."
_LARGEST_NUMBER = 9_999_999
_MAX_PLAIN_ITEMS = 20  # in a list of texts or numbers
# A model writes in the schema's order. Made to pick a quote before it has named a problem, a small one takes line 1.
_WRITTEN_FIRST = ("summary", "problem", "fix")


def bounded(schema: Schema, characters: int) -> Schema:
    """Returns a stricter schema whose longest instance fits `characters`, or the strictest if none does.

    Every instance of the result is an instance of `schema`.
    """
    for limits in _LIMITS:
        tight = _tighten(schema, limits)
        if longest(tight, tight.get("$defs", {})) <= characters:
            break
    return tight


def mark_full_lists(answer: Any, schema: Schema) -> None:
    """Says in a unit's summary if it has as many findings as the result of `bounded` allows, so that more may exist."""
    for key, unit_schema in schema.get("properties", {}).items():
        if "$ref" in unit_schema:
            unit_schema = schema["$defs"][unit_schema["$ref"].rpartition("/")[2]]
        fields = unit_schema.get("properties", {})
        if "summary" not in fields or "findings" not in fields:
            continue
        unit = answer[key]
        if len(unit["findings"]) >= fields["findings"]["maxItems"]:
            unit["summary"] = f"{unit['summary']} {_FULL_LIST_NOTE}".strip()


def stand_ins(schema: Schema) -> dict[str, str]:
    """Maps each enum value that JSON escapes to a look-alike that it does not, since mistralrs cuts escapes short."""
    values = _enum_texts(schema)
    taken = set(values)
    look_alikes = {}
    for value in values:
        plain = re.sub(r"[\x00-\x1f]", " ", value).replace('"', "'").replace("\\", "/")
        if plain == value or value in look_alikes:
            continue
        while plain in taken:
            plain += " "
        taken.add(plain)
        look_alikes[value] = plain
    return look_alikes


def replace_texts(node: Any, replacements: Mapping[str, str]) -> Any:
    """Returns a copy of a JSON value with these strings replaced. Keys stay as they are."""
    if isinstance(node, dict):
        return {key: replace_texts(value, replacements) for key, value in node.items()}
    if isinstance(node, list):
        return [replace_texts(value, replacements) for value in node]
    if isinstance(node, str):
        return replacements.get(node, node)
    return node


def _enum_texts(node: Any) -> list[str]:
    texts = []
    if isinstance(node, dict):
        texts += [value for value in node.get("enum", ()) if isinstance(value, str)]
        for child in node.values():
            texts += _enum_texts(child)
    elif isinstance(node, list):
        for child in node:
            texts += _enum_texts(child)
    return texts


def longest(schema: Schema, definitions: Schema) -> int:
    """Returns the length of the longest instance of a tightened schema, escapes aside."""
    if "$ref" in schema:
        _, _, name = schema["$ref"].rpartition("/")
        return longest(definitions[name], definitions)
    if "enum" in schema:
        return max((len(json.dumps(value, ensure_ascii=False)) for value in schema["enum"]), default=0)
    if "anyOf" in schema:
        return max(longest(option, definitions) for option in schema["anyOf"])
    if "properties" in schema:
        length = len("{}")
        for name, value in schema["properties"].items():
            length += len(f'"{name}": , ') + longest(value, definitions)
        return length
    if "items" in schema:
        item_length = longest(schema["items"], definitions) + len(", ")
        return len("[]") + int(schema["maxItems"]) * item_length
    return len('""') + int(schema.get("maxLength", len(str(_LARGEST_NUMBER))))


def _tighten(schema: Schema, limits: _AnswerLimits) -> Schema:
    tight = dict(schema)
    for key in ("properties", "$defs"):
        if key in schema:
            tight[key] = {name: _tighten(value, limits) for name, value in schema[key].items()}
    if "anyOf" in schema:
        tight["anyOf"] = [_tighten(option, limits) for option in schema["anyOf"]]
    if "properties" in schema:
        tight["additionalProperties"] = False
        tight["properties"] = _in_writing_order(tight["properties"])
    if "items" in schema:
        tight["items"] = _tighten(schema["items"], limits)
        tight["maxItems"] = _clamp(_max_items(schema["items"], limits), schema.get("minItems"), schema.get("maxItems"))
    if "enum" in schema or "const" in schema:
        return tight

    types = schema.get("type", [])
    if isinstance(types, str):
        types = [types]
    if "string" in types:
        tight["maxLength"] = _clamp(limits.characters, schema.get("minLength"), schema.get("maxLength"))
    if "integer" in types:
        tight = {"minimum": -_LARGEST_NUMBER, "maximum": _LARGEST_NUMBER} | tight
    return tight


def _in_writing_order(properties: Schema) -> Schema:
    first = {}
    rest = {}
    for name, value in properties.items():
        if name in _WRITTEN_FIRST:
            first[name] = value
        else:
            rest[name] = value
    return first | rest


def _max_items(item_schema: Schema, limits: _AnswerLimits) -> int:
    if "$ref" in item_schema or "properties" in item_schema:
        return limits.objects
    return len(item_schema.get("enum", ())) or _MAX_PLAIN_ITEMS


def _clamp(wanted: int, least: int | None, most: int | None) -> int:
    if most is not None:
        wanted = min(wanted, most)
    return max(wanted, least or 0)
