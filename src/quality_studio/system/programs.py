"""Finds outside programs."""

import os
import shutil
from pathlib import Path


def find_program(name: str) -> Path | None:
    """Looks on PATH, but not in its relative entries or the current folder: that is an untrusted repository."""
    suffixes = os.environ.get("PATHEXT", ".EXE").split(os.pathsep) if os.name == "nt" else [""]
    here = os.path.realpath(os.curdir)
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for suffix in suffixes:
            # Given a whole path, `which` does not add the current folder as it otherwise does on Windows.
            if shutil.which(path := os.path.join(folder, name + suffix)) and os.path.realpath(folder) != here:
                return Path(path)
    return None
