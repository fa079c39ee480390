"""A standing review of a whole repository. The Python API is in `quality_studio.api`."""

__version__ = "0.2.0.dev0"
