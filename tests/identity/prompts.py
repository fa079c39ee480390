"""Reads what a prompt says of earlier findings, and builds answers that refer to them."""

import re
from dataclasses import dataclass

from tests.support.reviewer import SCORES
from tests.support.stand_in import instance_of

_EARLIER = re.compile(
    r"^- (?P<id>f\d+), (?P<remarks>.*?)(?:critical|high|medium|low|info) [\w-]+: (?P<title>.*)(?P<details>(?:\n +.*)*)",
    re.MULTILINE,
)
_CLAIM = re.compile(r'^<(finding-\w+) id="(f\d+)".*>\n((?:.*\n)*?)</\1>', re.MULTILINE)


@dataclass
class EarlierFinding:
    id: str
    title: str
    remarks: str  # what stands between the id and the severity
    details: str  # the indented lines below it


def earlier_findings(unit):
    _, _, listing = unit.body.partition("\nEarlier findings:\n")
    return [EarlierFinding(**match.groupdict()) for match in _EARLIER.finditer(listing)]


def unit_properties(call):
    unit = call.schema["properties"]["u1"]
    if "$ref" in unit:
        unit = call.schema["$defs"]["unit"]
    return unit["properties"]


def finding_properties(call):
    return unit_properties(call)["findings"]["items"]["properties"]


def withdrawable_ids(call):
    properties = unit_properties(call)
    if "withdrawn" not in properties:
        return []
    return properties["withdrawn"]["items"]["enum"]


def level_of(call, unit):
    """Returns `function`, `file`, or `aggregate` for the levels above."""
    if "path" in finding_properties(call):
        return "aggregate"
    if "function" in unit.attributes:
        return "function"
    return "file"


def finding_answer(call, **fields):
    """Returns a finding for this call. Fields that its schema lacks are left out, and the others are blank."""
    finding = instance_of(unit_properties(call)["findings"]["items"], call.schema)
    for name, value in fields.items():
        if name in finding and value is not None:
            finding[name] = value
    return finding


def unit_answer(call, findings, withdrawn):
    """Returns the answer for one unit. It withdraws only what the schema allows."""
    answer = instance_of(call.schema)["u1"]
    answer["findings"] = findings
    answer["score"] = min([95, *(SCORES[finding["severity"]] for finding in findings)])
    if allowed := withdrawable_ids(call):
        answer["withdrawn"] = [finding_id for finding_id in withdrawn if finding_id in allowed]
    return answer


def verification_answer(call, is_refuted):
    """Returns a verifier's answer. `is_refuted` gets the text of each finding that the prompt shows."""
    answer = instance_of(call.schema)
    for _, finding_id, text in _CLAIM.findall(call.prompt):
        if is_refuted(text):
            answer[finding_id] |= {"verdict": "refuted", "reason": "A guard rejects such input."}
    return answer
