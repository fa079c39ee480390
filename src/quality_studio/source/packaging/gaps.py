"""Finds the Python projects that would ship their sidecars, and the lines that stop that."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from quality_studio.source.packaging.edits import PackagingEdit, read_manifest
from quality_studio.source.packaging.python_builds import Unguarded, gaps_in
from quality_studio.source.scope import Scope
from quality_studio.source.surroundings import surroundings_of


def packaging_edits(root: Path, listed: Sequence[str]) -> list[PackagingEdit]:
    """Returns the edits that the Python projects among the `listed` paths need, so as not to ship sidecars."""
    return [gap for gap in _gaps(root, listed) if isinstance(gap, PackagingEdit)]


def packaging_warnings(root: Path, listed: Sequence[str]) -> list[str]:
    """Returns one sentence for each project that may ship sidecars and that no added line can stop."""
    return [f"{gap.path}: {gap.why}" for gap in _gaps(root, listed) if isinstance(gap, Unguarded)]


def _gaps(root: Path, listed: Sequence[str]) -> Iterator[PackagingEdit | Unguarded]:
    scope = Scope(surroundings=surroundings_of(sorted(listed)))
    for path in listed:
        if not path.endswith(("pyproject.toml", "MANIFEST.in")) or scope.is_vendored(path):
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
