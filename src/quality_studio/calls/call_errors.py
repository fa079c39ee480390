"""The ways in which a call fails for good. The run goes on after each of them."""


class CallFailed(Exception):
    """This call cannot succeed, and its units fail."""


class ServerFailed(CallFailed):
    """Every attempt ended in a server error or a broken connection."""


class UnreadableAnswer(CallFailed):
    def __init__(self) -> None:
        super().__init__("the answer could not be read, twice")


class Rejected(CallFailed):
    """It failed for a reason that lies in this request, so a request with less in it may succeed."""


class BadRequest(Rejected):
    """It got an error that is not recognised. Only other requests can show whether the settings are at fault."""


class TooLarge(Rejected):
    """The prompt or the answer did not fit."""

    def __init__(self, message: str, context_tokens: int | None = None) -> None:
        super().__init__(message)
        self.context_tokens = context_tokens  # the model's real context, if it is less than the job was planned for


class PlannedTooLarge(TooLarge):
    """It was not sent, since another call has shown that the model's context is too small for it."""
