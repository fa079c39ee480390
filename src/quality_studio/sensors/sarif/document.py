"""The parts of SARIF 2.1.0 that are read. An index of -1 means that there is none."""

from typing import Any, Literal

import msgspec

from quality_studio.formats.record import Record, T, Unreadable
from quality_studio.system.text import decode, one_line

Level = Literal["error", "warning", "note", "none"]


class Message(Record, frozen=True):
    text: str | None = None
    markdown: str | None = None
    id: str | None = None
    arguments: list[Any] | None = None


class ArtifactLocation(Record, frozen=True):
    uri: str | None = None
    uri_base_id: str | None = None
    index: int = -1


class Artifact(Record, frozen=True):
    location: ArtifactLocation | None = None
    roles: list[str] | None = None


class Region(Record, frozen=True):
    start_line: int | None = None
    start_column: int | None = None
    end_line: int | None = None
    end_column: int | None = None


class PhysicalLocation(Record, frozen=True):
    artifact_location: ArtifactLocation | None = None
    region: Region | None = None


class Location(Record, frozen=True):
    physical_location: PhysicalLocation | None = None


class Configuration(Record, frozen=True):
    level: Level | None = None


class Rule(Record, frozen=True):
    id: str = ""
    guid: str | None = None
    short_description: Message | None = None
    message_strings: dict[str, Message] | None = None
    default_configuration: Configuration | None = None
    properties: dict[str, Any] | None = None


class Component(Record, frozen=True):
    name: str = ""
    guid: str | None = None
    version: str | None = None
    semantic_version: str | None = None
    rules: list[Rule] | None = None
    global_message_strings: dict[str, Message] | None = None


class ComponentReference(Record, frozen=True):
    name: str | None = None
    guid: str | None = None
    index: int = -1


class RuleReference(Record, frozen=True):
    id: str | None = None
    guid: str | None = None
    index: int = -1
    tool_component: ComponentReference | None = None


class Override(Record, frozen=True):
    descriptor: RuleReference
    configuration: Configuration


class Notification(Record, frozen=True):
    message: Message = Message()
    level: Level | None = None
    locations: list[Location] | None = None


class Invocation(Record, frozen=True):
    execution_successful: bool = True
    rule_configuration_overrides: list[Override] | None = None
    tool_execution_notifications: list[Notification] | None = None
    tool_configuration_notifications: list[Notification] | None = None


class Suppression(Record, frozen=True):
    status: str | None = None


class Provenance(Record, frozen=True):
    invocation_index: int = -1


class Result(Record, frozen=True):
    message: Message = Message()
    rule_id: str | None = None
    rule_index: int = -1
    rule: RuleReference | None = None
    kind: str | None = None
    level: Level | None = None
    locations: list[Location] | None = None
    analysis_target: ArtifactLocation | None = None
    suppressions: list[Suppression] | None = None
    baseline_state: str | None = None
    provenance: Provenance | None = None
    properties: dict[str, Any] | None = None


class Tool(Record, frozen=True):
    driver: Component
    extensions: list[Component] | None = None


class Run(Record, frozen=True):
    tool: Tool
    results: list[Result] | None = None
    invocations: list[Invocation] | None = None
    artifacts: list[Artifact] | None = None
    original_uri_base_ids: dict[str, ArtifactLocation] | None = None
    column_kind: str | None = None
    external_property_file_references: dict[str, Any] | None = None


class _Head(Record, frozen=True):
    version: str


class _Log(Record, frozen=True):
    runs: list[Run] | None = None


def read_runs(data: bytes) -> list[Run]:
    text = decode(data)
    try:
        version = msgspec.json.decode(text, type=_Head).version
        if not version.startswith("2.1.0"):
            raise Unreadable(f"is SARIF {one_line(version, 20)}, and only 2.1.0 is read")
        return msgspec.json.decode(text, type=_Log, strict=False).runs or []
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(f"is not valid SARIF: {error}") from None


def at(items: list[T] | None, index: int) -> T | None:
    return items[index] if items and 0 <= index < len(items) else None
