"""The text that a statement covered, from the cache or from git."""

import hashlib
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from quality_studio.formats.hashes import content_hash
from quality_studio.formats.review import Review
from quality_studio.source.secrets import mask
from quality_studio.system import git
from quality_studio.system.atomic import write_atomically
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode


class ReviewedTexts:
    """Texts go in and come out masked."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._algorithm: str | None = None

    def blob_ids(self, data: bytes, text: str) -> list[str]:
        """The ids that git may give a file once it is committed: as it is, or with line ends or encoding converted."""
        if self._algorithm is None:
            self._algorithm = git.answer(self._repository.root, "rev-parse", "--show-object-format") or "sha1"
        forms = {data, data.replace(b"\r\n", b"\n"), text.encode()}
        return sorted(hashlib.new(self._algorithm, b"blob %d\0%b" % (len(form), form)).hexdigest() for form in forms)

    def _file(self, text_hash: str) -> Path:
        name = hashlib.sha256(text_hash.encode()).hexdigest()  # the hash comes from a sidecar, so it is no safe name
        return self._repository.cache / f"texts/{name[:2]}/{name[2:]}"

    def keep(self, text_hash: str, masked: str) -> None:
        with suppress(OSError):  # without it the next review reads the file in full
            write_atomically(self._file(text_hash), zlib.compress(masked.encode(), 1))

    def find(self, reviews: Iterable[Review]) -> dict[str, str]:
        """The texts of these file statements that are still at hand, by content hash."""
        found: dict[str, str] = {}
        names: list[str] = []
        wanted: set[str] = set()
        for review in reviews:
            try:
                found[review.own_hash] = zlib.decompress(self._file(review.own_hash).read_bytes()).decode()
            except (OSError, zlib.error):
                wanted.add(review.own_hash)
                names += _git_names(review)
        for blob in git.read_blobs(self._repository.root, names):
            text = decode(blob or b"")
            if (text_hash := content_hash(text)) in wanted:
                found[text_hash] = mask(text)
        return found


def _git_names(review: Review) -> list[str]:
    if review.reading:
        return [blob for blob in review.reading.blobs if blob.isalnum()]
    revision = (review.source_revision or "").removeprefix("git:")
    path = review.unit.path
    if path.startswith((".", "/")):
        return []
    return [f"HEAD:{path}", *([f"{revision}:{path}"] if revision.isalnum() else [])]
