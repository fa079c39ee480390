"""The answer of the `check` tool: short, and told against what the last answer said."""

from collections.abc import Sequence
from typing import Generic

from msgspec.structs import replace

from quality_studio.changes.check.result import CheckedFinding, CheckResult, CheckVerdict
from quality_studio.findings.labels import doubts_about
from quality_studio.findings.listed import worst_first
from quality_studio.formats.layout import selects
from quality_studio.formats.record import Record, SparseRecord, T
from quality_studio.formats.run import Cap
from quality_studio.formats.words import Kind, Severity
from quality_studio.mcp.checker import FinishedCheck
from quality_studio.system.text import clip, count, one_line, printable

_MOST_FINDINGS = 10
_MOST_TEXTS = 5
_MOST_IN_FULL = 4  # of each list of findings that stand
_LONGEST_NAME = 200
_LONGEST_TEXT = 400
_FIX = "Fix the findings with failsCheck and check again. If you hold one to be wrong, tell the user why."
_TELL = "This is no pass. Tell the user what was not checked, and why."
_WAIT = "This is no pass. Call check again to wait for the result: nothing is paid for twice."


class ShortList(Record, Generic[T], frozen=True):
    total: int
    items: list[T]


class ShortFinding(SparseRecord, frozen=True, kw_only=True):
    id: str
    severity: Severity
    place: str
    title: str
    fails_check: bool = False
    was_there_before: bool = False  # before this change
    caution: str | None = None
    quote: str | None = None
    problem: str | None = None
    fix: str | None = None


class CapLeft(SparseRecord, frozen=True):
    tokens: int | None = None
    usd: float | None = None


class CheckAnswer(SparseRecord, frozen=True, kw_only=True):
    """An empty list is left out."""

    verdict: CheckVerdict
    summary: str
    next_step: str | None = None
    still_running: bool = False
    failures: ShortList[str] | None = None
    new: ShortList[ShortFinding] | None = None
    standing: ShortList[ShortFinding] | None = None
    gone: ShortList[ShortFinding] | None = None
    not_checked: ShortList[str] | None = None
    sensor_gaps: ShortList[str] | None = None
    decisions: ShortList[str] | None = None  # that the change makes or takes back
    notes: ShortList[str] | None = None
    cap_left: CapLeft


def not_checked(reason: str, left: Cap) -> CheckAnswer:
    summary = f"Nothing was checked. {_text(reason, 2 * _LONGEST_TEXT)}"
    return CheckAnswer(verdict="not-checked", summary=summary, next_step=_TELL, cap_left=_cap_left(left))


def still_running(left: Cap) -> CheckAnswer:
    summary = "The check is still running."
    return CheckAnswer(
        verdict="not-checked", summary=summary, next_step=_WAIT, still_running=True, cap_left=_cap_left(left)
    )


class AnswerWriter:
    """Remembers the findings that it has reported, since a check that takes kept answers cannot tell what is gone."""

    def __init__(self) -> None:
        self._reported: dict[tuple[Kind, str, str], dict[str, CheckedFinding]] = {}  # by kind, branch and base

    def answer(self, check: FinishedCheck, left: Cap) -> CheckAnswer:
        result = check.result
        findings = result.findings
        reported = self._reported.setdefault((result.kind, check.branch, result.base_commit), {})
        new = [one for one in findings.new if one.counts and one.fingerprint not in reported]
        standing = [one for one in findings.new if one.counts and one.fingerprint in reported]
        standing += [one for one in findings.persisting if one.counts]
        gone = {one.fingerprint: one for one in (*findings.resolved, *findings.gone_since_last_check)}
        gone |= _gone(reported, check)
        for fingerprint in gone:
            reported.pop(fingerprint, None)
        reported.update({one.fingerprint: one for one in findings.new})

        unread = [f"{file.path}: {file.reason}" for file in result.files if file.outcome == "not-checked"]
        gaps = [f"{gap.sensor}, in {count(gap.files, 'file')}: {gap.reason}" for gap in result.sensor_gaps]
        return CheckAnswer(
            verdict=result.verdict,
            summary=f"{_files_text(result)} Findings: {len(new)} new, {len(standing)} standing, {len(gone)} gone.",
            next_step=_next_step(result),
            failures=_texts([failure.message for failure in result.failures]),
            new=_to_fix(new),
            standing=_to_fix(standing),
            gone=_in_brief(list(gone.values())),
            not_checked=_texts(unread),
            sensor_gaps=_texts(gaps),
            decisions=_texts([decision.description for decision in result.decisions]),
            notes=_texts(_notes(result)),
            cap_left=_cap_left(left),
        )


def _gone(reported: dict[str, CheckedFinding], check: FinishedCheck) -> dict[str, CheckedFinding]:
    """Returns the reported findings whose file has a review without them, is deleted, or is as at the base again."""
    findings = check.result.findings
    present = {one.fingerprint for one in (*findings.new, *findings.persisting)}
    outcomes = {file.path: file.outcome for file in check.result.files}
    gone = {}
    for fingerprint, finding in reported.items():
        if fingerprint in present or not selects(check.request.paths, finding.path):
            continue
        outcome = outcomes.get(finding.path, "same-code")
        is_undone = outcome == "same-code" and not finding.was_there_before
        if is_undone or outcome in ("reviewed", "kept", "deleted"):
            gone[fingerprint] = finding
    return gone


def _files_text(result: CheckResult) -> str:
    if not result.files:
        return f"Nothing has changed since {result.base_commit[:12]}, so nothing was read."
    outcomes = [file.outcome for file in result.files]
    read = outcomes.count("reviewed") + outcomes.count("kept")
    parts = [f"{count(read, 'file')} read in a {result.kind} review against {result.base_commit[:12]}"]
    others = {
        "not checked": outcomes.count("not-checked"),
        "outside the paths that you named": outcomes.count("not-asked"),
        "out of scope": outcomes.count("out-of-scope"),
        "only moved or reformatted": outcomes.count("same-code"),
        "deleted": outcomes.count("deleted"),
    }
    parts += [f"{number:,} {label}" for label, number in others.items() if number]
    return ", ".join(parts) + "."


def _next_step(result: CheckResult) -> str | None:
    """The next steps of the command line are left out: they offer to dismiss a finding, which is for the user."""
    if result.verdict == "passed":
        return None
    if result.verdict == "not-checked":
        return _TELL
    if any(one.gates for one in (*result.findings.new, *result.findings.persisting)):
        return _FIX
    return "Mend the failures and check again, or tell the user of them."


def _notes(result: CheckResult) -> list[str]:
    return [*result.notes, *(f"{path} counts only once it is merged." for path in result.ignored_rules)]


def _in_brief(findings: list[CheckedFinding]) -> ShortList[ShortFinding] | None:
    if not findings:
        return None
    return ShortList(len(findings), [_brief(one) for one in sorted(findings, key=worst_first)[:_MOST_FINDINGS]])


def _to_fix(findings: list[CheckedFinding]) -> ShortList[ShortFinding] | None:
    """Those that fail the check come first, and the first few come in full."""
    if not findings:
        return None
    items: list[ShortFinding] = []
    for finding in sorted(findings, key=lambda one: (not one.gates, worst_first(one)))[:_MOST_FINDINGS]:
        item = replace(
            _brief(finding),
            fails_check=finding.gates,
            was_there_before=finding.was_there_before,
            caution=", ".join(doubt.name for doubt in doubts_about(finding)) or None,
        )
        if len(items) < _MOST_IN_FULL:
            item = replace(
                item,
                quote=_text(finding.quote or "", _LONGEST_NAME) or None,
                problem=clip(printable(finding.description), _LONGEST_TEXT),
                fix=clip(printable(finding.recommendation), _LONGEST_TEXT),
            )
        items.append(item)
    return ShortList(len(findings), items)


def _brief(finding: CheckedFinding) -> ShortFinding:
    return ShortFinding(
        id=finding.short_id,
        severity=finding.severity,
        place=_text(finding.place, _LONGEST_NAME),
        title=_text(finding.title, _LONGEST_NAME),
    )


def _texts(texts: Sequence[str]) -> ShortList[str] | None:
    if not texts:
        return None
    return ShortList(len(texts), [_text(text, _LONGEST_TEXT) for text in texts[:_MOST_TEXTS]])


def _text(text: str, limit: int) -> str:
    return one_line(printable(text), limit)


def _cap_left(left: Cap) -> CapLeft:
    return CapLeft(tokens=left.max_tokens, usd=left.max_cost)
