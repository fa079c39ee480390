"""`quality trend`."""

from typing import Annotated

from typer import Option

from quality_studio.cli import parameters as p


def trend(
    paths: p.Paths = None,
    kind: p.Kinds = "all",
    last: Annotated[int | None, Option(min=1, metavar="N", help="Only the latest N commits. Default: all.")] = None,
    json: p.Json = False,
) -> None:
    """Chart the score and the review coverage of past commits."""
    from quality_studio.cli.output import present
    from quality_studio.cli.views.trend import show_trend
    from quality_studio.reports import trend as report
    from quality_studio.system.repository import locate

    repository, chosen = locate(paths or ())
    result = report.trend(repository, chosen, p.kinds_of(kind), last)
    present(result, show_trend, json=json)
