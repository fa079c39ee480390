"""Change reviews."""

from collections.abc import Sequence

from quality_studio.cli.output import Styled, Text, bold, dim, say, table, word
from quality_studio.formats.boundary import BoundaryDelta
from quality_studio.formats.change import Cause, ChangedFinding, ChangeReview, Delta, UnitDelta, UnitState
from quality_studio.formats.layout import Unit
from quality_studio.system.text import clip, count

_ROWS = 30
_COLOURS = {"regression": "red", "improvement": "green"}
_CAUSES: dict[Cause, tuple[str, str]] = {
    "lower-grade": ("lower grade", ""),
    "new-finding": ("new finding", ""),
    "unreviewed": ("changed file", " with no fresh statement"),
    "new-boundary": ("new entry point", ""),
}


def show_changes(reviews: list[ChangeReview]) -> None:
    for review in reviews:
        _change(review)


def show_left_out(uncommitted: list[str], *, compared: bool) -> None:
    if not compared:
        say("There is nothing to compare: the head has no commit that the base lacks.", err=True)
    if uncommitted:
        more = f" and {count(len(uncommitted) - 1, 'other file')}" * (len(uncommitted) > 1)
        say(f"Uncommitted work is no part of this: {uncommitted[0]}{more}.", err=True)


def show_failure(review: ChangeReview, causes: dict[Cause, int]) -> None:
    told = ", ".join(count(number, _CAUSES[cause][0]) + _CAUSES[cause][1] for cause, number in causes.items())
    say(Styled("gate failed", "red", bold=True), f" at {review.change_set.result_commit[:12]}: {told}.", err=True)
    if "unreviewed" in causes:
        say("Run `quality review` and commit the sidecars, or pass --allow-unreviewed.", err=True)


def _change(review: ChangeReview) -> None:
    change, delta = review.change_set, review.delta
    span = f"{change.base_commit[:12]}.." if change.base_commit else "root commit "
    say(bold(f"{span}{change.result_commit[:12]}"), "  ", clip(change.title, 100))
    outside = sum(file.out_of_scope is not None for file in change.files)
    files = count(len(change.files), "file") + " touched" + f", {outside:,} out of scope" * bool(outside)
    say(Styled(review.verdict, _COLOURS.get(review.verdict), bold=True), f"  {files}")
    _grades(delta)
    _findings("New findings", delta.findings.new)
    _findings("Resolved findings", delta.findings.resolved)
    _findings("Persisting findings", delta.findings.persisting)
    _states("Made stale", delta.newly_stale)
    _states("Changed code with no fresh statement", delta.unreviewed)
    _boundaries(delta.boundaries)
    _section("Rules", [[item.subject, item.path, item.description] for item in delta.policy])
    _judgement(review)
    say()


def _section(title: str, rows: Sequence[Sequence[Text]]) -> None:
    if rows:
        say()
        say(bold(title), f" ({len(rows):,})")
        table([""] * (len(rows[0]) + 1), [["", *row] for row in rows[:_ROWS]])
        if len(rows) > _ROWS:
            say(dim(f"  and {len(rows) - _ROWS:,} more; --json lists all"))


def _label(item: UnitDelta) -> str:
    return Unit(item.level, item.unit_path, item.symbol).label


def _grades(delta: Delta) -> None:
    moves = sorted(delta.grades, key=lambda move: (not move.regression, move.before is None))
    rows = []
    for move in moves:
        scores = " -> ".join("none" if score is None else str(score) for score in (move.before, move.after))
        rows.append([scores, move.kind, _label(move), move.note or "lower" * move.regression])
    _section("Grades", rows)


def _findings(title: str, findings: list[ChangedFinding]) -> None:
    rows: list[list[Text]] = []
    for item in sorted(findings, key=lambda item: not item.gates):
        notes = "; ".join(filter(None, ["baseline" * item.baseline, item.note]))
        place = f"{item.path}:{item.line}" if item.line else item.path
        text = clip(item.title, 100) + f" ({notes})" * bool(notes)
        rows.append([dim(item.fingerprint[7:19]), word(item.severity), place, text])
    _section(title, rows)


def _states(title: str, states: list[UnitState]) -> None:
    _section(title, [[word(item.state), item.kind, _label(item), item.reason or ""] for item in states])


def _boundaries(delta: BoundaryDelta) -> None:
    rows = [
        [what, item.kind, item.name, f"{item.path}:{item.line}", f"authentication {item.authentication}"]
        for what, items in (("new", delta.new), ("changed", delta.changed), ("removed", delta.removed))
        for item in items
    ]
    _section("Boundaries", rows)


def _judgement(review: ChangeReview) -> None:
    judgement, economy = review.judgement, review.economy
    say()
    if judgement.status == "not-run":
        say(bold("Judgement"), f" not run: {judgement.reason}")
        return
    say(bold("Judgement"), f" by {judgement.judge.model}" if judgement.judge else "", f": {judgement.summary}")
    table(["", "", "", ""], [["", name, rated.rating, rated.rationale] for name, rated in judgement.ratings.items()])
    _section("Not shown to the agent", [[item.path, item.reason] for item in judgement.left_out])
    sent = f"{count(economy.characters_sent, 'character')} sent for {economy.touched_characters:,} in the touched files"
    say(dim(f"{sent}, on {economy.measured_on}."))
