"""Reading and editing guidelines."""

from typing import Annotated

from litestar import get, post, put
from msgspec import Meta

from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.hashes import content_hash
from quality_studio.formats.record import Record
from quality_studio.guidelines.loading import MAX_BYTES, guideline_files, guidelines_from
from quality_studio.server.studio import Studio
from quality_studio.source.secrets import mask
from quality_studio.state.guidelines import GuidelineEntry, drift_under, list_guidelines
from quality_studio.system.text import decode

_PART = r"[^./\\:\x00-\x1f][^/\\:\x00-\x1f]{0,99}"
File = Annotated[str, Meta(pattern=rf"^\.quality/inputs/({_PART}/){{0,5}}{_PART}\.([mM][dD]|markdown)$")]


class GuidelineFile(Record, frozen=True):
    file: str
    text: str  # with its front matter, masked
    version: str


class GuidelineEdit(Record, frozen=True, forbid_unknown_fields=True):
    file: File
    text: str | None  # None removes the file
    version: str | None = None  # of the text that was edited; None for a new file


class Effect(Record, frozen=True):
    drifting: int | None  # fresh statements that go into drift; None while a bad guideline leaves all states unknown


class Saved(Effect, frozen=True):
    version: str | None  # None for a removed file


@get("/guidelines", sync_to_thread=True)
def guidelines(studio: Studio) -> list[GuidelineEntry]:
    return list_guidelines(studio.cache.state)


def _shown(file: str, data: bytes) -> GuidelineFile:
    return GuidelineFile(file, mask(decode(data)), content_hash(decode(data)))


@get("/guidelines/files", sync_to_thread=True)
def all_files(studio: Studio) -> list[GuidelineFile]:
    """Bad ones too, so that they can be mended."""
    return [_shown(file, data) for file, data in guideline_files(studio.repository).items()]


@get("/guidelines/file", sync_to_thread=True)
def guideline_file(studio: Studio, file: str) -> GuidelineFile:
    data = guideline_files(studio.repository).get(file)
    if data is None:
        raise QualityError("no-such-unit", f"{file} is no guideline.", "It may have been moved or deleted.")
    return _shown(file, data)


def _files_after(studio: Studio, edit: GuidelineEdit) -> dict[str, bytes]:
    files = guideline_files(studio.repository)
    before = files.pop(edit.file, None)
    if edit.version != (None if before is None else content_hash(decode(before))):
        cause = f"{edit.file} is not as it was when you opened it." if edit.version else f"{edit.file} exists."
        raise QualityError("bad-guideline", cause, "Open it again, and repeat your edit.")
    if edit.text is None:
        return files
    if layout.FOLDER in edit.file.removeprefix(layout.FOLDER):
        raise QualityError("bad-guideline", f"A guideline's name cannot hold {layout.FOLDER}.", "Choose another.")
    if before and mask(decode(before)) != decode(before):
        raise QualityError("bad-guideline", f"{edit.file} holds a secret, which is masked here.", "Edit it on disk.")
    data = edit.text.encode()
    if before and b"\r\n" in before:
        data = decode(data).replace("\n", "\r\n").encode()
    if len(data) > MAX_BYTES:
        raise QualityError("bad-guideline", "A guideline may have at most 64 kB.", "Shorten or split it.")
    return files | {edit.file: data}


def _drifting(studio: Studio, files: dict[str, bytes]) -> int | None:
    after = guidelines_from(files.items())
    try:
        return drift_under(studio.cache.state, after)
    except QualityError as error:
        if error.code != "bad-guideline":
            raise
        return None


@post("/guidelines/effect", status_code=200, sync_to_thread=True)
def effect(studio: Studio, data: GuidelineEdit) -> Effect:
    """What an edit would do. It changes nothing."""
    return Effect(_drifting(studio, _files_after(studio, data)))


@put("/guidelines/file", sync_to_thread=True)
def save(studio: Studio, data: GuidelineEdit) -> Saved:
    files = _files_after(studio, data)
    drifting, written = _drifting(studio, files), files.get(data.file)
    if written is None:
        studio.repository.remove(data.file)
    else:
        studio.repository.write(data.file, written)
    studio.refresh([data.file])
    return Saved(drifting, None if written is None else content_hash(decode(written)))


ROUTES = (guidelines, all_files, guideline_file, effect, save)
