"""The repositories whose code and configuration the user lets sensors execute. It is stored per user."""

import os
from hashlib import sha256
from pathlib import Path

from quality_studio.system import user_dirs
from quality_studio.system.atomic import write_atomically


def _marker(root: Path) -> Path:
    return user_dirs.config_dir() / "trusted" / sha256(os.fsencode(root)).hexdigest()


def is_trusted(root: Path) -> bool:
    return _marker(root).is_file()


def set_trust(root: Path, trusted: bool) -> None:
    if trusted:
        write_atomically(_marker(root), os.fsencode(root) + b"\n")
    else:
        _marker(root).unlink(missing_ok=True)
