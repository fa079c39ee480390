"""Guidelines, and where they apply."""

from collections.abc import Sequence
from itertools import groupby

from quality_studio.cli.output import Text, bold, dim, paragraph, say, table
from quality_studio.formats.layout import GUIDELINES, Unit
from quality_studio.formats.words import KINDS, LEVELS
from quality_studio.state.guideline_offers import Offer
from quality_studio.state.guidelines import Application, GuidelineEntry
from quality_studio.system.text import count, one_line


def show_guidelines(entries: list[GuidelineEntry], applications: list[Application]) -> None:
    if not entries:
        say(f"There are no guidelines. Each Markdown file under {GUIDELINES}/ is one.")
    elif not applications:
        for entry in entries:
            say(bold(entry.id), "  ", dim(entry.file))
            if entry.text_from:
                paragraph(f"text from {entry.text_from}", "  ")
            if entry.description:
                paragraph(one_line(entry.description, 200), "  ")
            paragraph(_scope_text(entry), "  ")
        say(dim("`quality guidelines PATH` says which apply to the source files there, and why."))
    for unit, applications_of_unit in groupby(applications, _unit_of):
        say(bold(unit.label))
        table(["", "", "", ""], [_row(application) for application in applications_of_unit])


def show_offers(offers: list[Offer]) -> None:
    if not offers:
        return
    say()
    say("These files hold rules, and no reviewer gets them:")
    _show_costs(offers)
    say(dim("`quality guidelines --add FILE` makes one a guideline. A review that drifts is paid for again."))


def show_added(added: list[Offer]) -> None:
    if not added:
        say("Nothing was added: guidelines refer to these files already.")
        return
    _show_costs(added)
    for offer in added:
        say(f"Wrote {offer.guideline_file}.")
    say(f"Commit {GUIDELINES}/ to share that. `quality estimate` shows what the next review costs.")


def _show_costs(offers: list[Offer]) -> None:
    rows = []
    for offer in offers:
        if not offer.problem:
            where = f"{', '.join(offer.paths) or 'all'} ({count(offer.files, 'file')})"
            rows.append([offer.file, f"{offer.tokens:,}", f"{offer.drifting:,}", where])
    if rows:
        table(["file", "tokens a call", "reviews that drift", "paths"], rows)
    for offer in offers:
        if offer.problem:
            paragraph(f"{offer.file} cannot be added: {offer.problem}.")


def _unit_of(application: Application) -> Unit:
    return Unit(application.level, application.path, application.symbol)


def _row(application: Application) -> list[Text]:
    applies: Text = "applies" if application.applies else dim("does not apply")
    return ["", application.guideline, applies, dim(application.why)]


def _scope_text(entry: GuidelineEntry) -> str:
    """Says to which kinds, levels and paths a guideline applies."""
    if not entry.enabled:
        return "applies nowhere: it is not enabled"
    if not entry.text:
        return "applies nowhere: it has no text"
    paths = ", ".join(entry.paths) or "all"
    matches = count(entry.files, "file") if entry.files else "no match"
    parts = [
        f"kinds: {_list_or_all(entry.kinds, KINDS)}",
        f"levels: {_list_or_all(entry.levels, LEVELS)}",
        f"paths: {paths} ({matches})",
    ]
    if entry.priority:
        parts.append(f"priority: {entry.priority}")
    return "; ".join(parts)


def _list_or_all(chosen: Sequence[str], possible: Sequence[str]) -> str:
    if set(chosen) == set(possible):
        return "all"
    return ", ".join(chosen)
