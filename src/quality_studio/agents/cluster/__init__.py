"""Calls that travel through a broker to workers on other machines. Its modules need the extra `cluster`."""

from importlib.util import find_spec

from quality_studio.errors import QualityError


def require_extra() -> None:
    if not (find_spec("celery") and find_spec("redis")):
        raise QualityError(
            "no-cluster-extra",
            "A broker needs the extra `cluster`, which is not installed.",
            "Run `pip install 'quality-studio[cluster]'`, or `pip install '.[cluster]'` in a checkout.",
        )
