"""Questions about paths in a repository."""

from collections.abc import Iterable

from quality_studio.formats import layout


def is_own(path: str) -> bool:
    """Whether a path lies in a `.quality` folder, and so is part of the review itself."""
    return "/.quality/" in "/" + path


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def folders_above(paths: Iterable[str]) -> set[str]:
    """Returns every folder that holds one of the paths, at any depth. The root is always among them."""
    folders = {"."}
    for folder in {path.rpartition("/")[0] or "." for path in paths}:
        while folder not in folders:
            folders.add(folder)
            folder = layout.folder_of(folder)
    return folders
