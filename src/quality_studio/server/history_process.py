"""The process that reads commits for the Studio. It may have to read every file and sidecar."""

from pathlib import Path

from quality_studio.changes.review import recent_changes
from quality_studio.errors import QualityError
from quality_studio.formats.change import ChangeReview
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS
from quality_studio.reports import trend as trends
from quality_studio.server import child_process
from quality_studio.system.repository import Repository

_MODULE = "quality_studio.server.history_process"


class _Order(Record, frozen=True):
    root: str
    last: int
    trend_of: tuple[str, ...] | None = None


def changes(root: Path, last: int) -> list[ChangeReview]:
    return child_process.ask(Repository(root), _MODULE, _Order(str(root), last), list[ChangeReview])


def trend(root: Path, paths: tuple[str, ...], last: int) -> trends.Trend:
    return child_process.ask(Repository(root), _MODULE, _Order(str(root), last, paths), trends.Trend)


def main() -> None:
    order = child_process.read_order(_Order)
    repository = Repository(Path(order.root))
    try:
        if order.trend_of is None:
            child_process.answer(recent_changes(repository, order.last))
        else:
            child_process.answer(trends.trend(repository, order.trend_of, KINDS, order.last))
    except QualityError as error:
        child_process.answer(error)


if __name__ == "__main__":
    main()
