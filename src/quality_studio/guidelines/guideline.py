"""One guideline: its text, and the units that it applies to."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from quality_studio.errors import QualityError
from quality_studio.formats.hashes import content_hash, hex_of
from quality_studio.formats.statement import Standard
from quality_studio.formats.words import KINDS, LEVELS, Kind, Level

_ID = re.compile(r"[a-z0-9][a-z0-9._-]{1,127}")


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
        from pathspec import GitIgnoreSpec

        return GitIgnoreSpec.from_lines(self.paths).match_file

    def why_not(self, kind: Kind, level: Level, files: Iterable[str]) -> str | None:
        """Why it does not apply to a unit made of `files`, or None if it does."""
        if not self.enabled:
            return "it is not enabled"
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
            "bad-guideline", f"{file}: {error}.", "Mend its front matter; docs/guidelines.md lists the fields."
        ) from None
    return guideline


def _split(text: str) -> tuple[dict[str, Any], str]:
    text = text.strip()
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
    except yaml.YAMLError as error:
        raise ValueError(f"the front matter is not valid YAML ({' '.join(str(error).split())})") from None
    if not isinstance(fields, dict):
        raise ValueError("the front matter must be lines of `name: value`")
    return _tidied({str(name).lower(): value for name, value in fields.items() if value is not None}), body.strip()


def _tidied(fields: dict[str, Any]) -> dict[str, Any]:
    """Accepts `kinds: Code, Security` for a list. Other fields are the author's, unless they look like a slip."""
    for name in ("kinds", "levels", "paths"):
        if name[:-1] in fields:
            raise ValueError(f"the field is `{name}`, not `{name[:-1]}`")
        value = fields.get(name)
        items = value.split(",") if isinstance(value, str) else value
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            fields[name] = [
                item.strip().replace("\\", "/") if name == "paths" else item.strip().lower() for item in items
            ]
            if not items or (name != "paths" and "all" in fields[name]):
                del fields[name]
    if any("{" in pattern for pattern in map(str, fields.get("paths") or ())):
        raise ValueError("`paths` are gitignore patterns, which have no `{a,b}`; list each pattern")
    return fields


def _slug(file: str) -> str:
    stem = unicodedata.normalize("NFKD", file.rpartition("/")[2].rpartition(".")[0].casefold())
    slug = re.sub("[^a-z0-9._]+", "-", re.sub("[\u0300-\u036f]", "", stem)).strip("-._")[:128]
    return slug if _ID.fullmatch(slug) else f"guideline-{slug or hex_of(stem)[:8]}"
