"""Reference files that are kept beside the checkout and are not part of it."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "shared"
ABSENT = "the reference files are not beside this checkout"


def shared_file(name):
    if not FOLDER.is_dir():
        pytest.skip(ABSENT)
    return FOLDER / name
