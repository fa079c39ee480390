"""The result of a check."""

from quality_studio.changes.check.result import CheckResult
from quality_studio.cli.output import Styled, bold, say
from quality_studio.cli.views.findings import show_briefly, show_finding


def show_check(check: CheckResult) -> None:
    for finding in check.findings.new:
        show_finding(finding)
    if check.findings.resolved:
        say(bold("Resolved"))
        show_briefly(check.findings.resolved)
    say(bold(check.verdict))


def show_failures(check: CheckResult) -> None:
    for failure in check.failures:
        say(Styled(check.verdict, "red", bold=True), f": {failure.message} {failure.next_step}", err=True)
