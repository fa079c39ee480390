"""One guideline: its text, and the units that it applies to."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from quality_studio.formats.review import Standard
from quality_studio.formats.words import Kind, Level
from quality_studio.source.patterns import Patterns

_WORDS_VERSION = "words-"


@dataclass(frozen=True)
class Guideline:
    id: str
    file: str
    text: str
    description: str
    referenced: tuple[str, ...]  # the file that it takes its text from, and where that leads if it is a link
    content_hash: str  # of the text as it is written, with the front matter
    tidy_hash: str  # of that text without stray white space
    words_digest: str  # of its fields and its unmasked words, with no white space
    enabled: bool
    kinds: tuple[Kind, ...]
    levels: tuple[Level, ...]
    paths: tuple[str, ...]
    priority: int

    @cached_property
    def standard(self) -> Standard:
        """The guideline as a sidecar records it."""
        version = _WORDS_VERSION + self.words_digest[:32]
        return Standard(id=self.id, scope="project", version=version, content_hash=self.content_hash)

    @cached_property
    def policy_entries(self) -> frozenset[str]:
        """What a review that still holds may have recorded. Some sidecars have only the hash of the written text."""
        hashes = (self.standard.version, self.content_hash, self.tidy_hash)
        return frozenset(f"{self.id}={known}" for known in hashes)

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


def drifted_guidelines(policy: Iterable[str], applying: Iterable[Guideline]) -> list[str]:
    """Returns the ids in which the policy that a review recorded differs from the guidelines that apply today."""
    unmatched = set(policy)
    ids = set()
    for guideline in applying:
        if unmatched.isdisjoint(guideline.policy_entries):
            ids.add(guideline.id)
        unmatched -= guideline.policy_entries
    for entry in unmatched:
        ids.add(entry.partition("=")[0])
    return sorted(ids)


def policy_entry(standard: Standard) -> str:
    """Returns `id=hash`, with the hash that ignores white space if the sidecar has one."""
    if standard.version.startswith(_WORDS_VERSION):
        return f"{standard.id}={standard.version}"
    return f"{standard.id}={standard.content_hash}"


def referenced_files(guidelines: Iterable[Guideline]) -> set[str]:
    """Returns the files outside `.quality` on which these guidelines depend."""
    files: set[str] = set()
    for guideline in guidelines:
        files.update(guideline.referenced)
    return files
