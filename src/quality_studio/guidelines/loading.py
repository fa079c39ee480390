"""Finds and reads the guidelines of a working tree or of a commit."""

from collections.abc import Iterable, Iterator

from quality_studio.errors import QualityError, linked_path
from quality_studio.formats import layout
from quality_studio.guidelines.guideline import Guideline, parse_guideline
from quality_studio.source.paths import file_name
from quality_studio.system.git_objects import GitTree
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode, printable

MAX_BYTES = 64_000


def load_guidelines(repository: Repository) -> list[Guideline]:
    return guidelines_from(guideline_files(repository).items())


def guideline_files(repository: Repository) -> dict[str, bytes]:
    files = _markdown_below(repository, layout.GUIDELINES)
    return {file: repository.read_input(file, MAX_BYTES) or b"" for file in files}


def load_committed_guidelines(tree: GitTree) -> list[Guideline]:
    """Raises `QualityError` where `quality status` would in a checkout of the commit."""
    if not_folders := tree.entries([layout.FOLDER, layout.GUIDELINES]):
        raise linked_path(min(not_folders))
    files = []
    for file, _ in tree.below(layout.GUIDELINES):
        if _is_guideline_name(file_name(file)):
            files.append((file, tree.read_input(file, MAX_BYTES) or b""))
    return guidelines_from(files)


def guidelines_from(files: Iterable[tuple[str, bytes]]) -> list[Guideline]:
    """Returns the guidelines in these files, highest priority first."""
    by_id: dict[str, Guideline] = {}
    for file, data in files:
        text = decode(data)
        if "\0" in text:
            raise QualityError("bad-guideline", f"{file} is binary, or UTF-16 with no BOM.", "Save it as UTF-8.")
        guideline = parse_guideline(printable(file), text)
        if guideline.id in by_id:
            raise QualityError(
                "bad-guideline",
                f"{by_id[guideline.id].file} and {file} both have the id `{guideline.id}`.",
                "Give one of them another `id` in its front matter.",
            )
        by_id[guideline.id] = guideline
    return sorted(by_id.values(), key=lambda guideline: (-guideline.priority, guideline.id))


def _is_guideline_name(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown")) and not name.startswith(".")


def _markdown_below(repository: Repository, folder: str) -> Iterator[str]:
    if not repository.is_real_folder(folder):
        raise linked_path(folder)
    for name in sorted(repository.names_in(folder)):
        path = f"{folder}/{name}"
        if repository.is_folder(path):
            yield from _markdown_below(repository, path)
        elif _is_guideline_name(name):
            yield path
