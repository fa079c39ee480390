"""Masks what the built-in patterns know, and where gitleaks is installed, what it finds too."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

from msgspec.structs import replace

from quality_studio.formats.hashes import content_hash
from quality_studio.formats.review import Review
from quality_studio.source.gitleaks.leaks import Content, Leaks
from quality_studio.source.gitleaks.release import is_present
from quality_studio.source.secrets import blank, mask
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system.sensor_settings import SensorSettings
from quality_studio.system.tools import Unavailable

_SHORTEST = 6  # masking anything shorter wherever it stands would hide code


class Masker:
    """Each scan starts a process, so learn of many texts at once before masking them one by one."""

    def __init__(self, sources: WorkingTree) -> None:
        self._sources = sources
        self._learned: set[Content] = set()
        self._secrets: set[str] = set()
        self.failure: str | None = None

    @cached_property
    def _leaks(self) -> Leaks | None:
        return Leaks(self._sources.repository, SensorSettings().timeout) if is_present() else None

    @property
    def knows_secrets(self) -> bool:
        """Any beyond the built-in patterns, so far."""
        return bool(self._secrets)

    def learn_files(self, paths: Iterable[str]) -> None:
        if self._leaks:
            hashes = ((path, self._sources.hash_of(path)) for path in paths)
            self._learn({(path, found): partial(self._unchanged, path, found) for path, found in hashes if found})

    def _unchanged(self, path: str, text_hash: str) -> str | None:
        text = self._sources.unmasked_text(path)
        return text if text is not None and content_hash(text) == text_hash else None

    def learn_texts(self, texts: Iterable[tuple[str, str]]) -> None:
        """Each text comes with its path."""
        if self._leaks:
            self._learn({(path, content_hash(text)): partial(str, text) for path, text in texts})

    def _learn(self, texts: Mapping[Content, Callable[[], str | None]]) -> None:
        leaks, new = self._leaks, {content: read for content, read in texts.items() if content not in self._learned}
        if not leaks or not new:
            return
        if not self.failure and any(leaks.known(content) is None for content in new):
            try:
                with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
                    thread.submit(asyncio.run, leaks.scan(new)).result()
            except Unavailable as error:
                self.failure = f"Only the built-in patterns mask secrets: {error.reason}"
        for content, read in new.items():
            found = leaks.known(content)
            text = read() if found else ""
            if found is not None and text is not None:
                self._learned.add(content)
                lines = (line for leak in found for start, end in leak.spans for line in text[start:end].split("\n"))
                self._secrets.update(filter(_is_secret, map(str.strip, lines)))

    def mask_file(self, path: str, text: str) -> str:
        self.learn_texts([(path, text)])
        return self.mask(text)

    def mask(self, text: str) -> str:
        """Any text, by the patterns and by the secrets learned so far. Length and line ends stay."""
        text = mask(text)
        present = [secret for secret in self._secrets if secret in text]
        for secret in sorted(present, key=lambda secret: (-len(secret), secret)):  # one may hold another
            text = text.replace(secret, blank(secret))
        return text

    def scrubbed(self, review: Review) -> Review:
        """A statement may come from another tool, or from before gitleaks was installed."""
        findings = [
            replace(
                finding,
                title=self.mask(finding.title),
                description=self.mask(finding.description),
                recommendation=self.mask(finding.recommendation),
                evidence=finding.evidence and self.mask(finding.evidence),
                anchors=self._within(finding.anchors),
                evidence_items=self._within(finding.evidence_items),
                reproduction=self._within(finding.reproduction),
            )
            for finding in review.findings
        ]
        return replace(review, summary=self.mask(review.summary), findings=findings)

    def _within(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._within(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._within, value))
        return self.mask(value) if isinstance(value, str) else value


def _is_secret(line: str) -> bool:
    """The markers around a private key stay, so that the reviewer can tell what is there."""
    return len(line) >= _SHORTEST and not (
        line.startswith("-----") and line.endswith("-----") and line.count("-----") == 2
    )
