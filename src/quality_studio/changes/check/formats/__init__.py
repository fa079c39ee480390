"""The formats of `quality check`. Each but `text`, which is the terminal's view, has a module here with a `render`.

`groups.py` says what raises an alarm, `wording.py` has the phrases and lists that formats share, and `comments.py` the
Markdown of one finding. A module is imported only when its format is asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from quality_studio.changes.check.result import CheckResult

DocumentFormat = Literal["json", "markdown", "sarif", "gitlab", "github", "rdjson"]
CheckFormat = Literal["text", DocumentFormat]
CHECK_FORMATS: tuple[CheckFormat, ...] = get_args(CheckFormat)


def render(check: "CheckResult", name: DocumentFormat) -> str:
    document: str = import_module(f"{__name__}.{name}").render(check)
    return document
