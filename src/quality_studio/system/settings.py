"""Settings: flags, then QUALITY_* variables, then the repository's file, then the user's."""

import os
import tomllib
from collections.abc import Mapping
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta

from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.words import AgentName
from quality_studio.system import user_dirs
from quality_studio.system.repository import Repository
from quality_studio.system.sensor_settings import OPEN_TO_REPOSITORY as OPEN_SENSOR_SETTINGS
from quality_studio.system.sensor_settings import SensorSettings
from quality_studio.system.text import decode

_MAX_BYTES = 1_000_000
_CAPS = ("max_tokens", "max_cost")
# A reviewed repository is untrusted, so this is all that its own file can set.
_OPEN_TO_REPOSITORY = ("language", *_CAPS, *(f"sensors.{name}" for name in OPEN_SENSOR_SETTINGS))
_Name = Annotated[str, Meta(min_length=1, max_length=200)]
_EXPECTED = {
    "agent": f"one of {', '.join(get_args(AgentName))}",
    "base_url": "a URL that starts with http:// or https://",
    "broker": "a URL that starts with redis://, rediss://, valkey:// or valkeys://",
    "max_tokens": "a whole number, 0 or more, such as 500000",
    "max_cost": "US dollars as a plain number, such as 2.50",
    "jobs": "a whole number from 1 to 1024",
    "timeout": "seconds, more than 0 and at most 900",
    "language": "the English name of a language, such as German",
}


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    agent: AgentName | None = None
    model: _Name | None = None
    thinking: _Name | None = None
    base_url: Annotated[str, Meta(pattern="^https?://[^/]")] | None = None
    broker: Annotated[str, Meta(pattern="^(rediss?|valkeys?)://[^/]")] | None = None
    max_tokens: Annotated[int, Meta(ge=0)] | None = None
    max_cost: Annotated[float, Meta(ge=0, le=1e9)] | None = None
    jobs: Annotated[int, Meta(ge=1, le=1024)] = 8
    timeout: Annotated[float, Meta(gt=0, le=900)] = 900
    context_tokens: Annotated[int, Meta(ge=4096)] | None = None
    language: Annotated[str, Meta(pattern=r"^[\w ()-]{2,40}\Z")] | None = None
    routes: dict[str, dict[str, str]] = {}
    sensors: SensorSettings = SensorSettings()


def load_settings(repository: Repository | None, flags: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """The settings in force, and a note on each one that the repository was not allowed to make."""
    user_file = user_dirs.config_dir() / "config.toml"
    chosen = _checked(str(user_file), _toml(str(user_file), user_file.read_bytes() if user_file.is_file() else None))
    notes = []
    asked = _toml(layout.CONFIG, repository.read_input(layout.CONFIG, _MAX_BYTES) if repository else None)
    refused = [name for name in asked if name not in _OPEN_TO_REPOSITORY]
    if refused:
        notes.append(
            f"{layout.CONFIG}: ignored {', '.join(refused)}. A repository can set only "
            f"{', '.join(_OPEN_TO_REPOSITORY)}; other settings go in {user_file}."
        )
    allowed = _checked(layout.CONFIG, {name: asked[name] for name in asked if name not in refused})
    chosen |= allowed | {cap: min(chosen[cap], allowed[cap]) for cap in _CAPS if cap in chosen and cap in allowed}
    for name in Settings.__struct_fields__:
        variable = f"QUALITY_{name.upper()}"
        if os.environ.get(variable):
            chosen |= _checked(variable, {name: os.environ[variable]})
    sensors = {name.removeprefix("sensors."): chosen.pop(name) for name in list(chosen) if name.startswith("sensors.")}
    return with_flags(Settings(**chosen, sensors=SensorSettings(**sensors)), flags), notes


def with_flags(settings: Settings, flags: Mapping[str, Any]) -> Settings:
    for name in Settings.__struct_fields__:
        if flags.get(name) is not None:
            settings = msgspec.structs.replace(settings, **_checked("--" + name.replace("_", "-"), {name: flags[name]}))
    return settings


def _toml(source: str, data: bytes | None) -> dict[str, Any]:
    try:
        table = tomllib.loads(decode(data or b""))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise QualityError(
            "bad-setting",
            f"{source} is not valid TOML: {error}.",
            'Write one setting a line, as in language = "German".',
        ) from None
    flat: dict[str, Any] = {}
    for name, value in table.items():
        nested = name.lower() == "sensors" and isinstance(value, dict)
        flat |= {f"{name}.{inner}": item for inner, item in value.items()} if nested else {name: value}
    return {name.lower().replace("-", "_"): value for name, value in flat.items()}


def _checked(source: str, values: dict[str, Any]) -> dict[str, Any]:
    checked = {}
    for name, value in values.items():
        try:
            if name.startswith("sensors"):
                inner = name.removeprefix("sensors.")
                value = [value] if isinstance(value, str) and inner != "timeout" else value
                checked[name] = getattr(msgspec.convert({inner: value}, SensorSettings, strict=False), inner)
            else:
                checked[name] = getattr(msgspec.convert({name: value}, Settings, strict=False), name)
        except msgspec.ValidationError as error:
            cause = f"{name} must be {_EXPECTED[name]}" if name in _EXPECTED else error
            raise QualityError("bad-setting", f"{source}: {cause}.", "docs/settings.md lists the settings.") from None
    return checked
