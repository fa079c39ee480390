"""Lets in only this user's browser and scripts: by Host, by Origin and by token."""

import secrets
from urllib.parse import parse_qsl, urlencode

import msgspec
from litestar.datastructures import Headers
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp, Message, Receive, Scope, Send

from quality_studio.errors import QualityError
from quality_studio.server.failures import Failure
from quality_studio.system.problem import problem_of

_NAMES = ("127.0.0.1", "localhost")
_WAY_IN = "Open the address that `quality serve` printed, or send its token as a bearer."
_FOREIGN = QualityError("foreign-request", "The request's Host or Origin is not this server.", _WAY_IN)
_NO_TOKEN = QualityError("no-token", "The request has no valid token.", _WAY_IN)
_ALWAYS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
]
_UNLESS_SET = [
    (b"content-security-policy", b"default-src 'none'; frame-ancestors 'none'"),
    (b"cache-control", b"no-store"),
]


class Guard:
    """It wraps the whole application, so that no route, and no error page, is outside it."""

    def __init__(self, app: ASGIApp, token: str, ticket: str, port: int) -> None:
        """The ticket signs in once. A browser is started with it, since other users can read a command line."""
        self._ticket: str | None = ticket
        self._app = app
        self._token = token
        self._hosts = {f"{name}:{port}" for name in _NAMES} | set(_NAMES if port == 80 else ())
        self._cookie = f"quality-{port}"  # cookies do not tell ports apart, and two studios may be open

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if str(scope["type"]) == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                given = list(message["headers"])
                names = {name.lower() for name, _ in given}
                message["headers"] = given + _ALWAYS + [header for header in _UNLESS_SET if header[0] not in names]
            await send(message)

        await (self._instead(scope) or self._app)(scope, receive, send_guarded)

    def _instead(self, scope: Scope) -> ASGIResponse | None:
        headers = Headers(scope["headers"])
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if host not in self._hosts or origin not in (None, f"http://{host}"):
            return _refusal(403, _FOREIGN)
        query = parse_qsl(scope["query_string"].decode("latin-1"))
        if self._is_public(scope["path"]):
            given = dict(query).get("token")
            if self._ticket and _equal(given, self._ticket):
                self._ticket, given = None, self._token
            return self._sign_in(query) if _equal(given, self._token) else None
        bearer = headers.get("authorization", "").partition(" ")
        if (bearer[0].lower() == "bearer" and _equal(bearer[2], self._token)) or _equal(
            self._from_cookie(headers), self._token
        ):
            return None
        return _refusal(401, _NO_TOKEN)

    @staticmethod
    def _is_public(path: str) -> bool:
        """The page and its assets hold nothing of the repository. Anything that may be routed to the API is not."""
        return "api" not in path.lower().split("/")

    def _from_cookie(self, headers: Headers) -> str | None:
        for pair in ";".join(headers.getall("cookie", [])).split(";"):
            name, _, value = pair.strip().partition("=")
            if name == self._cookie:
                return value
        return None

    def _sign_in(self, query: list[tuple[str, str]]) -> ASGIResponse:
        """Takes the token out of the address bar and the history."""
        cookie = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict"
        rest = urlencode([pair for pair in query if pair[0] != "token"])
        return ASGIResponse(status_code=303, headers={"set-cookie": cookie, "location": "/" + f"?{rest}" * bool(rest)})


def _equal(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())


def _refusal(status: int, error: QualityError) -> ASGIResponse:
    body = Failure(problem_of(error))
    return ASGIResponse(body=msgspec.json.encode(body), status_code=status, media_type="application/json")
