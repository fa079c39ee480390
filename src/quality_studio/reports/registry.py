"""The list of report formats. The command line, the HTTP API and the browser all take theirs from here.

Each name is also that of a module in this package, whose `FORMAT` is the format's record. A module is imported only
when its format is asked for, so that `quality --help` can list the names without loading any renderer.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from quality_studio.reports.contract import ReportFormat

FormatName = Literal[
    "markdown",
    "html",
    "json",
    "sarif",
    "gitlab",
]
FORMAT_NAMES: tuple[FormatName, ...] = get_args(FormatName)


def load_format(name: FormatName) -> "ReportFormat":
    report_format: ReportFormat = import_module(f"quality_studio.reports.{name}").FORMAT
    return report_format
