"""The whole result."""

from quality_studio.changes.check.result import CheckResult
from quality_studio.formats.record import to_json


def render(check: CheckResult) -> str:
    return to_json(check).decode()
