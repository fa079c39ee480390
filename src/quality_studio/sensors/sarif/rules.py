"""Finds a result's rule, message and severity, each of which SARIF can give in several ways."""

import re
from contextlib import suppress
from typing import NamedTuple

from quality_studio.formats.words import Severity
from quality_studio.sensors.sarif.document import (
    RuleConfiguration,
    RuleReference,
    SarifLevel,
    SarifMessage,
    SarifResult,
    SarifRule,
    SarifRun,
    ToolComponent,
    ToolInvocation,
    item_at,
)
from quality_studio.sensors.severities import cvss_severity, ruff_severity

_SEVERITY_BY_LEVEL: dict[SarifLevel, Severity] = {"error": "high", "warning": "medium", "note": "low", "none": "info"}
_STYLE_CATEGORIES = ("style", "naming", "design", "documentation", "maintainability", "globalization")
_UNUSED_IN_CSHARP = ("CS0168", "CS0169", "CS0219", "CS0414", "CS1591", "CS8019", "CA1822", "CA1852")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,4})\}")


class ResultDescription(NamedTuple):
    rule_id: str
    message: str
    severity: Severity


class _ResolvedRule(NamedTuple):
    id: str  # as the result gives it, which may be a case of the rule, such as `rule/case`
    rule: SarifRule
    component: ToolComponent


class _ComponentRules:
    """The driver or an extension of a tool, with its rules by id and by guid."""

    def __init__(self, component: ToolComponent) -> None:
        self.component = component
        self.rules: dict[str, SarifRule] = {}
        for rule in component.rules or []:
            if rule.id:
                self.rules.setdefault(rule.id, rule)
            if rule.guid:
                self.rules.setdefault(rule.guid, rule)


class SarifRules:
    """The rules of one run."""

    def __init__(self, run: SarifRun) -> None:
        self._driver = run.tool.driver
        self._components = [_ComponentRules(self._driver)]
        for extension in run.tool.extensions or []:
            self._components.append(_ComponentRules(extension))
        self._overrides = [self._overrides_in(invocation) for invocation in run.invocations or []]

    def describe(self, result: SarifResult) -> ResultDescription:
        resolved = self._resolve(_rule_reference(result))
        message = _message_text(result.message, resolved) or resolved.id
        return ResultDescription(resolved.id, message, self._severity(result, resolved))

    def _overrides_in(self, invocation: ToolInvocation) -> dict[str, RuleConfiguration]:
        overrides = {}
        for override in invocation.rule_configuration_overrides or []:
            overrides[self._resolve(override.descriptor).id] = override.configuration
        return overrides

    def _resolve(self, reference: RuleReference) -> _ResolvedRule:
        """Looks a rule up by its index, its id, its guid, and at last by the id without its case."""
        rule_id = reference.id or ""
        candidates = self._candidates(reference)
        if candidates:
            component = candidates[0].component
            rule = item_at(component.rules, reference.index)
            # `a/b` is a case of the rule `a`. An index that contradicts the id is not believed.
            if rule and (not rule_id or f"{rule_id}/".startswith(f"{rule.id}/")):
                return _ResolvedRule(rule_id or rule.id, rule, component)
        for key in (rule_id, reference.guid or "", rule_id.rpartition("/")[0]):
            for candidate in candidates:
                if rule := candidate.rules.get(key):
                    return _ResolvedRule(rule_id or rule.id, rule, candidate.component)
        return _ResolvedRule(rule_id or "unnamed", SarifRule(), self._driver)

    def _candidates(self, reference: RuleReference) -> list[_ComponentRules]:
        """Returns the components that the rule may belong to."""
        wanted = reference.tool_component
        if wanted is None:
            return self._components
        if wanted.index >= 0:
            position = wanted.index + 1  # the index counts only the extensions
            return self._components[position : position + 1]
        if wanted.guid:
            return [candidate for candidate in self._components if candidate.component.guid == wanted.guid]
        if wanted.name is not None:
            return [candidate for candidate in self._components if candidate.component.name == wanted.name]
        return self._components

    def _severity(self, result: SarifResult, resolved: _ResolvedRule) -> Severity:
        if result.kind not in (None, "fail"):
            return "info"
        properties = (resolved.rule.properties or {}) | (result.properties or {})
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            if by_score := cvss_severity(float(properties["security-severity"])):
                return by_score
        if self._driver.name == "ruff":
            return ruff_severity(resolved.id)
        severity = _SEVERITY_BY_LEVEL[result.level or self._configured_level(result, resolved)]
        is_style = str(properties.get("category")).lower() in _STYLE_CATEGORIES or resolved.id in _UNUSED_IN_CSHARP
        if is_style and severity != "info":
            return "low"
        return severity

    def _configured_level(self, result: SarifResult, resolved: _ResolvedRule) -> SarifLevel:
        """Returns the level of a result that gives none: the invocation's override, or else the rule's default."""
        invocation_index = -1
        if result.provenance:
            invocation_index = result.provenance.invocation_index
        if invocation_index < 0 and len(self._overrides) == 1:
            invocation_index = 0
        overrides = item_at(self._overrides, invocation_index) or {}
        rule = resolved.rule
        for configuration in (overrides.get(resolved.id), overrides.get(rule.id), rule.default_configuration):
            if configuration and configuration.level:
                return configuration.level
        return "warning"


def _rule_reference(result: SarifResult) -> RuleReference:
    """Combines `rule`, `ruleId` and `ruleIndex` into one reference."""
    given = result.rule or RuleReference()
    index = given.index
    if index < 0:
        index = result.rule_index
    return RuleReference(
        id=result.rule_id or given.id, guid=given.guid, index=index, tool_component=given.tool_component
    )


def _message_text(message: SarifMessage, resolved: _ResolvedRule) -> str:
    template = _message_template(message, resolved)
    if not message.arguments and not message.id:
        return template  # producers that use no placeholders do not double their braces

    def fill(placeholder: re.Match[str]) -> str:
        if placeholder[0] == "{{":
            return "{"
        if placeholder[0] == "}}":
            return "}"
        argument = item_at(message.arguments, int(placeholder[1]))
        if argument is None:
            return placeholder[0]
        return str(argument)[:1000]

    return _PLACEHOLDER.sub(fill, template[:4000])


def _message_template(message: SarifMessage, resolved: _ResolvedRule) -> str:
    """Returns the message's own text, or else the text that its id names, or else the rule's description."""
    named = None
    if message.id:
        strings = (resolved.component.global_message_strings or {}) | (resolved.rule.message_strings or {})
        named = strings.get(message.id)
    for candidate in (message, named, resolved.rule.short_description):
        if candidate and candidate.text:
            return candidate.text
        if candidate and candidate.markdown:
            return candidate.markdown
    return ""
