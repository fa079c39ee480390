"""The one form in which every request fails."""

from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException

from quality_studio.errors import QualityError, system_error
from quality_studio.formats.record import Record
from quality_studio.system.problem import Problem, problem_of


class Failure(Record, frozen=True):
    error: Problem


def expected(_: Request[Any, Any, Any], error: QualityError) -> Response[Failure]:
    status = 404 if error.code.startswith("no-such-") else 409 if error.code.startswith("run-") else 400
    return Response(Failure(problem_of(error)), status_code=status)


def refused(_: Request[Any, Any, Any], error: HTTPException) -> Response[Failure]:
    details = "; ".join(
        f"{item.get('key')}: {item.get('message')}" for item in error.extra or () if isinstance(item, dict)
    )
    problem = QualityError("bad-request", details or error.detail, "/api/openapi.json describes the API.")
    return Response(Failure(problem_of(problem)), status_code=error.status_code, headers=error.headers)


def of_the_system(_: Request[Any, Any, Any], error: OSError) -> Response[Failure]:
    return Response(Failure(problem_of(system_error(error))), status_code=500)
