"""Reference files that are kept beside the checkout and are not part of it."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

FOLDER = Path(__file__).parents[3] / "shared"
ABSENT = "the reference files are not beside this checkout"


def shared_file(name):
    if not FOLDER.is_dir():
        pytest.skip(ABSENT)
    return FOLDER / name


def assert_valid_sidecars(sidecars):
    validator = Draft202012Validator(json.loads(shared_file("data/schemas/review-meta.v3.schema.json").read_bytes()))
    assert sidecars
    for sidecar in sidecars:
        validator.validate(sidecar)
