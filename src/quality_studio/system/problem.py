"""An expected failure as JSON has it: in `--json`, in the API, and between processes."""

from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.system.text import printable


class Problem(Record, frozen=True):
    code: str
    cause: str
    next_step: str


def problem_of(error: QualityError) -> Problem:
    return Problem(error.code, printable(error.cause), printable(error.next_step))
