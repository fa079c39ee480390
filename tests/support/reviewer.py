"""A scripted reviewer. It reads the product's prompts as a model would, and reports lines that say `BUG`.

It withdraws a finding once its line has lost that word.
"""

import json
import re
from dataclasses import dataclass

from tests.support.stand_in import instance_of

_BLOCK = re.compile(r"^<(unit-\w+)(.*)>\n((?:.*\n)*?)</\1>", re.MULTILINE)
_MARKER = re.compile(r"BUG(?:\((\w+)\))?")
_EARLIER = re.compile(r"^- (f\d+), (.*?), \w+ [\w.-]+: (.*)\n((?:  .*\n)*)", re.MULTILINE)
SCORES = {"critical": 40, "high": 65, "medium": 75, "low": 85, "info": 95}


@dataclass
class Shown:
    """One unit of a call."""

    key: str
    path: str
    attributes: dict
    body: str

    @property
    def lines(self):
        """(path, number, text) of each numbered line."""
        path, found = self.path, []
        for line in self.body.split("\n"):
            if heading := re.match(r"### (.*?)(?: \([^()]*\))?$", line):
                path = heading[1]
            elif numbered := re.match(r"\+?(\d+)\|(.*)", line):
                found.append((path, int(numbered[1]), numbered[2]))
        return found


@dataclass
class Earlier:
    """A finding that a call reminds the reviewer of."""

    id: str
    facts: list
    line: int | None
    title: str
    details: str


def earlier_in(unit):
    found = []
    for name, facts, title, details in _EARLIER.findall(unit.body):
        line = re.search(r"line (\d+)", facts)
        found.append(Earlier(name, facts.split(", "), line and int(line[1]), title, details))
    return found


def fixed(unit):
    """The ids of the findings whose line was edited and says `BUG` no more."""
    marked_lines = {number for _, number, text in unit.lines if _MARKER.search(text)}
    ids = []
    for earlier in earlier_in(unit):
        if "edited" in earlier.facts and "problem:" in earlier.details and earlier.line not in marked_lines:
            ids.append(earlier.id)
    return ids


def units_in(call):
    units = []
    for _, attributes, body in _BLOCK.findall(call.prompt):
        given = {name: json.loads(value) for name, value in re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', attributes)}
        units.append(Shown(given["id"], given["path"], given, body))
    return units


def finding(quote, line=1, **fields):
    return {
        "quote": quote,
        "line": line,
        "endLine": line,
        "title": "Planted defect",
        "problem": "It fails on empty input.",
        "fix": "Check for empty input.",
        "aspect": "correctness",
        "severity": "high",
    } | fields


def marked(unit):
    return [
        finding(text.strip(), number, path=path, severity=marker[1] or "high")
        for path, number, text in unit.lines
        if (marker := _MARKER.search(text))
    ]


def review(call, find=marked, **fields):
    """`find(unit)` gives a unit's findings, and `fields` go into each unit's answer."""
    answer = instance_of(call.schema)
    for unit in units_in(call):
        findings = find(unit)
        aspects = list(answer[unit.key]["aspects"])
        findings = [item | {"aspect": aspects[0]} if item.get("aspect") == "correctness" else item for item in findings]
        score = min([95, *(SCORES.get(item.get("severity"), 95) for item in findings)])
        if find is marked and "withdrawn" in answer[unit.key]:
            answer[unit.key]["withdrawn"] = fixed(unit)
        answer[unit.key] |= {"findings": findings, "score": score, **fields}
    return answer
