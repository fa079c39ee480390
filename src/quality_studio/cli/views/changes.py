"""Change reviews."""

from collections.abc import Sequence

from quality_studio.changes.gate import GateFailure
from quality_studio.cli.output import Styled, Text, bold, dim, say, table, word
from quality_studio.findings.listed import place_of, short_id
from quality_studio.formats.boundary import Boundary, ChangedBoundary
from quality_studio.formats.change import (
    ChangedFinding,
    ChangeReview,
    ChangeSet,
    Delta,
    GradeMove,
    UnitDelta,
    UnitState,
    WorseVerdict,
)
from quality_studio.formats.layout import Unit
from quality_studio.system.text import clip, count, one_line

_MOST_ROWS = 30
_VERDICT_COLOURS = {"regression": "red", "improvement": "green"}


def show_changes(reviews: list[ChangeReview]) -> None:
    for review in reviews:
        _show_change(review)


def show_left_out(uncommitted: list[str], *, compared: bool) -> None:
    if not compared:
        say("There is nothing to compare: the head has no commit that the base lacks.", err=True)
    if uncommitted:
        files = uncommitted[0]
        if len(uncommitted) > 1:
            files += f" and {count(len(uncommitted) - 1, 'other file')}"
        say(f"Uncommitted work is no part of this: {files}.", err=True)


def show_failure(failure: GateFailure) -> None:
    explanation = f" at {failure.commit[:12]}: {failure.message} {failure.next_step}"
    say(Styled("gate failed", "red", bold=True), explanation, err=True)


def _show_change(review: ChangeReview) -> None:
    change = review.change_set
    say(bold(_commits_text(change)), "  ", clip(change.title, 100))
    say(Styled(review.verdict, _VERDICT_COLOURS.get(review.verdict), bold=True), f"  {_files_text(change)}")
    delta = review.delta
    _show_grades(delta.grades)
    _show_findings("New findings", delta.findings.new)
    _show_findings("Resolved findings", delta.findings.resolved)
    _show_findings("Persisting findings", delta.findings.persisting)
    _show_states("Made stale", delta.newly_stale)
    _show_states("Changed code with no fresh review", delta.unreviewed)
    _show_verdicts(delta.worse_sensor_verdicts)
    _show_boundaries(delta)
    _show_section("Rules", [[rule.subject, rule.path, rule.description] for rule in delta.policy])
    _show_judgement(review)
    say()


def _commits_text(change: ChangeSet) -> str:
    if change.base_commit:
        return f"{change.base_commit[:12]}..{change.result_commit[:12]}"
    return f"root commit {change.result_commit[:12]}"


def _files_text(change: ChangeSet) -> str:
    text = f"{count(len(change.files), 'file')} touched"
    out_of_scope = [file for file in change.files if file.out_of_scope is not None]
    if out_of_scope:
        text += f", {len(out_of_scope):,} out of scope"
    return text


def _show_section(title: str, rows: Sequence[Sequence[Text]]) -> None:
    """Shows a title and the first rows, indented. With no rows it shows nothing."""
    if not rows:
        return
    say()
    say(bold(title), f" ({len(rows):,})")
    indented = [["", *row] for row in rows[:_MOST_ROWS]]
    table([""] * len(indented[0]), indented)
    if len(rows) > _MOST_ROWS:
        say(dim(f"  and {len(rows) - _MOST_ROWS:,} more; --json lists all"))


def _unit_label(delta: UnitDelta) -> str:
    return Unit(delta.level, delta.unit_path, delta.symbol).label


def _score_text(score: int | None) -> str:
    if score is None:
        return "none"
    return str(score)


def _show_grades(moves: list[GradeMove]) -> None:
    """Shows the lower grades first, and the units that had no grade last."""
    rows = []
    for move in sorted(moves, key=lambda move: (not move.regression, move.before is None)):
        note = move.note or ""
        if not note and move.regression:
            note = "lower"
        scores = f"{_score_text(move.before)} -> {_score_text(move.after)}"
        rows.append([scores, move.kind, _unit_label(move), note])
    _show_section("Grades", rows)


def _show_findings(title: str, findings: list[ChangedFinding]) -> None:
    """Shows first the findings that can fail a gate."""
    rows = [_finding_row(finding) for finding in sorted(findings, key=lambda finding: not finding.gates)]
    _show_section(title, rows)


def _finding_row(finding: ChangedFinding) -> list[Text]:
    place = place_of(finding.path, finding.line, finding.cell)
    notes = []
    if finding.gates:
        notes.append("fails the gate")
    if finding.baseline:
        notes.append("was there before")
    if finding.note:
        notes.append(finding.note)
    text = clip(finding.title, 100)
    if notes:
        text += f" ({'; '.join(notes)})"
    return [dim(short_id(finding.fingerprint)), word(finding.severity), place, text]


def _show_states(title: str, units: list[UnitState]) -> None:
    rows: list[list[Text]] = []
    for unit in units:
        rows.append([word(unit.state), unit.kind, _unit_label(unit), unit.reason or ""])
    _show_section(title, rows)


def _show_verdicts(verdicts: list[WorseVerdict]) -> None:
    rows = []
    for verdict in verdicts:
        rows.append([f"{verdict.before} → {verdict.after}", verdict.kind, _unit_label(verdict), verdict.reason])
    _show_section("Worse sensor verdicts", rows)


def _show_boundaries(delta: Delta) -> None:
    """Shows first those that lost their authentication. Such a one is also among the changed or the new."""
    rows = [_boundary_row("changed", boundary, _what_changed(boundary)) for boundary in delta.lost_authentication]
    shown = {boundary.id for boundary in delta.lost_authentication}
    for new in delta.boundaries.new:
        if new.id not in shown:
            rows.append(_boundary_row("new", new, f"authentication {new.authentication}"))
    for changed in delta.boundaries.changed:
        if changed.id not in shown:
            rows.append(_boundary_row("changed", changed, _what_changed(changed)))
    for removed in delta.boundaries.removed:
        rows.append(_boundary_row("removed", removed, f"authentication {removed.authentication}"))
    _show_section("Boundaries", rows)


def _boundary_row(change: str, boundary: Boundary, details: str) -> list[str]:
    return [change, boundary.kind, boundary.name, place_of(boundary.path, boundary.line), details]


def _what_changed(boundary: ChangedBoundary) -> str:
    before = boundary.before
    assert before  # the delta was computed just now
    fields = (
        ("authentication", before.authentication, boundary.authentication),
        ("guard", before.authentication_evidence, boundary.authentication_evidence),
        ("handler", before.handler, boundary.handler),
        ("name", before.name, boundary.name),
        ("file", before.path, boundary.path),
    )
    changes = []
    for name, old, new in fields:
        if old != new:
            changes.append(f"{name} {old or 'none'} → {new or 'none'}")
    return "; ".join(changes)


def _show_judgement(review: ChangeReview) -> None:
    judgement = review.judgement
    say()
    if judgement.status == "not-run":
        say(bold("Judgement"), f" not run: {judgement.reason}")
        return
    author = ""
    if judgement.judge:
        author = f" by {judgement.judge.model}"
    say(bold("Judgement"), author, f": {one_line(judgement.summary or '')}")
    ratings = []
    for name, rated in judgement.ratings.items():
        ratings.append(["", name, rated.rating, one_line(rated.rationale)])
    table(["", "", "", ""], ratings)
    _show_section("Not shown to the agent", [[file.path, file.reason] for file in judgement.left_out])
    economy = review.economy
    sent = f"{count(economy.characters_sent, 'character')} sent for {economy.touched_characters:,} in the touched files"
    say(dim(f"{sent}, on {economy.measured_on}."))
