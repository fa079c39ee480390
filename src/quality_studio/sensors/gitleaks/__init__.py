"""gitleaks, pinned to one release: as a sensor, and as a source of secrets to mask."""
