"""Reading and editing guidelines."""

import threading

from litestar import get, post, put

from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.server.studio import Studio
from quality_studio.source.working_tree import WorkingTree
from quality_studio.state.guideline_edits import CheckedEdit, check_edit, check_rename, write_edit
from quality_studio.state.guideline_files import GuidelineFile, list_files
from quality_studio.state.guideline_offers import Offer, add_references, find_offers
from quality_studio.state.guidelines import GuidelineEntry, drift_under, list_guidelines

_writing = threading.Lock()  # of two tabs that save at once, the second has to see what the first wrote


class GuidelineEdit(Record, frozen=True, forbid_unknown_fields=True):
    file: str
    text: str | None  # None removes the file
    version: str | None = None  # of the text that was edited; None for a new file


class GuidelineRename(Record, frozen=True, forbid_unknown_fields=True):
    file: str
    version: str
    to: str


class OfferChoice(Record, frozen=True, forbid_unknown_fields=True):
    file: str


class Effect(Record, frozen=True):
    drifting: int | None  # fresh reviews that go into drift; None while a bad guideline leaves all states unknown


class Saved(Effect, frozen=True):
    version: str | None  # None for a removed file


def _tree(studio: Studio) -> WorkingTree:
    """While a guideline is invalid there is no state, and the tree is scanned by itself."""
    try:
        return studio.cache.state.tree
    except QualityError:
        return WorkingTree(studio.repository)


def _count_drifting(studio: Studio, edit: CheckedEdit) -> int | None:
    try:
        state = studio.cache.state
    except QualityError:
        return None
    after = edit.guidelines()
    if after is None:
        return None
    return drift_under(state, after)


def _write(studio: Studio, tree: WorkingTree, edit: CheckedEdit) -> Saved:
    drifting = _count_drifting(studio, edit)
    write_edit(tree, edit)
    studio.refresh(edit.paths)
    return Saved(drifting=drifting, version=edit.after.version if edit.after else None)


@get("/guidelines", sync_to_thread=True)
def guidelines(studio: Studio) -> list[GuidelineEntry]:
    return list_guidelines(studio.cache.state)


@get("/guidelines/files", sync_to_thread=True)
def all_files(studio: Studio) -> list[GuidelineFile]:
    """Every guideline file. Invalid ones are included, so that they can be mended."""
    return list_files(_tree(studio))


@get("/guidelines/file", sync_to_thread=True)
def guideline_file(studio: Studio, file: str) -> GuidelineFile:
    for found in list_files(_tree(studio)):
        if found.file == file:
            return found
    raise QualityError("no-such-unit", f"{file} is no guideline.", "It may have been moved or deleted.")


@post("/guidelines/effect", status_code=200, sync_to_thread=True)
def effect(studio: Studio, data: GuidelineEdit) -> Effect:
    """How many reviews an edit would put into drift. Nothing is written."""
    edit = check_edit(_tree(studio), data.file, data.version, data.text)
    return Effect(drifting=_count_drifting(studio, edit))


@put("/guidelines/file", sync_to_thread=True)
def save(studio: Studio, data: GuidelineEdit) -> Saved:
    with _writing:
        tree = _tree(studio)
        return _write(studio, tree, check_edit(tree, data.file, data.version, data.text))


@post("/guidelines/rename", status_code=200, sync_to_thread=True)
def rename(studio: Studio, data: GuidelineRename) -> Saved:
    """The guideline keeps its id."""
    with _writing:
        tree = _tree(studio)
        return _write(studio, tree, check_rename(tree, data.file, data.version, data.to))


@get("/guidelines/offers", sync_to_thread=True)
def offers(studio: Studio) -> list[Offer]:
    """The rule files that no guideline refers to, with what each would cost."""
    return find_offers(studio.cache.state)


@post("/guidelines/offers", status_code=200, sync_to_thread=True)
def add_offer(studio: Studio, data: OfferChoice) -> Offer:
    """Writes a guideline that refers to a rule file. That file is never written."""
    with _writing:
        state = studio.cache.state
        if all(offer.file != data.file for offer in find_offers(state)):
            raise QualityError("no-such-unit", f"{data.file} is not on offer.", "It may have been added or deleted.")
        [added] = add_references(state, [data.file])
        studio.refresh([added.guideline_file])
        return added


ROUTES = (guidelines, all_files, guideline_file, effect, save, rename, offers, add_offer)
