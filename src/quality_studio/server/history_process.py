"""Computes recent changes and the trend in a child process, since both may have to read every file and sidecar."""

from pathlib import Path

from quality_studio.changes.review import recent_changes
from quality_studio.errors import QualityError, system_error
from quality_studio.formats.change import ChangeReview
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS
from quality_studio.reports.trend import Trend, trend
from quality_studio.server import child_process
from quality_studio.system.repository import Repository

_THIS_MODULE = "quality_studio.server.history_process"


class _HistoryRequest(Record, frozen=True):
    root: str
    last: int
    trend_paths: tuple[str, ...] | None = None  # None asks for the changes


def compute_recent_changes(root: Path, last: int) -> list[ChangeReview]:
    request = _HistoryRequest(root=str(root), last=last)
    return child_process.run_module(Repository(root), _THIS_MODULE, request, list[ChangeReview])


def compute_trend(root: Path, paths: tuple[str, ...], last: int) -> Trend:
    request = _HistoryRequest(root=str(root), last=last, trend_paths=paths)
    return child_process.run_module(Repository(root), _THIS_MODULE, request, Trend)


def _compute(request: _HistoryRequest) -> list[ChangeReview] | Trend:
    repository = Repository(Path(request.root))
    if request.trend_paths is None:
        return recent_changes(repository, request.last)
    return trend(repository, request.trend_paths, KINDS, request.last)


def main() -> None:
    """The entry point of the child process."""
    request = child_process.read_request(_HistoryRequest)
    try:
        child_process.send_result(_compute(request))
    except QualityError as error:
        child_process.send_result(error)
    except OSError as error:
        child_process.send_result(system_error(error))


if __name__ == "__main__":
    main()
