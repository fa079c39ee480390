"""GitLab Code Quality. It is only a list, so each other failure is an entry too."""

from quality_studio.changes.check.formats import wording
from quality_studio.changes.check.formats.comments import finding_blocks
from quality_studio.changes.check.formats.groups import alarms_of, failure_identity, failure_rule, other_failures
from quality_studio.changes.check.result import CheckResult
from quality_studio.formats.record import to_json
from quality_studio.reports.alerts import plain
from quality_studio.reports.gitlab import issue, issue_of


def render(check: CheckResult) -> str:
    issues = []
    for failure in other_failures(check):
        entry = issue(
            title=plain(wording.failure_text(failure), 1000),
            rule=failure_rule(failure),
            identity=failure_identity(failure),
            severity="critical",
            path=failure.path,
            line=failure.line,
            end_line=failure.line,
        )
        issues.append(entry)
    for alarm in alarms_of(check):
        issues.append(issue_of(alarm.alert) | {"content": {"body": "\n\n".join(finding_blocks(alarm.finding))}})
    return to_json(issues).decode()
