"""One guideline: its text, and the units that it applies to."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import msgspec

from quality_studio.errors import QualityError
from quality_studio.formats.hashes import content_hash, hex_of
from quality_studio.formats.review import Standard
from quality_studio.formats.words import KINDS, LEVELS, Kind, Level
from quality_studio.source.braces import split_outside_braces
from quality_studio.source.patterns import Patterns
from quality_studio.source.secrets import mask

_ID = re.compile(r"[a-z0-9][a-z0-9._-]{1,127}")
_WORDS: dict[str, tuple[str, ...]] = {"kinds": KINDS, "levels": LEVELS}
# Rules that were written for an editor or an agent would otherwise apply to every file.
_OTHER_NAMES = {"globs": "paths", "applyto": "paths", "files": "paths", "disabled": "enabled"}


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
        """The guideline as a sidecar records it."""
        version = self.content_hash.removeprefix("sha256:")[:12]
        return Standard(id=self.id, scope="project", version=version, content_hash=self.content_hash)

    @cached_property
    def _patterns(self) -> Patterns:
        return Patterns([pattern.removeprefix("!") for pattern in self.paths], "path")

    def matches(self, path: str) -> bool:
        """Whether `paths` select the file.

        The last pattern that matches decides. A list that starts with a `!` starts from every file.
        """
        index = self._patterns.last_match(path)
        if index is None:
            return self.paths[0].startswith("!")
        return not self.paths[index].startswith("!")

    def unmatched_patterns(self, paths: Iterable[str]) -> list[str]:
        if not self.paths:
            return []
        return [self.paths[index] for index in self._patterns.unmatched(paths)]

    def why_not(self, kind: Kind, level: Level, files: Iterable[str]) -> str | None:
        """Returns why the guideline does not apply to a unit made of `files`, or None if it does."""
        if not self.enabled:
            return "it is not enabled"
        if not self.text:
            return "it has no text"
        if kind not in self.kinds:
            return f"its kinds are {', '.join(self.kinds)}"
        if level not in self.levels:
            return f"its levels are {', '.join(self.levels)}"
        if self.paths and not any(self.matches(file) for file in files):
            return f"its paths are {', '.join(self.paths)}"
        return None


def parse_guideline(file: str, text: str) -> Guideline:
    try:
        fields, body = _split(text)
        front = msgspec.convert(fields, _FrontMatter, strict=False)
        guideline = Guideline(
            id=_guideline_id(file, front),
            file=file,
            text=body,
            content_hash=content_hash(text),
            enabled=front.enabled,
            kinds=front.kinds,
            levels=front.levels,
            paths=front.paths,
            priority=front.priority,
        )
        if guideline.paths:
            guideline.matches(file)  # a bad pattern fails here, where its file can be named
    except (ValueError, RecursionError) as error:
        raise QualityError(
            "bad-guideline", mask(f"{file}: {error}."), "Mend its front matter; docs/guidelines.md lists the fields."
        ) from None
    return guideline


def _guideline_id(file: str, front: _FrontMatter) -> str:
    if front.id is None:
        return _slug(file)
    name = str(front.id).lower()
    if not _ID.fullmatch(name):
        raise ValueError(f"the id `{name}` must be 2 to 128 letters, digits, dots, dashes or underscores")
    return name


def _split(text: str) -> tuple[dict[str, Any], str]:
    """Returns the fields of the front matter, and the text below it."""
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
        raise ValueError(_yaml_message(error, front)) from None
    if not isinstance(fields, dict):
        raise ValueError("the front matter must be lines of `name: value`")
    return _normalize(fields), body.strip()


def _yaml_message(error: Exception, front_matter: str) -> str:
    message = "the front matter is not valid YAML"
    mark = getattr(error, "problem_mark", None)
    if mark:
        message += f" at line {mark.line + 1}"
    problem = getattr(error, "problem", None) or "a control character or a misplaced tag"
    message += f" ({problem})"
    if "*" in front_matter or "!" in front_matter:
        message += ". A pattern that starts with `*` or `!` needs quotes"
    if "{" in front_matter:
        message += ". A pattern with braces needs quotes"
    return message


def _normalize(written: dict[Any, Any]) -> dict[str, Any]:
    """Returns the fields with lower-case names and checked lists. Empty ones are left out, to get their defaults."""
    fields = {}
    for name, value in written.items():
        if value is not None:
            fields[str(name).lower()] = value
    for name in fields:
        intended = _intended_field(name)
        if intended and intended not in fields:
            raise ValueError(f"the field is `{intended}`, not `{name}`")
    for name in ("kinds", "levels", "paths"):
        values = _string_list(name, fields.pop(name, []))
        values = _path_patterns(values) if name == "paths" else _known_words(name, values)
        if values:
            fields[name] = values
    return fields


def _intended_field(name: str) -> str | None:
    """Returns the field that `name` is, or looks like a slip for. Any other name is the author's own business."""
    if name in _OTHER_NAMES:
        return _OTHER_NAMES[name]
    similar = get_close_matches(name, _FrontMatter.__struct_fields__, n=1, cutoff=0.8)
    if similar:
        return similar[0]
    return None


def _string_list(name: str, value: object) -> list[str]:
    """Returns the entries of a list, which may also be written as `code, security`."""
    if isinstance(value, str):
        value = split_outside_braces(value)
    if not isinstance(value, list) or not all(isinstance(entry, str) for entry in value):
        raise ValueError(f"`{name}` must be a list of strings")
    return [entry.strip() for entry in value if entry.strip()]


def _known_words(name: str, values: list[str]) -> list[str]:
    """Checks a list of kinds or levels. A list that holds `all` becomes empty, which means all of them."""
    words = [value.lower() for value in values]
    for word in words:
        if word != "all" and word not in _WORDS[name]:
            raise ValueError(f"`{word}` is not one of the {name}: {', '.join(_WORDS[name])}")
    if "all" in words:
        return []
    return words


def _path_patterns(values: list[str]) -> list[str]:
    """Replaces Windows' separator. An escaped bracket or brace, as in `\\[id\\]`, stays."""
    return [re.sub(r"\\(?![][{}])", "/", pattern) for pattern in values]


def _slug(file: str) -> str:
    """Makes a valid id from the file's name."""
    name = file.rpartition("/")[2]
    stem = unicodedata.normalize("NFKD", name.rpartition(".")[0].casefold())
    without_accents = re.sub("[\u0300-\u036f]", "", stem)
    slug = re.sub("[^a-z0-9._]+", "-", without_accents).strip("-._")[:128]
    if _ID.fullmatch(slug):
        return slug
    return f"guideline-{slug or hex_of(stem)[:8]}"
