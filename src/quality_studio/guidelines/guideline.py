"""One guideline: its text, and the units that it applies to."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import msgspec

from quality_studio.errors import QualityError
from quality_studio.formats.hashes import content_hash, hex_of
from quality_studio.formats.review import Standard
from quality_studio.formats.words import KINDS, LEVELS, Kind, Level
from quality_studio.source.patterns import Patterns
from quality_studio.source.secrets import mask

_ID = re.compile(r"[a-z0-9][a-z0-9._-]{1,127}")
_WORDS: dict[str, tuple[str, ...]] = {"kinds": KINDS, "levels": LEVELS}
# Rules that were written for an editor or an agent would otherwise apply to every file.
_OTHER_NAMES = dict.fromkeys(("globs", "applyto", "files"), "paths") | {"disabled": "enabled"}


class _FrontMatter(msgspec.Struct, frozen=True):
    id: str | int | None = None
    enabled: bool = True
    kinds: tuple[Kind, ...] = KINDS
    levels: tuple[Level, ...] = LEVELS
    paths: tuple[str, ...] = ()
    priority: int = 0


@dataclass(frozen=True)
class Guideline:
    id: str
    file: str
    text: str
    content_hash: str
    enabled: bool
    kinds: tuple[Kind, ...]
    levels: tuple[Level, ...]
    paths: tuple[str, ...]
    priority: int

    @cached_property
    def standard(self) -> Standard:
        return Standard(self.id, "project", self.content_hash[7:19], self.content_hash)

    @cached_property
    def matches(self) -> Callable[[str], bool]:
        """The last pattern that matches decides. A list that starts with a `!` starts from every file."""
        patterns = Patterns([pattern.removeprefix("!") for pattern in self.paths], "path")

        def matches(path: str) -> bool:
            index = patterns.last_match(path)
            return self.paths[0].startswith("!") if index is None else not self.paths[index].startswith("!")

        return matches

    def why_not(self, kind: Kind, level: Level, files: Iterable[str]) -> str | None:
        """Why it does not apply to a unit made of `files`, or None if it does."""
        if not self.enabled:
            return "it is not enabled"
        if not self.text:
            return "it has no text"
        if kind not in self.kinds:
            return f"its kinds are {', '.join(self.kinds)}"
        if level not in self.levels:
            return f"its levels are {', '.join(self.levels)}"
        if self.paths and not any(map(self.matches, files)):
            return f"its paths are {', '.join(self.paths)}"
        return None


def parse_guideline(file: str, text: str) -> Guideline:
    try:
        fields, body = _split(text)
        front = msgspec.convert(fields, _FrontMatter, strict=False)
        name = _slug(file) if front.id is None else str(front.id).lower()
        if not _ID.fullmatch(name):
            raise ValueError(f"the id `{name}` must be 2 to 128 letters, digits, dots, dashes or underscores")
        guideline = Guideline(
            name, file, body, content_hash(text), front.enabled, front.kinds, front.levels, front.paths, front.priority
        )
        if guideline.paths:
            guideline.matches(file)  # a bad pattern fails here, where its file can be named
    except (ValueError, RecursionError) as error:
        raise QualityError(
            "bad-guideline", mask(f"{file}: {error}."), "Mend its front matter; docs/guidelines.md lists the fields."
        ) from None
    return guideline


def _split(text: str) -> tuple[dict[str, Any], str]:
    text = text.strip()
    if text.startswith("+++"):
        raise ValueError("the front matter must be YAML between lines of `---`")
    if not text.startswith("---"):
        return {}, text
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    handler = YAMLHandler()
    try:
        front, body = handler.split(text)
    except ValueError:
        raise ValueError("the front matter has no closing `---`") from None
    try:
        fields = handler.load(front) or {}
    except (yaml.YAMLError, LookupError, AttributeError) as error:  # a tag on the wrong value gives the last two
        where = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        problem = getattr(error, "problem", None) or "a control character or a misplaced tag"
        hint = ". A pattern that starts with `*` or `!` needs quotes" * ("*" in front or "!" in front)
        raise ValueError(f"the front matter is not valid YAML{where} ({problem}){hint}") from None
    if not isinstance(fields, dict):
        raise ValueError("the front matter must be lines of `name: value`")
    return _tidied({str(name).lower(): value for name, value in fields.items() if value is not None}), body.strip()


def _tidied(fields: dict[str, Any]) -> dict[str, Any]:
    """Other fields than ours are the author's, unless they look like a slip."""
    known = _FrontMatter.__struct_fields__
    for name in fields:
        meant = _OTHER_NAMES.get(name) or next(iter(get_close_matches(name, known, 1, 0.8)), None)
        if meant and meant not in fields:
            raise ValueError(f"the field is `{meant}`, not `{name}`")
    for name in ("kinds", "levels", "paths"):
        items = _items(name, fields.pop(name, []))
        if items := _patterns(items) if name == "paths" else _words(name, items):
            fields[name] = items
    return fields


def _items(name: str, value: object) -> list[str]:
    """Accepts `code, security` for a list."""
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError(f"`{name}` must be a list of strings")
    return [item.strip() for item in items if item.strip()]


def _words(name: str, items: list[str]) -> list[str]:
    words = [item.lower() for item in items]
    for word in words:
        if word not in (*_WORDS[name], "all"):
            raise ValueError(f"`{word}` is not one of the {name}: {', '.join(_WORDS[name])}")
    return [] if "all" in words else words


def _patterns(items: list[str]) -> list[str]:
    if any("{" in pattern for pattern in items):
        raise ValueError("`paths` are gitignore patterns, which have no `{a,b}`; list each pattern")
    return [re.sub(r"\\(?![][])", "/", pattern) for pattern in items]  # Windows' separator, but `\[id\]` stays


def _slug(file: str) -> str:
    stem = unicodedata.normalize("NFKD", file.rpartition("/")[2].rpartition(".")[0].casefold())
    slug = re.sub("[^a-z0-9._]+", "-", re.sub("[\u0300-\u036f]", "", stem)).strip("-._")[:128]
    return slug if _ID.fullmatch(slug) else f"guideline-{slug or hex_of(stem)[:8]}"
