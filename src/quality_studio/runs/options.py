"""What the user asked of a run. It is stored with the run, so that the run can be resumed."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from quality_studio.calls.forecast import shown_model
from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.formats.run import RunOptions
from quality_studio.formats.words import Kind, Level
from quality_studio.system.checkout import Checkout
from quality_studio.system.repository import Repository, locate
from quality_studio.system.settings import Settings, load_settings

MOST_PARALLEL_CALLS = 1024


class StandingSettings(Record, frozen=True):
    """The settings that a run would have without its flags. A resume compares them, to see what the user changed."""

    settings: Settings
    of_session: tuple[str, ...]  # the names of those that a variable or a flag of `quality serve` sets


class Options(Record, frozen=True, kw_only=True):
    paths: tuple[str, ...] = ()  # relative to the repository; none means all of it
    kind: Kind = "code"
    levels: tuple[Level, ...] = ("file",)
    since: str | None = None
    force: bool = False
    upgrade: bool = False
    full: bool = False
    verify: bool = False
    settings: Settings = Settings()
    standing: StandingSettings | None = None
    checkout: Checkout | None = None  # on which it was planned

    def recorded(self) -> RunOptions:
        """Returns the part that a snapshot holds. It names no endpoint and no folder of this machine."""
        settings = self.settings
        return RunOptions(
            agent=settings.agent,
            model=shown_model(settings.model) if settings.model else None,
            thinking=settings.thinking,
            flex=settings.flex,
            force=self.force,
            upgrade=self.upgrade,
            full=self.full,
            verify=self.verify,
        )


def read_options(
    paths: Sequence[str | os.PathLike[str]], flags: Mapping[str, Any], server_flags: Mapping[str, Any] = {}
) -> tuple[Repository, Options, list[str]]:
    """Returns the repository, the options with their settings, and notes on settings that were not followed."""
    repository, relative_paths = locate(paths)
    settings, notes = load_settings(repository, flags)
    values = {}
    for name in Options.__struct_fields__:
        if flags.get(name) is not None:
            values[name] = flags[name]
    values["paths"] = relative_paths
    try:
        options = msgspec.convert(values, Options)
    except msgspec.ValidationError as error:
        raise QualityError("bad-setting", f"{error}.", "docs/command-line.md lists the options.") from None
    standing = standing_settings(repository, server_flags)
    return repository, msgspec.structs.replace(options, settings=settings, standing=standing), notes


def standing_settings(repository: Repository, server_flags: Mapping[str, Any]) -> StandingSettings:
    settings, _ = load_settings(repository, server_flags)
    of_session = []
    for name in Settings.__struct_fields__:
        if os.environ.get(f"QUALITY_{name.upper()}") or server_flags.get(name) is not None:
            of_session.append(name)
    return StandingSettings(settings, tuple(of_session))
