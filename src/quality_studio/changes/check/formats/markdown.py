"""A job summary, or a comment on a pull request."""

from collections.abc import Iterator

from quality_studio.changes.check.formats import wording
from quality_studio.changes.check.formats.comments import failure_line, finding_blocks
from quality_studio.changes.check.formats.groups import group_findings, other_failures
from quality_studio.changes.check.formats.wording import BriefList, Row
from quality_studio.changes.check.result import CheckedFinding, CheckResult
from quality_studio.reports.markdown_text import MAX_BYTES, as_code, bounded_list, text
from quality_studio.system.text import clip, printable, without_log_commands

_LIST_BYTES = 2_000
_MOST_ROWS = 20
_MOST_IN_FULL = 25
_QUOTED_LINES = 6
_BYTES_FOR_THE_REST = 2 * (_LIST_BYTES + 300)  # for the findings that get a line only, and their headings


def render(check: CheckResult) -> str:
    groups = group_findings(check)
    head = [f"## Quality check: {wording.VERDICTS[check.verdict].lower()}", _sentence(wording.why(check, groups))]
    head += [failure_line(failure) for failure in other_failures(check)]
    tail = list(_tail_blocks(check, wording.brief_lists(check, groups)))

    room = MAX_BYTES - _size([*head, *tail]) - _BYTES_FOR_THE_REST
    failing = _finding_section("Findings that fail the gate", groups.failing, room)
    other_new = _finding_section("New findings that do not fail it", groups.other_new, room - _size(failing))
    return "\n\n".join([*head, *failing, *other_new, *tail]) + "\n"


def _sentence(words: str) -> str:
    return words[0].upper() + words[1:]


def _size(blocks: list[str]) -> int:
    return sum(len(block.encode()) + 2 for block in blocks)


def _finding_section(title: str, findings: list[CheckedFinding], room: int) -> list[str]:
    """Writes findings in full while there is room, and a line for each of the next."""
    if not findings:
        return []
    in_full = []
    for finding in findings[:_MOST_IN_FULL]:
        block = _finding(finding)
        room -= _size([block])
        if room < 0:
            break
        in_full.append(block)
    blocks = [f"### {title} ({len(findings):,})", *in_full]
    if rest := findings[len(in_full) :]:
        blocks.append(_list(wording.finding_rows(rest)))
    return blocks


def _finding(finding: CheckedFinding) -> str:
    blocks = [f"#### {finding.severity}: {text(wording.qualified_title(finding))}", f"In {as_code(finding.place)}"]
    if finding.quote:
        lines = printable(finding.quote).split("\n")[:_QUOTED_LINES]
        quote = "\n".join(f"| {clip(line, 200)}" for line in lines)  # the bar keeps the code from starting a line
        blocks.append(f"```\n{without_log_commands(quote)}\n```")
    return "\n\n".join([*blocks, *finding_blocks(finding)])


def _tail_blocks(check: CheckResult, brief_lists: list[BriefList]) -> Iterator[str]:
    for brief_list in brief_lists:
        yield f"### {brief_list.title} ({len(brief_list.rows):,})"
        yield _list(brief_list.rows)
    if check.notes:
        yield bounded_list(check.notes, lambda note: f"- Note: {text(note)}", "note", room=_LIST_BYTES, command="check")
    yield f"<sub>{wording.subject(check)} {text(wording.spend(check))}</sub>"


def _list(rows: list[Row]) -> str:
    return bounded_list(rows, _row, "line", room=_LIST_BYTES, most=_MOST_ROWS, command="check")


def _row(row: Row) -> str:
    place = as_code(row.place)
    if row.severity:
        return f"- **{row.severity}** {place} {text(row.text, 300)}"
    if not place.startswith("`"):
        place = f"File {place}"  # a name must not open a list, a heading or a fence
    if row.text:
        return f"- {place}: {text(row.text, 300)}"
    return f"- {place}"
