"""A result's rule, message and severity, each of which SARIF can give in several ways."""

import re
from contextlib import suppress

from quality_studio.formats.words import Severity
from quality_studio.sensors.sarif.document import Component, Level, Message, Result, Rule, RuleReference, Run, at
from quality_studio.sensors.severities import cvss_severity, ruff_severity

_BY_LEVEL: dict[Level, Severity] = {"error": "high", "warning": "medium", "note": "low", "none": "info"}
_STYLE = ("style", "naming", "design", "documentation", "maintainability", "globalization")
_UNUSED_IN_CSHARP = ("CS0168", "CS0169", "CS0219", "CS0414", "CS1591", "CS8019", "CA1822", "CA1852")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,4})\}")


class Rules:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._components = [run.tool.driver, *(run.tool.extensions or [])]
        self._named = [
            {key: rule for rule in reversed(component.rules or []) for key in (rule.id, rule.guid) if key}
            for component in self._components
        ]
        self._overrides = [
            {self._find(item.descriptor)[0]: item.configuration for item in call.rule_configuration_overrides or []}
            for call in run.invocations or []
        ]

    def describe(self, result: Result) -> tuple[str, str, Severity]:
        """The rule's id, the message and the severity."""
        given = result.rule or RuleReference()
        index = given.index if given.index >= 0 else result.rule_index
        name, rule, component = self._find(
            RuleReference(result.rule_id or given.id, given.guid, index, given.tool_component)
        )
        return name, _message(result.message, rule, component) or name, self._severity(result, name, rule)

    def _find(self, reference: RuleReference) -> tuple[str, Rule, Component]:
        name, numbers = reference.id or "", self._candidates(reference)
        indexed = at(self._components[numbers[0]].rules, reference.index) if numbers else None
        # `a/b` is a case of the rule `a`. An index that contradicts the id is not believed.
        if indexed and (not name or f"{name}/".startswith(f"{indexed.id}/")):
            return name or indexed.id, indexed, self._components[numbers[0]]
        for key in (name, reference.guid or "", name.rpartition("/")[0]):
            for number in numbers:
                if rule := self._named[number].get(key):
                    return name or rule.id, rule, self._components[number]
        return name or "unnamed", Rule(), self._components[0]

    def _candidates(self, reference: RuleReference) -> list[int]:
        wanted, numbers = reference.tool_component, range(len(self._components))
        if wanted is None:
            return list(numbers)
        if wanted.index >= 0:
            return [number for number in numbers if number == wanted.index + 1]
        if wanted.guid:
            return [number for number in numbers if self._components[number].guid == wanted.guid]
        return [number for number in numbers if wanted.name in (None, self._components[number].name)]

    def _severity(self, result: Result, name: str, rule: Rule) -> Severity:
        if result.kind not in (None, "fail"):
            return "info"
        properties = (rule.properties or {}) | (result.properties or {})
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            if scored := cvss_severity(float(properties["security-severity"])):
                return scored
        if self._run.tool.driver.name == "ruff":
            return ruff_severity(name)
        severity = _BY_LEVEL[result.level or self._configured_level(result, name, rule)]
        style = str(properties.get("category")).lower() in _STYLE or name in _UNUSED_IN_CSHARP
        return "low" if style and severity != "info" else severity

    def _configured_level(self, result: Result, name: str, rule: Rule) -> Level:
        index = result.provenance.invocation_index if result.provenance else -1
        overrides = at(self._overrides, 0 if index < 0 and len(self._overrides) == 1 else index) or {}
        settings = (overrides.get(name), overrides.get(rule.id), rule.default_configuration)
        return next((setting.level for setting in settings if setting and setting.level), "warning")


def _message(message: Message, rule: Rule, component: Component) -> str:
    strings = (component.global_message_strings or {}) | (rule.message_strings or {}) if message.id else {}
    options = (message, strings.get(message.id or ""), rule.short_description)
    text = next((text for option in options if option and (text := option.text or option.markdown)), "")

    def fill(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0][0]
        argument = at(message.arguments, int(match[1]))
        return match[0] if argument is None else str(argument)[:1000]

    # Producers that use no placeholders do not double their braces.
    return _PLACEHOLDER.sub(fill, text[:4000]) if message.arguments or message.id else text
