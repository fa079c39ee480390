"""The parts of SARIF 2.1.0 that are read. An index of -1 means that there is none."""

from typing import Any, Literal

import msgspec

from quality_studio.formats.record import Record, T, Unreadable
from quality_studio.system.text import decode, one_line

SarifLevel = Literal["error", "warning", "note", "none"]


class SarifMessage(Record, frozen=True):
    text: str | None = None
    markdown: str | None = None
    id: str | None = None
    arguments: list[Any] | None = None


class ArtifactLocation(Record, frozen=True):
    uri: str | None = None
    uri_base_id: str | None = None
    index: int = -1


class SarifArtifact(Record, frozen=True):
    location: ArtifactLocation | None = None
    roles: list[str] | None = None


class SarifRegion(Record, frozen=True):
    start_line: int | None = None
    start_column: int | None = None
    end_line: int | None = None
    end_column: int | None = None


class PhysicalLocation(Record, frozen=True):
    artifact_location: ArtifactLocation | None = None
    region: SarifRegion | None = None


class SarifLocation(Record, frozen=True):
    physical_location: PhysicalLocation | None = None


class RuleConfiguration(Record, frozen=True):
    level: SarifLevel | None = None


class SarifRule(Record, frozen=True):
    id: str = ""
    guid: str | None = None
    short_description: SarifMessage | None = None
    message_strings: dict[str, SarifMessage] | None = None
    default_configuration: RuleConfiguration | None = None
    properties: dict[str, Any] | None = None


class ToolComponent(Record, frozen=True):
    name: str = ""
    guid: str | None = None
    version: str | None = None
    semantic_version: str | None = None
    rules: list[SarifRule] | None = None
    notifications: list[SarifRule] | None = None
    global_message_strings: dict[str, SarifMessage] | None = None


class ToolComponentReference(Record, frozen=True):
    name: str | None = None
    guid: str | None = None
    index: int = -1


class RuleReference(Record, frozen=True):
    id: str | None = None
    guid: str | None = None
    index: int = -1
    tool_component: ToolComponentReference | None = None


class ConfigurationOverride(Record, frozen=True):
    descriptor: RuleReference
    configuration: RuleConfiguration


class ToolNotification(Record, frozen=True):
    descriptor: RuleReference = RuleReference()
    message: SarifMessage = SarifMessage()
    level: SarifLevel | None = None
    locations: list[SarifLocation] | None = None


class ToolInvocation(Record, frozen=True):
    execution_successful: bool = True
    rule_configuration_overrides: list[ConfigurationOverride] | None = None
    tool_execution_notifications: list[ToolNotification] | None = None
    tool_configuration_notifications: list[ToolNotification] | None = None


class SarifSuppression(Record, frozen=True):
    status: str | None = None


class ResultProvenance(Record, frozen=True):
    invocation_index: int = -1


class SarifResult(Record, frozen=True):
    message: SarifMessage = SarifMessage()
    rule_id: str | None = None
    rule_index: int = -1
    rule: RuleReference | None = None
    kind: str | None = None
    level: SarifLevel | None = None
    locations: list[SarifLocation] | None = None
    analysis_target: ArtifactLocation | None = None
    suppressions: list[SarifSuppression] | None = None
    baseline_state: str | None = None
    provenance: ResultProvenance | None = None
    properties: dict[str, Any] | None = None


class SarifTool(Record, frozen=True):
    driver: ToolComponent
    extensions: list[ToolComponent] | None = None


class SarifRun(Record, frozen=True):
    tool: SarifTool
    results: list[SarifResult] | None = None
    invocations: list[ToolInvocation] | None = None
    artifacts: list[SarifArtifact] | None = None
    original_uri_base_ids: dict[str, ArtifactLocation] | None = None
    column_kind: str | None = None
    external_property_file_references: dict[str, Any] | None = None


class _SarifVersion(Record, frozen=True):
    version: str


class _SarifLog(Record, frozen=True):
    runs: list[SarifRun] | None = None


def read_runs(data: bytes) -> list[SarifRun]:
    """Decodes a SARIF file. Raises `Unreadable` if it is damaged or has another version."""
    text = decode(data)
    try:
        version = msgspec.json.decode(text, type=_SarifVersion).version
        if not version.startswith("2.1.0"):
            raise Unreadable(f"is SARIF {one_line(version, 20)}, and only 2.1.0 is read")
        return msgspec.json.decode(text, type=_SarifLog, strict=False).runs or []
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(f"is not valid SARIF: {error}") from None


def item_at(items: list[T] | None, index: int) -> T | None:
    """Returns the item at a SARIF index, or None if there is none. In Python, -1 would give the last one."""
    if items and 0 <= index < len(items):
        return items[index]
    return None
