"""Tightens a JSON Schema until its longest instance is short, so that a model that rambles still has to finish."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

Schema = dict[str, Any]

# Objects per list and characters per text, the most generous first.
_LIMITS = ((20, 400), (12, 400), (8, 320), (5, 280), (4, 240), (3, 220), (2, 180), (1, 140), (1, 60))
_LARGEST_NUMBER = 9_999_999
_PLAIN_ITEMS = 20
# A model writes in the schema's order. Made to pick a quote before it has named a problem, a small one takes line 1.
_FIRST = ("summary", "problem", "fix")
_NO_ESCAPES = {ord('"'): "'", ord("\\"): "/"} | dict.fromkeys(range(32), " ")


def bounded(schema: Schema, characters: int) -> Schema:
    """Every instance of the result is an instance of `schema`. It fits `characters` unless the least limits do not."""
    for items, length in _LIMITS:
        tight = _tighten(schema, items, length)
        if longest(tight, tight.get("$defs", {})) <= characters:
            break
    return tight


def stand_ins(schema: Schema) -> dict[str, str]:
    """For each enum value that JSON escapes, a look-alike that it does not: mistralrs cuts the former short."""
    values = dict.fromkeys(_enum_texts(schema))
    taken, found = set(values), {}
    for value in values:
        if (plain := value.translate(_NO_ESCAPES)) != value:
            while plain in taken:
                plain += " "
            taken.add(plain)
            found[value] = plain
    return found


def swapped(node: Any, texts: Mapping[str, str]) -> Any:
    if isinstance(node, dict):
        return {key: swapped(value, texts) for key, value in node.items()}
    if isinstance(node, list):
        return [swapped(value, texts) for value in node]
    return texts.get(node, node) if isinstance(node, str) else node


def _enum_texts(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (value for value in node.get("enum", ()) if isinstance(value, str))
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _enum_texts(child)


def longest(schema: Schema, definitions: Schema) -> int:
    """The length of the longest instance of a tightened schema, escapes aside."""
    if "$ref" in schema:
        return longest(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "enum" in schema:
        return max((len(json.dumps(value, ensure_ascii=False)) for value in schema["enum"]), default=0)
    if "anyOf" in schema:
        return max(longest(option, definitions) for option in schema["anyOf"])
    if "properties" in schema:
        return 2 + sum(len(name) + 6 + longest(value, definitions) for name, value in schema["properties"].items())
    if "items" in schema:
        return 2 + int(schema["maxItems"]) * (2 + longest(schema["items"], definitions))
    return 2 + int(schema.get("maxLength", len(str(_LARGEST_NUMBER))))


def _tighten(schema: Schema, items: int, length: int) -> Schema:
    tight = dict(schema)
    for key in schema.keys() & {"properties", "$defs"}:
        tight[key] = {name: _tighten(value, items, length) for name, value in schema[key].items()}
    if "anyOf" in schema:
        tight["anyOf"] = [_tighten(option, items, length) for option in schema["anyOf"]]
    if "properties" in schema:
        tight["additionalProperties"] = False
        tight["properties"] = dict(sorted(tight["properties"].items(), key=lambda item: item[0] not in _FIRST))
    if "items" in schema:
        item = schema["items"]
        tight["items"] = _tighten(item, items, length)
        most = items if item.keys() & {"$ref", "properties"} else len(item.get("enum", ())) or _PLAIN_ITEMS
        tight["maxItems"] = _within(most, schema.get("minItems"), schema.get("maxItems"))
    kinds = [schema.get("type")] if isinstance(schema.get("type"), str) else schema.get("type", [])
    if "string" in kinds and not schema.keys() & {"enum", "const"}:
        tight["maxLength"] = _within(length, schema.get("minLength"), schema.get("maxLength"))
    if "integer" in kinds and not schema.keys() & {"enum", "const"}:
        tight = {"minimum": -_LARGEST_NUMBER, "maximum": _LARGEST_NUMBER} | tight
    return tight


def _within(wanted: int, least: int | None, most: int | None) -> int:
    return max(wanted if most is None else min(wanted, most), least or 0)
