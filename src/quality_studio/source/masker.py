"""Masks what the built-in patterns know, and where gitleaks is installed, what it finds too."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, Protocol

from msgspec.structs import replace

from quality_studio.formats.finding import Finding
from quality_studio.formats.hashes import content_hash
from quality_studio.formats.review import Review
from quality_studio.source.gitleaks.leaks import Content, Leak, Leaks
from quality_studio.source.gitleaks.release import is_present
from quality_studio.source.secrets import blank, mask
from quality_studio.system.repository import Repository
from quality_studio.system.sensor_settings import SensorSettings
from quality_studio.system.tools import Unavailable

_SHORTEST = 6  # masking anything shorter wherever it stands would hide code


class _Files(Protocol):
    def hash_of(self, path: str) -> str | None: ...
    def unmasked_text(self, path: str) -> str | None: ...


class Masker:
    """Knows the secrets of the files that it has scanned. Get it from `Tree.masker`, which does the scanning."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._scanned: set[Content] = set()
        self._secrets: set[str] = set()
        self.failure: str | None = None

    @property
    def knows_secrets(self) -> bool:
        """Whether it masks anything beyond the built-in patterns."""
        return bool(self._secrets)

    def mask(self, text: str) -> str:
        """Masks any text. Its length and its line ends stay."""
        text = mask(text)
        present = [secret for secret in self._secrets if secret in text]
        for secret in sorted(present, key=lambda secret: (-len(secret), secret)):  # one may hold another
            text = text.replace(secret, blank(secret))
        return text

    def mask_review(self, review: Review) -> Review:
        """Masks a stored review, which may come from another tool, or from before gitleaks was installed."""
        findings = [self._mask_finding(finding) for finding in review.findings]
        moved = [self._mask_finding(finding) for finding in review.moved]
        grade = replace(review.grade, rationale=self.mask(review.grade.rationale))
        return replace(review, summary=self.mask(review.summary), grade=grade, findings=findings, moved=moved)

    def _mask_finding(self, finding: Finding) -> Finding:
        return replace(
            finding,
            title=self.mask(finding.title),
            description=self.mask(finding.description),
            recommendation=self.mask(finding.recommendation),
            evidence=self._mask_json(finding.evidence),
            anchors=self._mask_json(finding.anchors),
            evidence_items=self._mask_json(finding.evidence_items),
            reproduction=self._mask_json(finding.reproduction),
        )

    def _mask_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._mask_json(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._mask_json(inner) for inner in value]
        if isinstance(value, str):
            return self.mask(value)
        return value

    def scan_files(self, paths: Iterable[str], files: _Files) -> None:
        """Learns the secrets in these files. One whose result is cached, and is clean, is not read."""
        if self._leaks is None:
            return
        readers: dict[Content, Callable[[], str | None]] = {}
        for path in paths:
            if text_hash := files.hash_of(path):
                readers[path, text_hash] = partial(_text_if_unchanged, files, path, text_hash)
        self._scan(self._leaks, readers)

    def scan_texts(self, texts: Iterable[tuple[str, str]]) -> None:
        """Learns the secrets in these texts. Each comes with its path."""
        if self._leaks is not None:
            self._scan(self._leaks, {(path, content_hash(text)): partial(str, text) for path, text in texts})

    @cached_property
    def _leaks(self) -> Leaks | None:
        if not is_present():
            return None
        return Leaks(self._repository, SensorSettings().timeout)

    def _scan(self, leaks: Leaks, readers: Mapping[Content, Callable[[], str | None]]) -> None:
        new = {content: read for content, read in readers.items() if content not in self._scanned}
        if not self.failure and any(leaks.known(content) is None for content in new):
            try:
                with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
                    thread.submit(asyncio.run, leaks.scan(new)).result()
            except Unavailable as error:
                self.failure = f"Only the built-in patterns mask secrets: {error.reason}"
        for content, read in new.items():
            found = leaks.known(content)
            if found is None:
                continue
            if found:
                text = read()
                if text is None:
                    continue
                self._secrets = self._secrets | _secrets_in(text, found)  # a new set, since other threads read it
            self._scanned.add(content)


def _text_if_unchanged(files: _Files, path: str, text_hash: str) -> str | None:
    text = files.unmasked_text(path)
    if text is None or content_hash(text) != text_hash:
        return None
    return text


def _secrets_in(text: str, leaks: list[Leak]) -> set[str]:
    secrets = set()
    for leak in leaks:
        for start, end in leak.spans:
            for line in text[start:end].split("\n"):
                line = line.strip()
                if len(line) >= _SHORTEST and not _is_key_marker(line):
                    secrets.add(line)
    return secrets


def _is_key_marker(line: str) -> bool:
    """The markers around a private key stay, so that the reviewer can tell what is there."""
    return line.startswith("-----") and line.endswith("-----") and line.count("-----") == 2
