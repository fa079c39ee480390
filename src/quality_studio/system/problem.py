"""An expected failure as JSON has it: in `--json`, in the API, and between processes."""

from quality_studio.errors import QualityError
from quality_studio.formats.record import SparseRecord
from quality_studio.system.text import printable


class Problem(SparseRecord, frozen=True):
    code: str
    cause: str
    next_step: str
    field: str | None = None  # of the request to the API, if the fault lies in one


def problem_of(error: QualityError) -> Problem:
    return Problem(error.code, printable(error.cause), printable(error.next_step))


def api_problem_of(error: QualityError) -> Problem:
    """Returns the problem for someone who has fields to fill in, and no flags."""
    return Problem(error.code, printable(error.cause), printable(error.form_step), error.field)
