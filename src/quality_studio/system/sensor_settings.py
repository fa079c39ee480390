"""The `[sensors]` table of the settings."""

from typing import Annotated

import msgspec
from msgspec import Meta

# Paths of reports add evidence and run nothing, so a repository may name them. It cannot switch a sensor off.
OPEN_TO_REPOSITORY = ("sarif", "security_sarif", "coverage")


class SensorSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Which reports to read and which sensors to leave out.

    Paths are relative to the repository, and git may ignore them.
    """

    sarif: tuple[str, ...] = ()
    security_sarif: tuple[str, ...] = ()
    coverage: tuple[str, ...] = ()  # with none, the usual places are looked at
    disabled: tuple[str, ...] = ()
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 600
