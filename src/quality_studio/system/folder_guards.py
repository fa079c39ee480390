"""The files that keep a `.quality` folder out of `npm pack` and `git archive`, and fold it in a forge's diff."""

from pathlib import Path

from quality_studio.errors import QualityError, linked_path
from quality_studio.system.atomic import write_atomically
from quality_studio.system.text import decode

GUARD_FILES = (".npmignore", ".gitattributes")
_ATTRIBUTES = ("* export-ignore", "* text=auto eol=lf")
_ROOT_ATTRIBUTES = ("usage/*.jsonl merge=union",)
# Decisions, guidelines, settings and scope.json are written by people, so forges keep showing their diffs.
_FOLDED = ("reviews",)
_FOLDED_IN_ROOT = ("boundaries", "changes", "reports", "usage")


def guard_folder(folder: Path, *, root: bool = False) -> None:
    """Makes `folder`, a `.quality` folder, with the files that keep it from `npm pack` and `git archive`.

    `root` is for the one at the top of the repository. The caller must check that no folder above is a link.
    """
    attributes = list(_ATTRIBUTES)
    folded = list(_FOLDED)
    if root:
        attributes.extend(_ROOT_ATTRIBUTES)
        folded.extend(_FOLDED_IN_ROOT)
    for name in folded:
        attributes += [f"{name}/** linguist-generated", f"{name}/** gitlab-generated"]
    guards = {folder / ".npmignore": ["*"], folder / ".gitattributes": attributes}
    for path in (folder, *guards):
        if path.is_symlink():
            raise linked_path(path)
    try:
        for path, lines in guards.items():
            _add_lines(path, lines)
    except OSError as error:
        cause = f"{folder} cannot be written: {error.strerror}."
        raise QualityError("cannot-write", cause, "Make it a folder that you may write to.") from error


def _add_lines(path: Path, lines: list[str]) -> None:
    """Appends those of `lines` that the file lacks."""
    present = []
    if path.is_file():
        present = decode(path.read_bytes()).splitlines()
    normalized = {" ".join(line.split()) for line in present}
    missing = [line for line in lines if line not in normalized]
    if missing:
        text = "\n".join(present + missing) + "\n"
        write_atomically(path, text.encode())
