"""Workflow commands, from which GitHub Actions makes annotations. It shows ten of each level for a step."""

from typing import Literal

from quality_studio.changes.check.formats import wording
from quality_studio.changes.check.formats.groups import Alarm, alarms_of, other_failures
from quality_studio.changes.check.result import CheckResult
from quality_studio.reports.alerts import plain

AnnotationLevel = Literal["error", "warning", "notice"]
_MOST_OF_A_LEVEL = 10
_LONGEST_PROSE = 1200  # the runner cuts a message at 4,096 characters, and the dismissal command comes last
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render(check: CheckResult) -> str:
    errors = []
    for failure in other_failures(check):
        message = plain(wording.failure_text(failure), _LONGEST_PROSE)
        errors.append(_command("error", message, title="Quality check", file=failure.path, line=failure.line))
    warnings = []
    for alarm in alarms_of(check):
        if alarm.fails:
            errors.append(_finding("error", alarm))
        else:
            warnings.append(_finding("warning", alarm))
    notices = []
    for caveat in wording.caveats(check):
        notices.append(_command("notice", plain(caveat, _LONGEST_PROSE), title="Quality check"))
    return "".join([*_bounded("error", errors), *_bounded("warning", warnings), *_bounded("notice", notices)])


def _bounded(level: AnnotationLevel, commands: list[str]) -> list[str]:
    if len(commands) <= _MOST_OF_A_LEVEL:
        return commands
    shown = commands[: _MOST_OF_A_LEVEL - 1]
    message = f"{len(commands) - len(shown):,} more {level}s are left out. `quality check --format json` has them all."
    return [*shown, _command(level, message, title="Quality check")]


def _finding(level: AnnotationLevel, alarm: Alarm) -> str:
    finding, alert = alarm.finding, alarm.alert
    lines = [f"{plain(finding.place, 300)}: {alert.title}"]  # the log shows the message alone
    if finding.description and finding.description != finding.title:
        lines.append(f"Problem: {plain(finding.description, _LONGEST_PROSE)}")
    if finding.recommendation:
        lines.append(f"Fix: {plain(finding.recommendation, _LONGEST_PROSE)}")
    lines.append(f"{wording.HOW_TO_DISMISS}\n{finding.dismiss}")
    title = f"Quality check: {finding.severity} finding"
    return _command(level, "\n".join(lines), title=title, file=finding.path, line=alert.line, endLine=alert.end_line)


def _command(level: AnnotationLevel, message: str, **properties: str | int | None) -> str:
    pairs = [f"{name}={str(value).translate(_PROPERTY_ESCAPES)}" for name, value in properties.items() if value]
    return f"::{level} {','.join(pairs)}::{message.translate(_MESSAGE_ESCAPES)}\n"
