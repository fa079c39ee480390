"""Finds and reads the guidelines of a working tree or of a commit."""

from collections.abc import Iterable, Iterator

from quality_studio.errors import QualityError, linked_path
from quality_studio.formats import layout
from quality_studio.guidelines.guideline import Guideline
from quality_studio.guidelines.parsing import parse_guideline
from quality_studio.guidelines.references import MAX_BYTES, linked_file, reference_to
from quality_studio.source.commit_tree import CommitTree
from quality_studio.source.paths import file_name
from quality_studio.source.tree import Tree
from quality_studio.system.git_objects import GitTree
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode, printable


def load_guidelines(tree: Tree) -> list[Guideline]:
    """Returns the guidelines of a working tree."""
    return guidelines_from(guideline_files(tree.repository).items(), tree)


def guideline_files(repository: Repository) -> dict[str, bytes]:
    contents = {}
    for file in files_below(repository, layout.GUIDELINES):
        data = read_guideline(repository, file, MAX_BYTES)
        if data is not None:
            contents[file] = data
    return contents


def load_committed_guidelines(tree: CommitTree) -> list[Guideline]:
    """Raises `QualityError` where `quality status` would in a checkout of the commit. The tree needs its scope."""
    guidelines, errors = usable_committed_guidelines(tree)
    if errors:
        raise errors[0]
    return guidelines


def usable_committed_guidelines(tree: CommitTree) -> tuple[list[Guideline], list[QualityError]]:
    """Returns the guidelines that can be read, and why the others cannot. One broken file turns no other rule off."""
    if not_folders := tree.git.entries([layout.FOLDER, layout.GUIDELINES]):
        return [], [linked_path(min(not_folders))]
    guidelines: list[Guideline] = []
    errors = []
    for file, _ in tree.git.below(layout.GUIDELINES):
        try:
            data = read_guideline(tree.git, file, MAX_BYTES)
            if data is not None:
                guidelines = in_order([*guidelines, guideline_from(file, data, tree)])
        except QualityError as error:
            errors.append(error)
    return guidelines, errors


def read_guideline(store: Repository | GitTree, file: str, limit: int) -> bytes | None:
    """Returns a file's content, or None if it is no guideline. A link comes as the reference that it stands for."""
    name = file_name(file)
    if not _is_guideline_name(name) and "." in name:
        return None
    target = store.link_target(file)
    if target is not None:
        return reference_to(linked_file(file, target))
    if _is_guideline_name(name):
        return store.read_input(file, limit) or b""
    return None


def guidelines_from(files: Iterable[tuple[str, bytes]], tree: Tree) -> list[Guideline]:
    """Returns the guidelines in these files, highest priority first."""
    return in_order(guideline_from(file, data, tree) for file, data in files)


def guideline_from(file: str, data: bytes, tree: Tree) -> Guideline:
    text = decode(data)
    if "\0" in text:
        raise QualityError("bad-guideline", f"{file} is binary, or UTF-16 with no BOM.", "Save it as UTF-8.")
    return parse_guideline(printable(file), text, tree)


def in_order(guidelines: Iterable[Guideline]) -> list[Guideline]:
    """Sorts by priority, highest first. Raises `QualityError` if two have the same id."""
    by_id: dict[str, Guideline] = {}
    for guideline in guidelines:
        if guideline.id in by_id:
            raise repeated_id(by_id[guideline.id], guideline)
        by_id[guideline.id] = guideline
    return sorted(by_id.values(), key=lambda guideline: (-guideline.priority, guideline.id))


def repeated_id(first: Guideline, second: Guideline) -> QualityError:
    return QualityError(
        "bad-guideline",
        f"{first.file} and {second.file} both have the id `{second.id}`.",
        "Give one of them another `id` in its front matter.",
    )


def _is_guideline_name(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown", ".mdc")) and not name.startswith(".")


def files_below(repository: Repository, folder: str) -> Iterator[str]:
    if not repository.is_real_folder(folder):
        raise linked_path(folder)
    for name in sorted(repository.names_in(folder)):
        path = f"{folder}/{name}"
        if repository.is_folder(path):
            yield from files_below(repository, path)
        else:
            yield path
