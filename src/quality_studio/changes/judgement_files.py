"""How much of a changed file the judgement may send.

Masking goes by names and shapes, and in configuration or data any value can be a secret. So those are never sent.
"""

import re
from typing import Literal

from quality_studio.source.file_types import file_type, is_manifest
from quality_studio.source.scope import Candidate, Exclusion, by_content
from quality_studio.source.secret_values import is_unreadable

SendablePart = Literal["text", "keys", "name"]

_DOCUMENTS = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".org", ".tex", ".pod", ".rdoc")
_PROJECT_FILE = re.compile(r"(?:requirements|constraints)[\w.-]*\.txt|\.\w+ignore|\.gitattributes|codeowners")
_CONFIGURATION = (".json", ".jsonc", ".json5", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties")
# A line of base64 may end in `=`, so that sign makes a key only if a value follows it.
_SETTING = re.compile(
    r"""(?P<head>[ \t]*(?:- )?(?P<quote>["']?)(?P<key>[A-Za-z_][\w.-]{0,80})(?P=quote)"""
    r"""(?:(?<=["']) ?:|:(?= |$)|[ \t]*=(?=[ \t]*[^\s=]))[ \t]*)(?P<value>.*)"""
)
_SECTION = re.compile(r"\[{1,2}(?P<key>[A-Za-z_][\w.-]{0,80})\]{1,2}")
_HARMLESS_VALUE = re.compile(r"(?i:true|false|null)?,?|[{\[]")


def sendable_part(path: str, text: str, by_name: Exclusion | Candidate) -> SendablePart:
    """Decides for one version of a file that is not ignored, excluded or a key file."""
    name = path.rpartition("/")[2].lower()
    if not isinstance(by_name, Exclusion):
        exclusion = by_content(path, text, by_name)
        if exclusion is None:
            return "text"
    if file_type(name) == "source" or is_manifest(name) or _PROJECT_FILE.fullmatch(name):
        return "text"
    if name.endswith(_DOCUMENTS) or (file_type(name) == "prose" and "." not in name):
        return "text"
    if name.endswith(_CONFIGURATION):
        return "keys"
    return "name"


def keys_only(diff_lines: list[str]) -> list[str]:
    """Returns a configuration file's diff without values and comments, or no lines if it changes no key's line."""
    lines = []
    for line in diff_lines:
        if line.startswith("@@"):
            lines.append("@@")  # git ends this line with a line of the file
        elif setting := _without_value(line[1:].rstrip()):
            lines.append(line[0] + setting)
    if not any(line.startswith(("+", "-")) for line in lines):
        return []
    return lines


def _without_value(line: str) -> str | None:
    match = _SECTION.fullmatch(line) or _SETTING.fullmatch(line)
    if match is None or is_unreadable(match["key"]):
        return None
    if match.re is _SECTION or _HARMLESS_VALUE.fullmatch(match["value"]):
        return line
    return match["head"] + "…"
