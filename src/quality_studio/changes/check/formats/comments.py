"""A finding or a failure in Markdown.

Untrusted text never starts a line, where GitLab would take `/merge` for a quick action and three backticks end a fence.
"""

from quality_studio.changes.check.formats import wording
from quality_studio.changes.check.result import CheckedFinding, CheckFailure
from quality_studio.reports.markdown_text import problem_and_fix, text

_LONGEST_PROSE = 1200


def finding_blocks(finding: CheckedFinding) -> list[str]:
    """Returns the problem, the fix and the dismissal command."""
    return [*problem_and_fix(finding, _LONGEST_PROSE), *dismissal_blocks(finding)]


def dismissal_blocks(finding: CheckedFinding) -> list[str]:
    return [wording.HOW_TO_DISMISS, f"```sh\n{finding.dismiss}\n```"]


def failure_line(failure: CheckFailure) -> str:
    return f"**{wording.failure_title(failure)}:** {text(failure.message, 700)} {failure.next_step}"
