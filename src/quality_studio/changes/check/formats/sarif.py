"""SARIF for code scanning.

An upload closes the alerts of its category that it does not repeat. A check knows only its change, so it never has the
category of `quality report`. One that left work undone says that it was not successful, which closes nothing.
"""

from collections.abc import Iterator

from quality_studio.changes.check.formats import wording
from quality_studio.changes.check.formats.comments import dismissal_blocks, failure_line
from quality_studio.changes.check.formats.groups import alarms_of, failure_identity, failure_rule, other_failures
from quality_studio.changes.check.result import CheckFailure, CheckResult
from quality_studio.formats.hashes import digest
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.reports.sarif_log import Json, encode_log, escape, location, notification, run_of


def render(check: CheckResult) -> str:
    return encode_log(lambda most_results: [_run(check, most_results)])


def _run(check: CheckResult, most_results: int) -> Json:
    alarms = alarms_of(check)
    failures = other_failures(check)
    alerts = [alarm.alert for alarm in alarms]
    run = run_of(alerts, _category(check), list(_notifications(check)), max(0, most_results - len(failures)))
    for alarm, result in zip(alarms, run["results"], strict=False):
        if alarm.fails:
            result["level"] = "error"
        elif result["level"] == "error":
            result["level"] = "warning"
        result["message"]["text"] += f"\n{wording.HOW_TO_DISMISS}\n{alarm.finding.dismiss}"
        result["message"]["markdown"] = "\n\n".join([result["message"]["markdown"], *dismissal_blocks(alarm.finding)])
    for rule in sorted({failure_rule(failure) for failure in failures}):
        run["tool"]["driver"]["rules"].append(_failure_rule(rule))
    run["results"][:0] = [_failure_result(failure) for failure in failures]
    run["properties"] = {"verdict": check.verdict, "baseCommit": check.base_commit, "headCommit": check.head_commit}
    return run


def _category(check: CheckResult) -> str:
    if check.paths:
        return f"quality-studio/check-{check.kind}-{digest(sorted(check.paths))[:12]}/"
    return f"quality-studio/check-{check.kind}/"


def _notifications(check: CheckResult) -> Iterator[Json]:
    for failure in check.failures:
        if failure.cause == "unreviewed":
            yield notification("error", wording.failure_text(failure))
    if check.sensor_gaps and KIND_SPECS[check.kind].graded_by_sensors:  # in other kinds, they only inform the reviewer
        yield notification("error", "Findings of sensors may be missing.")
    for caveat in wording.caveats(check):
        yield notification("warning", caveat)


def _failure_rule(rule: str) -> Json:
    description = {"text": "A cause for which `quality check` does not pass, other than a finding."}
    return {"id": rule, "shortDescription": {"text": rule}, "fullDescription": description, "help": description}


def _failure_result(failure: CheckFailure) -> Json:
    line = failure.line or 1
    return {
        "ruleId": failure_rule(failure),
        "level": "error",
        "message": {"text": escape(wording.failure_text(failure)), "markdown": failure_line(failure)},
        "locations": [location(failure.path, line, line)],
        "partialFingerprints": {"qualityStudioFinding/v1": failure_identity(failure)},
    }
