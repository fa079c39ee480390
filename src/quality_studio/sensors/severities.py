"""The scales that several sensors rank their results on."""

import re

from quality_studio.formats.words import Severity

_LOWEST_CVSS_SCORE: dict[Severity, float] = {"critical": 9, "high": 7, "medium": 4, "low": 0.1}
# The first match decides, so the exceptions under "low" come before the whole families under "medium".
_RUFF_CODES: dict[Severity, str] = {
    "high": r"invalid-syntax|E999|F(50[1-3]|50[5-9]|52[145]|63\d|7\d\d|82\d)|PLE\d+",
    "low": r"F(40\d|541|84\d)|B(00[79]|010|028|90\d)|S(101|4\d\d|60[37])|E7(?!22)\d+|W605",
    "medium": r"(F|B|S|ASYNC|BLE|PLW)\d+|E722|RUF00[689]",
    "info": r"(E|W|I|D|DOC|N|Q|COM|ANN|TD|FIX|ERA|CPY)\d+",
}


def cvss_severity(score: float) -> Severity | None:
    """Returns the severity of a CVSS score, or None for a score of 0."""
    for severity, lowest_score in _LOWEST_CVSS_SCORE.items():
        if score >= lowest_score:
            return severity
    return None


def ruff_severity(code: str) -> Severity:
    """Returns the severity of a ruff rule. Ruff calls every result an error, so the rule's code decides."""
    for severity, pattern in _RUFF_CODES.items():
        if re.fullmatch(pattern, code):
            return severity
    return "low"
