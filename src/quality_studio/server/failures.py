"""Turns exceptions into responses. Every failed request gets the same JSON body."""

from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException

from quality_studio.errors import QualityError, system_error
from quality_studio.formats.record import Record
from quality_studio.system.problem import Problem, problem_of


class ErrorBody(Record, frozen=True):
    error: Problem


def _status_code(error: QualityError) -> int:
    if error.code.startswith("no-such-"):
        return 404
    if error.code.startswith("run-"):
        return 409
    if error.code == "system":  # as from a child process
        return 500
    return 400


def handle_quality_error(_: Request[Any, Any, Any], error: QualityError) -> Response[ErrorBody]:
    return Response(ErrorBody(problem_of(error)), status_code=_status_code(error))


def handle_http_error(_: Request[Any, Any, Any], error: HTTPException) -> Response[ErrorBody]:
    """Answers a request that litestar refused, and names the invalid fields if there are any."""
    invalid_fields = []
    for field in error.extra or ():
        if isinstance(field, dict):
            invalid_fields.append(f"{field.get('key')}: {field.get('message')}")
    cause = "; ".join(invalid_fields) or error.detail
    bad_request = QualityError("bad-request", cause, "/api/openapi.json describes the API.")
    return Response(ErrorBody(problem_of(bad_request)), status_code=error.status_code, headers=error.headers)


def handle_os_error(_: Request[Any, Any, Any], error: OSError) -> Response[ErrorBody]:
    return Response(ErrorBody(problem_of(system_error(error))), status_code=500)
