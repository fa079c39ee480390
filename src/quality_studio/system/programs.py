"""Finds outside programs."""

import os
import shutil
from pathlib import Path


def find_program(name: str) -> Path | None:
    """Looks on PATH, but not in its relative entries or the current folder: that is an untrusted repository."""
    suffixes = [""]
    if os.name == "nt":
        suffixes = os.environ.get("PATHEXT", ".EXE").split(os.pathsep)
    current_folder = os.path.realpath(os.curdir)
    for folder in os.get_exec_path():
        if not os.path.isabs(folder):
            continue
        for suffix in suffixes:
            # Given a whole path, `which` does not add the current folder as it otherwise does on Windows.
            path = os.path.join(folder, name + suffix)
            if shutil.which(path) and os.path.realpath(folder) != current_folder:
                return Path(path)
    return None
