"""The touched files and the delta of a change, in words for the agent."""

from collections.abc import Callable, Iterator

from quality_studio.changes.judgement_diff import heading
from quality_studio.formats.change import ChangedFinding, ChangeReview, UnitDelta
from quality_studio.formats.judgement import LeftOut
from quality_studio.formats.words import SEVERITIES
from quality_studio.review.sizes import tokens_in
from quality_studio.system.text import one_line, printable


def overview_of(review: ChangeReview, left_out: list[LeftOut], mask: Callable[[str], str], tokens: int) -> str:
    """Each list has its full count in its title, and says how many of its entries found no room."""
    sections = {title: entries for title, entries in _sections(review, left_out).items() if entries}
    lines = [f"Verdict of the delta: {review.verdict}"]
    for title, entries in sections.items():
        lines += [f"{title} ({len(entries)}):", *_listed(entries, mask, tokens // len(sections))]
    return "\n".join(lines)


def _listed(entries: list[str], mask: Callable[[str], str], room: int) -> Iterator[str]:
    for index, entry in enumerate(entries):
        line = f"- {one_line(printable(mask(entry)), 300)}"
        room -= tokens_in(line)
        if room < 0:
            yield f"- and {len(entries) - index} more"
            return
        yield line


def _sections(review: ChangeReview, left_out: list[LeftOut]) -> dict[str, list[str]]:
    delta = review.delta
    boundaries = {"New": delta.boundaries.new, "Changed": delta.boundaries.changed, "Removed": delta.boundaries.removed}
    return {
        "Touched files": [heading(file) for file in review.change_set.files],
        "Changed but not shown": [f"{item.path}: {item.reason}" for item in left_out],
        "Scores": [f"{_unit(move)}: {_score(move.before)} -> {_score(move.after)}" for move in delta.grades],
        "New findings": _findings(delta.findings.new),
        "Resolved findings": _findings(delta.findings.resolved),
        "Findings that persist": _findings(delta.findings.persisting),
        "Reviews that no longer hold": [_unit(unit) for unit in delta.newly_stale],
        "Changed code with no fresh review": [_unit(unit) for unit in delta.unreviewed],
        **{
            f"{name} entry points": [f"{item.name} in {item.path}, login {item.authentication}" for item in found]
            for name, found in boundaries.items()
        },
        "Changes to the review's rules": [f"{item.path}: {item.description}" for item in delta.policy],
    }


def _unit(unit: UnitDelta) -> str:
    return f"{unit.level} {unit.unit_path}{f'#{unit.symbol}' if unit.symbol else ''} ({unit.kind})"


def _score(score: int | None) -> str:
    return "no review" if score is None else str(score)


def _findings(findings: list[ChangedFinding]) -> list[str]:
    return [
        f"{item.severity}{' (in older code)' * item.baseline}, {item.path}:{item.line or '?'}: {item.title}"
        for item in sorted(findings, key=lambda item: (item.baseline, SEVERITIES.index(item.severity)))
    ]
