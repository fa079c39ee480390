"""The arguments and flags that several commands share."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer
from typer import Argument, Option

from quality_studio.formats.words import KINDS, LEVELS, AgentName, Kind, Level, Severity

Word = TypeVar("Word", bound=str)
KindOrAll = Literal["code", "security", "performance", "all"]
LevelOrAll = Literal["project", "module", "namespace", "file", "function", "all"]


def _choice(name: str, help: str) -> Any:
    return Option(name, case_sensitive=False, help=help)


def parse_day(text: str, flag: str | None = None) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is no date of the form YYYY-MM-DD.", param_hint=flag) from None


def day_option(name: str, help: str) -> Any:
    return Option(name, parser=parse_day, metavar="YYYY-MM-DD", help=help)


Paths = Annotated[
    list[Path] | None,
    Argument(metavar="PATH...", help="Files or folders of one repository. Default: all of the current one."),
]
Repo = Annotated[
    Path | None, Option("--repo", "-C", metavar="PATH", help="A path in the repository. Default: the current folder.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
OneKind = Annotated[Kind, _choice("--kind", "The kind of review.")]
Kinds = Annotated[KindOrAll, _choice("--kind", "The kind of review.")]
Levels = Annotated[LevelOrAll, _choice("--level", "The level of the units.")]
LeastSeverity = Annotated[Severity, _choice("--severity", "Only findings of at least this severity.")]
Agent = Annotated[AgentName | None, _choice("--agent", "Who reviews. Default: the first that is found.")]
Model = Annotated[str | None, Option(metavar="NAME", help="Default: routed by level and kind.")]
Thinking = Annotated[str | None, Option(metavar="LEVEL", help="The model's thinking level.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="Another endpoint for the agent.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="Start no call that would pass this many tokens.")]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Start no call that would pass this cost.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Calls at once. Default: 8.")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="The time limit of a call. Default and most: 900.")]
Flex = Annotated[bool | None, Option("--flex/--no-flex", help="Ask for the slower tier at half price. Only for `api`.")]
Since = Annotated[str | None, Option(metavar="REV", help="Only files changed since the merge base with REV.")]
Base = Annotated[
    str | None, Option(metavar="REV", help="Compare from the merge base with REV. Default: the default branch.")
]
AllowLostAuthentication = Annotated[
    bool, Option("--allow-lost-authentication", help="Let a route that lost its authentication pass the gate.")
]
Force = Annotated[bool, Option("--force", help="Redo fresh units too.")]
Upgrade = Annotated[bool, Option("--upgrade", help="Redo fresh units that a lower tier of model reviewed.")]
Full = Annotated[bool, Option("--full", help="Read stale files in full, not by their change.")]
Verify = Annotated[bool, Option("--verify", help="Have a second call try to refute critical and high findings.")]


def kinds_of(choice: KindOrAll) -> tuple[Kind, ...]:
    if choice == "all":
        return KINDS
    return (choice,)


def levels_of(choice: LevelOrAll) -> tuple[Level, ...]:
    if choice == "all":
        return LEVELS
    return (choice,)


def words_of(values: Iterable[str], known: tuple[Word, ...], flag: str) -> set[Word]:
    """Returns the words given to a flag that may be repeated or hold commas. Case and hyphens are ignored."""
    by_lower_case = {word.lower(): word for word in known}
    words = set()
    for value in values:
        for part in value.split(","):
            name = part.strip().lower().replace("-", "")
            if name not in by_lower_case:
                raise typer.BadParameter(f"{name!r} is not one of {', '.join(known)}.", param_hint=flag)
            words.add(by_lower_case[name])
    return words
