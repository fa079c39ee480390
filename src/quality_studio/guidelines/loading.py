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
    return _read_guidelines(repository, _files_below(repository, layout.GUIDELINES))


def load_committed_guidelines(tree: CommitTree) -> list[Guideline]:
    """Raises `QualityError` where `quality status` would in a checkout of the commit. The tree needs its scope."""
    if not_folders := tree.git.entries([layout.FOLDER, layout.GUIDELINES]):
        raise linked_path(min(not_folders))
    files = [file for file, _ in tree.git.below(layout.GUIDELINES)]
    return guidelines_from(_read_guidelines(tree.git, files).items(), tree)


def _read_guidelines(store: Repository | GitTree, files: Iterable[str]) -> dict[str, bytes]:
    """Returns the content of those files that are guidelines. A link comes as the reference that it stands for."""
    contents = {}
    for file in files:
        name = file_name(file)
        if not _is_guideline_name(name) and "." in name:
            continue
        target = store.link_target(file)
        if target is not None:
            contents[file] = reference_to(linked_file(file, target))
        elif _is_guideline_name(name):
            contents[file] = store.read_input(file, MAX_BYTES) or b""
    return contents


def guidelines_from(files: Iterable[tuple[str, bytes]], tree: Tree) -> list[Guideline]:
    """Returns the guidelines in these files, highest priority first."""
    by_id: dict[str, Guideline] = {}
    for file, data in files:
        text = decode(data)
        if "\0" in text:
            raise QualityError("bad-guideline", f"{file} is binary, or UTF-16 with no BOM.", "Save it as UTF-8.")
        guideline = parse_guideline(printable(file), text, tree)
        if guideline.id in by_id:
            raise QualityError(
                "bad-guideline",
                f"{by_id[guideline.id].file} and {file} both have the id `{guideline.id}`.",
                "Give one of them another `id` in its front matter.",
            )
        by_id[guideline.id] = guideline
    return sorted(by_id.values(), key=lambda guideline: (-guideline.priority, guideline.id))


def _is_guideline_name(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown", ".mdc")) and not name.startswith(".")


def _files_below(repository: Repository, folder: str) -> Iterator[str]:
    if not repository.is_real_folder(folder):
        raise linked_path(folder)
    for name in sorted(repository.names_in(folder)):
        path = f"{folder}/{name}"
        if repository.is_folder(path):
            yield from _files_below(repository, path)
        else:
            yield path
