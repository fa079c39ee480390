"""Keeps findings out of published packages and archives."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from quality_studio.errors import QualityError
from quality_studio.repo.atomic import write_atomically
from quality_studio.repo.packaging_edit import PackagingEdit, read_manifest
from quality_studio.repo.python_builds import Unguarded, gaps_in
from quality_studio.repo.repository import linked_path
from quality_studio.repo.scope import is_vendored
from quality_studio.repo.text import decode

_ATTRIBUTES = ("* export-ignore", "* text=auto eol=lf", "reviews/** linguist-generated")
# Triage decisions, guidelines and scope.json are a person's word, so forges keep showing their diffs.
_ROOT_ATTRIBUTES = (
    *(f"{folder}/** linguist-generated" for folder in ("boundaries", "changes", "reports", "usage")),
    "usage/*.jsonl merge=union",
)


def guard_folder(folder: Path, *, root: bool = False) -> None:
    """Makes `folder`, a `.quality` folder, with the files that keep it from `npm pack` and `git archive`.

    `root` is for the one at the top of the repository. The caller vouches for the folders above.
    """
    guards = {folder / ".npmignore": ("*",), folder / ".gitattributes": _ATTRIBUTES + (_ROOT_ATTRIBUTES * root)}
    for path in (folder, *guards):
        if path.is_symlink():
            raise linked_path(path)
    try:
        for path, lines in guards.items():
            _add_lines(path, lines)
    except OSError as error:
        cause = f"{folder} cannot be written: {error.strerror}."
        raise QualityError("cannot-write", cause, "Make it a folder that you may write to.") from error


def packaging_edits(root: Path, listed: Sequence[str]) -> list[PackagingEdit]:
    """The lines that the Python projects among the `listed` paths need, so as not to ship sidecars."""
    return [gap for gap in _gaps(root, listed) if isinstance(gap, PackagingEdit)]


def packaging_warnings(root: Path, listed: Sequence[str]) -> list[str]:
    """One sentence for each project that may ship sidecars and that no added line can stop."""
    return [f"{gap.path}: {gap.why}" for gap in _gaps(root, listed) if isinstance(gap, Unguarded)]


def _add_lines(path: Path, lines: Sequence[str]) -> None:
    present = decode(path.read_bytes()).splitlines() if path.is_file() else []
    known = {" ".join(line.split()) for line in present}
    if missing := [line for line in lines if line not in known]:
        write_atomically(path, "\n".join([*present, *missing, ""]).encode())


def _gaps(root: Path, listed: Sequence[str]) -> Iterator[PackagingEdit | Unguarded]:
    for path in listed:
        if not path.endswith(("pyproject.toml", "MANIFEST.in")) or is_vendored(path):
            continue
        try:
            for gap in gaps_in(root, path):
                if isinstance(gap, PackagingEdit):
                    gap.edited(read_manifest(root, gap.path))  # Offer only what will work.
                yield gap
        except FileNotFoundError:
            continue  # Deleted, and still in git's index.
        except (OSError, ValueError, RecursionError) as error:
            yield Unguarded(
                path, f"cannot be checked or edited ({error}). Exclude .quality from its packages yourself."
            )
