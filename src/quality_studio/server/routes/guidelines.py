"""Reading and editing guidelines."""

from typing import Annotated

from litestar import get, post, put
from msgspec import Meta

from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.hashes import content_hash
from quality_studio.formats.record import Record
from quality_studio.guidelines.loading import guideline_files, guidelines_from
from quality_studio.guidelines.references import MAX_BYTES
from quality_studio.server.studio import Studio
from quality_studio.source.secrets import mask
from quality_studio.source.working_tree import WorkingTree
from quality_studio.state.guidelines import GuidelineEntry, drift_under, list_guidelines
from quality_studio.system.text import decode

_PATH_PART = r"[^./\\:\x00-\x1f][^/\\:\x00-\x1f]{0,99}"
File = Annotated[str, Meta(pattern=rf"^\.quality/inputs/({_PATH_PART}/){{0,5}}{_PATH_PART}\.([mM][dD][cC]?|markdown)$")]


class GuidelineFile(Record, frozen=True):
    file: str
    text: str  # with its front matter, masked
    version: str


class GuidelineEdit(Record, frozen=True, forbid_unknown_fields=True):
    file: File
    text: str | None  # None removes the file
    version: str | None = None  # of the text that was edited; None for a new file


class Effect(Record, frozen=True):
    drifting: int | None  # fresh reviews that go into drift; None while a bad guideline leaves all states unknown


class Saved(Effect, frozen=True):
    version: str | None  # None for a removed file


@get("/guidelines", sync_to_thread=True)
def guidelines(studio: Studio) -> list[GuidelineEntry]:
    return list_guidelines(studio.cache.state)


def _masked_file(file: str, data: bytes) -> GuidelineFile:
    text = decode(data)
    return GuidelineFile(file=file, text=mask(text), version=content_hash(text))


@get("/guidelines/files", sync_to_thread=True)
def all_files(studio: Studio) -> list[GuidelineFile]:
    """Every guideline file. Invalid ones are included, so that they can be mended."""
    return [_masked_file(file, data) for file, data in guideline_files(studio.repository).items()]


@get("/guidelines/file", sync_to_thread=True)
def guideline_file(studio: Studio, file: str) -> GuidelineFile:
    data = guideline_files(studio.repository).get(file)
    if data is None:
        raise QualityError("no-such-unit", f"{file} is no guideline.", "It may have been moved or deleted.")
    return _masked_file(file, data)


def _version_of(data: bytes | None) -> str | None:
    if data is None:
        return None
    return content_hash(decode(data))


def _files_after(studio: Studio, edit: GuidelineEdit) -> dict[str, bytes]:
    """Returns the guideline files as they would be after an edit, or raises if the edit is not allowed."""
    files = guideline_files(studio.repository)
    before = files.pop(edit.file, None)
    if edit.version != _version_of(before):
        cause = f"{edit.file} is not as it was when you opened it." if edit.version else f"{edit.file} exists."
        raise QualityError("bad-guideline", cause, "Open it again, and repeat your edit.")
    if edit.text is not None:
        files[edit.file] = _bytes_to_write(edit.file, edit.text, before)
    return files


def _bytes_to_write(file: str, text: str, before: bytes | None) -> bytes:
    """Checks a file's new text, and encodes it with the line ends that the file had before."""
    if layout.FOLDER in file.removeprefix(layout.FOLDER):
        raise QualityError("bad-guideline", f"A guideline's name cannot hold {layout.FOLDER}.", "Choose another.")
    if before and mask(decode(before)) != decode(before):
        raise QualityError("bad-guideline", f"{file} holds a secret, which is masked here.", "Edit it on disk.")
    data = text.encode()
    if before and b"\r\n" in before:
        data = decode(data).replace("\n", "\r\n").encode()
    if len(data) > MAX_BYTES:
        raise QualityError("bad-guideline", "A guideline may have at most 64 kB.", "Shorten or split it.")
    return data


def _count_drifting(studio: Studio, files: dict[str, bytes]) -> int | None:
    """Returns how many fresh reviews these files would put into drift, or None while a guideline on disk is invalid."""
    try:
        state = studio.cache.state
    except QualityError as error:
        if error.code != "bad-guideline":
            raise
        guidelines_from(files.items(), WorkingTree(studio.repository))  # refuses an edit that leaves one invalid
        return None
    return drift_under(state, guidelines_from(files.items(), state.tree))


@post("/guidelines/effect", status_code=200, sync_to_thread=True)
def effect(studio: Studio, data: GuidelineEdit) -> Effect:
    """How many reviews an edit would put into drift. Nothing is written."""
    return Effect(drifting=_count_drifting(studio, _files_after(studio, data)))


@put("/guidelines/file", sync_to_thread=True)
def save(studio: Studio, data: GuidelineEdit) -> Saved:
    files = _files_after(studio, data)
    drifting = _count_drifting(studio, files)
    written = files.get(data.file)
    if written is None:
        studio.repository.remove(data.file)
    else:
        studio.repository.write(data.file, written)
    studio.refresh([data.file])
    return Saved(drifting=drifting, version=_version_of(written))


ROUTES = (guidelines, all_files, guideline_file, effect, save)
