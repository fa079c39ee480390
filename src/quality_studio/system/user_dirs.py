"""Where things that belong to the user, not to a repository, are kept."""

import os
from pathlib import Path

import platformdirs

_NAME = "quality-studio"


def cache_dir() -> Path:
    """Returns the folder for what can be thrown away: scan caches, reviewed texts and run journals."""
    return Path(os.environ.get("QUALITY_CACHE_DIR") or platformdirs.user_cache_dir(_NAME, appauthor=False))


def config_dir() -> Path:
    """Returns the folder for the user's own settings and decisions."""
    return Path(os.environ.get("QUALITY_CONFIG_DIR") or platformdirs.user_config_dir(_NAME, appauthor=False))


def data_dir() -> Path:
    """Returns the folder for what the user chose to download."""
    return Path(os.environ.get("QUALITY_DATA_DIR") or platformdirs.user_data_dir(_NAME, appauthor=False))
