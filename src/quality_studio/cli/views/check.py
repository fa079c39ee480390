"""The result of a check."""

import io
from contextlib import redirect_stdout

from quality_studio.changes.check.formats import CheckFormat, render, wording
from quality_studio.changes.check.formats.groups import FindingGroups, group_findings, other_failures
from quality_studio.changes.check.formats.wording import Row
from quality_studio.changes.check.result import CheckedFinding, CheckResult
from quality_studio.cli.output import Styled, Text, bold, dim, say, table, word, write_raw
from quality_studio.cli.views.findings import show_finding
from quality_studio.system.text import one_line

_MOST_FAILING_IN_FULL = 10
_MOST_OTHERS_IN_FULL = 5
_MOST_ROWS = 10
_VERDICT_COLOURS = {"passed": "green", "failed": "red", "not-checked": "yellow"}


def print_check(check: CheckResult, name: CheckFormat) -> None:
    """Beside a document, the verdict goes to stderr, with all that the document may have no place for."""
    if name == "text":
        _show_check(check)
        return
    write_raw(render(check, name).encode())
    _show_verdict(check, group_findings(check), err=True)
    if name in ("gitlab", "rdjson"):
        for caveat in wording.caveats(check):
            say("note: ", caveat, err=True)


def as_document(check: CheckResult, name: CheckFormat) -> bytes:
    if name != "text":
        return render(check, name).encode()
    with redirect_stdout(io.StringIO()) as output:
        _show_check(check)
    return output.getvalue().encode()


def _show_check(check: CheckResult) -> None:
    groups = group_findings(check)
    brief_lists = wording.brief_lists(check, groups)
    _show_verdict(check, groups)
    if groups.failing or groups.other_new or brief_lists:
        say()
    _show_findings("Findings that fail the gate", groups.failing, _MOST_FAILING_IN_FULL, with_command=True)
    _show_findings("New findings that do not fail it", groups.other_new, _MOST_OTHERS_IN_FULL, with_command=False)
    for brief_list in brief_lists:
        say(bold(brief_list.title), f" ({len(brief_list.rows):,})")
        _show_rows(brief_list.rows)
    for note in check.notes:
        say("note: ", note)
    say(dim(wording.subject(check)))
    say(dim(wording.spend(check)))


def _show_verdict(check: CheckResult, groups: FindingGroups, *, err: bool = False) -> None:
    verdict = Styled(wording.VERDICTS[check.verdict], _VERDICT_COLOURS[check.verdict], bold=True)
    say(verdict, f": {wording.why(check, groups)}", err=err)
    for failure in other_failures(check):
        say(f"  {failure.message} {failure.next_step}", err=err)


def _show_findings(title: str, findings: list[CheckedFinding], most_in_full: int, *, with_command: bool) -> None:
    if not findings:
        return
    say(bold(title), f" ({len(findings):,})")
    say()
    for finding in findings[:most_in_full]:
        last_lines = []
        if finding.note and not finding.unverified:  # which has a label already
            last_lines.append(f"Note: {one_line(finding.note)}")
        if with_command and finding.dismiss:
            last_lines += [wording.HOW_TO_DISMISS, finding.dismiss]
        show_finding(finding, *last_lines)
    if rest := findings[most_in_full:]:
        _show_rows(wording.finding_rows(rest))


def _show_rows(rows: list[Row]) -> None:
    cells: list[list[Text]] = []
    for row in rows[:_MOST_ROWS]:
        line: list[Text] = ["", row.place, one_line(row.text, 300)]
        if row.severity:
            line.insert(1, word(row.severity))
        cells.append(line)
    table([""] * len(cells[0]), cells)
    if len(rows) > _MOST_ROWS:
        say(dim(f"  and {len(rows) - _MOST_ROWS:,} more; --json lists all"))
    say()
